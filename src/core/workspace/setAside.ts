// Takes files out of a worktree for a while. They wait in its git folder, where a later run finds them if this one is killed.

import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { findGitFolder } from './worktree';

const asideOf = (worktree: string) => join(findGitFolder(worktree) ?? worktree, 'oracle-set-aside');

function move(from: string, to: string): void {
  cpSync(from, to, { preserveTimestamps: true, verbatimSymlinks: true });
  rmSync(from);
}

export function setAside(worktree: string, paths: string[]): void {
  for (const path of paths) move(join(worktree, path), join(asideOf(worktree), path));
}

/** A file that is there already, because it had not been taken out yet or has been written since, stays as it is. */
export function putBack(worktree: string): void {
  const aside = asideOf(worktree);
  if (!existsSync(aside)) return;
  cpSync(aside, worktree, { recursive: true, force: false, preserveTimestamps: true, verbatimSymlinks: true });
  rmSync(aside, { recursive: true });
}
