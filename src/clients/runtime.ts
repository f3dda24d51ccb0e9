import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { satisfies, validate } from 'compare-versions';
import which from 'which';
import { engines } from '../../package.json';
import type { Environment } from '../core/base/environment';
import { ignoreMissing } from '../core/base/errors';
import { replaceFile } from '../core/base/replaceFile';

export interface Launcher {
  command: string;
  env: Record<string, string>;
}

export interface FileToWrite {
  content: string | Buffer;
  mode?: number;
}

/** A copy in `folder` of all that runs outside the editor. */
export function runtimeFiles(folder: string): [string, FileToWrite][] {
  const names = readdirSync(__dirname, { recursive: true, encoding: 'utf8' }).filter(
    (name) => !/^(extension|uninstall)\./.test(name),
  );
  return names.flatMap((name): [string, FileToWrite][] => {
    const source = join(__dirname, name);
    const mode = /^(rg|cli\.js)$/.test(name) ? 0o755 : 0o644;
    return statSync(source).isFile() ? [[join(folder, name), { content: readFileSync(source), mode }]] : [];
  });
}

/** True if any was written. */
export function writeWhereDifferent(files: [string, FileToWrite][]): boolean {
  const changed = files.filter(
    ([path, { content }]) => !ignoreMissing(() => readFileSync(path))?.equals(Buffer.from(content)),
  );
  for (const [path, { content, mode = 0o644 }] of changed) {
    mkdirSync(dirname(path), { recursive: true });
    replaceFile(path, content, { mode });
  }
  return changed.length > 0;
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
