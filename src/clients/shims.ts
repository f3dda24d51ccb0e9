// Small scripts named `oracle` that start the command line, for someone who has the extension and perhaps no Node.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../core/base/environment';
import { ignoreFailure } from '../core/base/errors';
import { IS_WINDOWS, spelling } from '../core/base/platform';
import { findNodes, type FileToWrite } from './runtime';
import { shellQuote } from './setup/hookCommand';

const MARK = 'Written by the Agent Oracle extension, which replaces and removes this file.';

/** Windows has both, since Git Bash runs no batch file by its bare name. */
export const shimPaths = (folder: string): string[] =>
  (IS_WINDOWS ? ['oracle.cmd', 'oracle'] : ['oracle']).map((name) => join(folder, name));

/** The shims for `folder`, which run the bundles in `runtimeFolder`. */
export function shimFiles(folder: string, runtimeFolder: string, env: Environment): [string, FileToWrite][] {
  const nodes = findNodes(env);
  return shimPaths(folder).map((path) => [
    path,
    { content: (path.endsWith('.cmd') ? batchScript : shellScript)(runtimeFolder, nodes), mode: 0o755 },
  ]);
}

export function isShim(path: string): boolean {
  return ignoreFailure(() => readFileSync(path, 'latin1').split('\n', 2)[1]?.includes(MARK)) ?? false;
}

function shellScript(runtimeFolder: string, nodes: string[]): string {
  const bundle = (name: string) => shellQuote(spelling.posixPath(join(runtimeFolder, name)));
  return [
    '#!/bin/sh',
    `# ${MARK}`,
    `export ORACLE_NODES=${shellQuote(nodes.map(spelling.posixPath).join(':'))}`,
    ...(process.versions.electron ? ['export ELECTRON_RUN_AS_NODE=1'] : []),
    `exec /bin/sh ${bundle('launch.sh')} ${bundle('cli.js')} "$@"`,
    '',
  ].join('\n');
}

function batchScript(runtimeFolder: string, nodes: string[]): string {
  // cmd.exe reads this file in the console's code page, which would garble a user's name that is not ASCII.
  const home = `${homedir()}\\`;
  const escape = (text: string) => text.replaceAll('%', '%%');
  const spell = (path: string) =>
    spelling.foldName(path).startsWith(spelling.foldName(home))
      ? `%USERPROFILE%\\${escape(path.slice(home.length))}`
      : escape(path);
  const [first = '', ...others] = nodes.map(spell);
  return [
    '@echo off',
    `rem ${MARK}`,
    'setlocal DisableDelayedExpansion',
    `set "ORACLE_NODE=${first}"`,
    ...others.map((node) => `if not exist "%ORACLE_NODE%" set "ORACLE_NODE=${node}"`),
    ...(process.versions.electron ? ['set ELECTRON_RUN_AS_NODE=1'] : []),
    `"%ORACLE_NODE%" "${spell(join(runtimeFolder, 'cli.js'))}" %*`,
    '',
  ].join('\r\n');
}
