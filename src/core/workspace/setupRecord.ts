// What the set-up has put in a worktree. The record lies in that worktree's git folder, and goes with it.

import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreFailure } from '../base/errors';
import { replaceFile } from '../base/replaceFile';
import type { Untracked } from './untracked';
import { findGitFolder } from './worktree';

/** Two files, since every look at the worktree needs the few that git does not ignore, and there may be a million others. */
const NAMES = { all: 'oracle-setup.json', unignored: 'oracle-setup-unignored.json' };

const pathOf = (worktree: string, name: string) => join(findGitFolder(worktree) ?? worktree, name);

/** A record that is missing or damaged makes every file count as someone's work. */
function read(worktree: string, name: string): Untracked {
  const text = () => readFileSync(pathOf(worktree, name), 'utf8');
  return ignoreFailure(() => new Map(JSON.parse(text()) as [string, string][])) ?? new Map<string, string>();
}

export const readSetupFiles = (worktree: string): Untracked => read(worktree, NAMES.all);

export const readUnignoredSetupFiles = (worktree: string): Untracked => read(worktree, NAMES.unignored);

export function writeSetupFiles(worktree: string, files: Record<keyof typeof NAMES, Untracked>): void {
  for (const kind of ['all', 'unignored'] as const) {
    const path = pathOf(worktree, NAMES[kind]);
    if (files[kind].size > 0) replaceFile(path, JSON.stringify([...files[kind]]));
    else rmSync(path, { force: true });
  }
}
