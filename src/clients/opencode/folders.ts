import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Environment } from '../../core/base/environment';
import { entriesOf, resolveFolder } from '../../core/base/paths';

const dataFolder = (env: Environment) => join(resolveFolder(env.XDG_DATA_HOME || '~/.local/share'), 'opencode');

/** The one that OpenCode would use now. */
export const databasePath = (env: Environment): string => resolve(dataFolder(env), env.OPENCODE_DB || 'opencode.db');

/** With those of its other release channels. Sessions that are in none are named in `problems`. */
export function databasePaths(env: Environment, problems: string[]): string[] {
  const folder = dataFolder(env);
  const beside = entriesOf(folder).filter(({ name }) => /^opencode(-.+)?\.db$/.test(name));
  const paths = [databasePath(env), ...beside.map(({ name }) => join(folder, name))].filter((path) => existsSync(path));
  const loose = join(folder, 'storage', 'message');
  if (paths.length === 0 && existsSync(loose))
    problems.push(`${loose} is not counted: it is from an OpenCode that had no database yet.`);
  return paths;
}
