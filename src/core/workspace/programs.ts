import { delimiter, join } from 'node:path';
import which from 'which';
import type { Environment } from '../base/environment';
import { ancestorsOf, isInside } from '../base/paths';

const VENV_BIN = process.platform === 'win32' ? 'Scripts' : 'bin';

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

export const findProgram = (name: string, env: Environment): string | undefined =>
  which.sync(name, { nothrow: true, path: env.PATH ?? env.Path }) ?? undefined;
