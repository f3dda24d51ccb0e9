import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../base/environment';
import { splitNulList } from '../base/lines';
import { realPathOf } from '../base/paths';
import { statOf } from '../base/stamp';
import { git } from './git';
import { findGitFolder, findWorktree } from './worktree';

/** The files below a folder that git tracks though one of its ignore rules matches them. ripgrep goes by the rules alone. */
export async function listTrackedIgnored(folder: string, env: Environment): Promise<string[]> {
  if (!statOf(folder)?.isDirectory() || !findGitFolder(findWorktree(folder))) return [];
  const args = ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '--cached', '--ignored', '--exclude-standard'];
  const paths = splitNulList((await git(folder, env, args)) ?? '').map((path) => join(folder, path));
  // No link is followed, as in the rest of a search.
  return paths.filter((path) => realPathOf(path) === path && lstatSync(path, { throwIfNoEntry: false })?.isFile());
}
