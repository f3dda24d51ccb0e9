import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { satisfies, validate } from 'compare-versions';
import which from 'which';
import { engines } from '../../../package.json';
import type { Environment } from '../../core/stateFolder';

export interface Launcher {
  command: string;
  env: Record<string, string>;
}

export interface FileToWrite {
  content: string | Buffer;
  mode?: number;
}

/** The bundles that run outside the editor, by their paths below the folder that this one is in. */
export function runtimeFiles(): Map<string, FileToWrite> {
  const names = readdirSync(__dirname, { recursive: true, encoding: 'utf8' }).filter(
    (name) => !name.startsWith('extension.'),
  );
  return new Map(
    names.flatMap((name) => {
      const stats = statSync(join(__dirname, name));
      return stats.isFile()
        ? [[name, { content: readFileSync(join(__dirname, name)), mode: stats.mode & 0o100 ? 0o755 : 0o644 }]]
        : [];
    }),
  );
}

/** How a client is to start one of our scripts: with the Node on PATH if it will do, else with the editor's own runtime. */
export function launcher(env: Environment): Launcher {
  const onPath = which.sync('node', { nothrow: true, path: env.PATH });
  const version = onPath ? spawnSync(onPath, ['--version'], { encoding: 'utf8' }).output[1]?.trim() : undefined;
  const node = onPath && version && validate(version) && satisfies(version, engines.node) ? resolve(onPath) : undefined;
  // The client's own environment may not have these, and its agents must share the bus of whoever set it up.
  const folders = ['ORACLE_HOME_DIR', 'ORACLE_DIR', 'SEMANTIC_CACHE_DIR'].flatMap((name) => {
    const folder = env[name];
    return folder ? [[name, resolve(folder)] as const] : [];
  });
  return {
    command: node ?? process.execPath,
    env: { ...(!node && process.versions.electron && { ELECTRON_RUN_AS_NODE: '1' }), ...Object.fromEntries(folders) },
  };
}
