import { basename, delimiter, join, resolve } from 'node:path';
import which from 'which';
import type { Environment } from '../base/environment';
import { ancestorsOf, isInside } from '../base/paths';
import { IS_WINDOWS } from '../base/platform';

const VENV_BIN = IS_WINDOWS ? 'Scripts' : 'bin';

/** `env` for one of the user's programs: without the editor's variables or ours, and with the project's own programs first on PATH. */
export function environmentFor(env: Environment, folder: string, worktree: string): Environment {
  const kept = Object.entries(env).filter(([name]) => !/^(ELECTRON_|VSCODE_|ORACLE_PLUGIN$)/.test(name));
  const own = ancestorsOf(folder).flatMap((at) => [
    // As npm does, this goes on above the worktree, which may be using the packages of the checkout around it.
    join(at, 'node_modules', '.bin'),
    ...(isInside(at, worktree) ? [join(at, '.venv', VENV_BIN), join(at, 'venv', VENV_BIN)] : []),
  ]);
  const [pathName = 'PATH', path = ''] = kept.find(([name]) => name.toUpperCase() === 'PATH') ?? [];
  return { ...Object.fromEntries(kept), [pathName]: [...own, path].join(delimiter) };
}

const pathOf = (env: Environment) =>
  IS_WINDOWS ? Object.entries(env).find(([name]) => /^path$/i.test(name))?.[1] : env.PATH;

/** A program's absolute path, by PATH alone. Left to itself, Windows would first take one from the current folder. */
export function findProgram(name: string, env: Environment): string | undefined {
  const folders =
    name === basename(name) ? (pathOf(env) ?? process.env.PATH ?? '').split(delimiter).filter(Boolean) : ['.'];
  for (const folder of folders) {
    const found = which.sync(resolve(folder.replace(/^"(.*)"$/, '$1'), name), { nothrow: true });
    if (found) return found;
  }
  return undefined;
}
