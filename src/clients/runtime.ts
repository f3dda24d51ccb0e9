import { compareVersions, satisfies, validate } from 'compare-versions';
import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { engines } from '../../package.json';
import type { Environment } from '../core/base/environment';
import { ignoreMissing } from '../core/base/errors';
import { resolveFolder } from '../core/base/paths';
import { IS_WINDOWS } from '../core/base/platform';
import { replaceFile } from '../core/base/replaceFile';
import { VERSION } from '../core/base/version';
import { readJsonFile } from '../core/settings/jsonFile';
import { findProgram } from '../core/workspace/programs';

export interface ServerCommand {
  command: string;
  /** The script comes last. */
  args: string[];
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

export const isLaterRelease = (version: unknown): boolean =>
  typeof version === 'string' && validate(version) && compareVersions(version, VERSION) > 0;

/** Whether a later release made the copy in `folder`. */
export const isRuntimeNewer = (folder: string): boolean =>
  isLaterRelease(readJsonFile(join(folder, 'package.json')).value.version);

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

/** How a client is to start the server in `folder`: with the Node on PATH if it will do, else with the editor's own runtime. */
export function serverCommand(folder: string, env: Environment): ServerCommand {
  // The client's own environment may not have these, and its agents must share the bus of whoever set it up.
  const folders = ['ORACLE_HOME_DIR', 'ORACLE_DIR', 'SEMANTIC_CACHE_DIR'].flatMap((name) => {
    const given = env[name];
    return given ? [[name, resolveFolder(given)] as const] : [];
  });
  const variables = { ...(process.versions.electron && { ELECTRON_RUN_AS_NODE: '1' }), ...Object.fromEntries(folders) };
  const script = join(folder, 'mcp.js');
  if (IS_WINDOWS) return { command: nodeOnPath(env)?.onPath ?? process.execPath, args: [script], env: variables };
  const nodes = findNodes(env).join(delimiter);
  return { command: '/bin/sh', args: [join(folder, 'launch.sh'), script], env: { ORACLE_NODES: nodes, ...variables } };
}

/** The runtimes that can run our bundles, best first. */
export const findNodes = (env: Environment): string[] => [
  ...new Set([nodeOnPath(env)?.program ?? process.execPath, process.execPath]),
];

/** What is on PATH may be a link that lasts for one shell, or a shim that picks a version for each project. */
function nodeOnPath(env: Environment): { onPath: string; program: string } | undefined {
  const onPath = findProgram('node', env);
  if (!onPath) return undefined;
  const run = spawnSync(onPath, ['-p', 'process.version + "\\n" + process.execPath'], { encoding: 'utf8' });
  const [version = '', program] = run.status === 0 ? run.stdout.split(/\r?\n/) : [];
  return program && validate(version) && satisfies(version, engines.node) ? { onPath, program } : undefined;
}
