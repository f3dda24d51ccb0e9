// As `git worktree repair`, for the hub, which runs no git. A worktree and its record name each other by absolute paths.

import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { listFolder } from '../base/paths';
import { readTextOrEmpty } from './disk';
import { readLine } from './head';
import { CLEAN_CHECKOUT, findGitFolder, sharedGitFolderOf } from './worktree';

/** `moved` gives the present path for a former one. */
export function repairWorktrees(project: string, moved: (path: string) => string): void {
  const records = join(sharedGitFolderOf(project), 'worktrees');
  for (const record of listFolder(records).map((name) => join(records, name))) {
    const former = dirname(resolve(record, readLine(join(record, 'gitdir')) ?? ''));
    const worktree = moved(former);
    const gitFolder = findGitFolder(worktree);
    if (!gitFolder || moved(gitFolder) !== record) continue;
    // What is installed there has the former paths written into it.
    if (basename(worktree).startsWith(CLEAN_CHECKOUT)) {
      for (const folder of [worktree, record]) rmSync(folder, { recursive: true, force: true });
      continue;
    }
    writeFileSync(join(record, 'gitdir'), `${join(worktree, '.git')}\n`);
    relink(worktree, moved);
  }
}

function relink(checkout: string, moved: (path: string) => string): void {
  const gitFolder = findGitFolder(checkout);
  if (gitFolder && !existsSync(gitFolder) && existsSync(moved(gitFolder)))
    writeFileSync(join(checkout, '.git'), `gitdir: ${moved(gitFolder)}\n`);
  for (const [, path = ''] of readTextOrEmpty(join(checkout, '.gitmodules')).matchAll(/^\s*path\s*=\s*(\w.*?)\s*$/gm))
    relink(join(checkout, path), moved);
}
