import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ignore from 'ignore';
import { ignoreFailure } from '../base/errors';
import { ancestorsOf, isInside, slashPath } from '../base/paths';
import { findGitFolder, findWorktree } from './worktree';

/** A name that only a rule for everything would match. */
const ANY_FILE = 'any-file-at-all';

/**
 * Tells ripgrep which ignore files count for `target`. Those above a repository are another's. So are those that would hide
 * all of a folder that we were asked to look in, as the `*` of a dotfiles repository does to each project in that home.
 */
export function ignoreFlagsFor(target: string): string[] {
  const top = findWorktree(target);
  const isInGit = findGitFolder(top) !== undefined;
  const hidesTarget = (folder: string) => {
    // By itself, ripgrep stops at the top of a repository for git's files, and for its own does not.
    const isGits = !isInGit || isInside(folder, top);
    const names = [...(isGits ? ['.git/info/exclude', '.gitignore'] : []), '.ignore', '.rgignore'];
    const rules = ignore({ ignorecase: false, allowRelativePaths: true });
    for (const name of names) rules.add(textOf(join(folder, name)));
    return rules.ignores(slashPath(folder, join(target, ANY_FILE)));
  };
  const standsAlone = (isInGit && target === top) || ancestorsOf(target).slice(1).some(hidesTarget);
  return [...(isInGit ? [] : ['--no-require-git']), ...(standsAlone ? ['--no-ignore-parent'] : [])];
}

/** An ignore file that cannot be read has no rules, for ripgrep either. */
const textOf = (path: string) => ignoreFailure(() => readFileSync(path, 'utf8')) ?? '';
