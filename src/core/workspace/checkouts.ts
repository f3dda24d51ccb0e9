// Where a repository's files are checked out, as git tells it.

import { dirname, isAbsolute, resolve } from 'node:path';
import { isInside, realPathOf } from '../base/paths';
import type { Repository } from './repository';
import { findCheckout, findGitFolder, projectAt } from './worktree';

export interface Checkout {
  folder: string;
  branch?: string;
}

/**
 * Those that exist, the main one first. A bare repository has no main one. Git does not know that of a repository whose git
 * folder was made apart from it, so `known` are folders that may be it.
 */
export async function listCheckouts(repository: Repository, known: (string | undefined)[] = []): Promise<Checkout[]> {
  const project = projectAt(repository.folder);
  const isOurs = (folder?: string): folder is string =>
    !!folder && findGitFolder(folder) !== undefined && findCheckout(folder).project === project;
  const checkouts = [];
  for (const record of (await repository.run(['worktree', 'list', '--porcelain', '-z'])).split('\0\0').slice(0, -1)) {
    const fields = record.split('\0');
    if (fields.includes('bare')) continue;
    const valueOf = (name: string) => fields.find((field) => field.startsWith(name))?.slice(name.length);
    const listed = realPathOf(resolve(valueOf('worktree ') ?? ''));
    // For a submodule, git lists its git folder.
    const top =
      listed === project && !isOurs(listed) && (await repository.at(listed).ask(['rev-parse', '--show-toplevel']));
    const main = listed === project ? known.filter((folder) => folder && findGitFolder(folder) === project) : [];
    const folder = [listed, top ? realPathOf(resolve(top)) : undefined, ...main].find(isOurs);
    if (folder) checkouts.push({ folder, branch: valueOf('branch refs/heads/') });
  }
  return checkouts;
}

/** The innermost of `checkouts` that holds `path`, since one may lie inside another. */
export const checkoutAround = (path: string, checkouts: Checkout[]): string | undefined =>
  checkouts
    .map(({ folder }) => folder)
    .filter((folder) => isInside(path, folder))
    .sort((a, b) => b.length - a.length)[0];

/** Whether a link with this text names a checkout by its place on this machine, so that it would be wrong in any other. */
export function leadsIntoCheckout(link: string, text: string, worktree: string, checkouts: Checkout[]): boolean {
  const target = resolve(dirname(link), text);
  if (!isAbsolute(text) && isInside(target, worktree)) return false;
  return [target, realPathOf(dirname(target))].some((path) => checkoutAround(path, checkouts));
}
