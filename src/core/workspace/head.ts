import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { ignoreMissing } from '../base/errors';
import { findProgram } from './programs';

/** What a repository that keeps its references in a reftable leaves in HEAD, for older programs. */
const REFTABLE_HEAD = 'ref: refs/heads/.invalid';
const GIT_TIMEOUT_MS = 1000;

const reftableHeads = new LRUCache<string, { tables?: string; branch?: string }>({ max: 100 });

export const readLine = (path: string): string | undefined => ignoreMissing(() => readFileSync(path, 'utf8').trim());

/** The branch that is checked out, else the start of the commit's id. */
export function branchIn(gitFolder: string): string | undefined {
  const head = readLine(join(gitFolder, 'HEAD'));
  if (head === REFTABLE_HEAD) return branchInReftable(gitFolder);
  return head?.startsWith('ref: ') ? head.replace(/^ref: (refs\/heads\/)?/, '') : head?.slice(0, 7);
}

/** Only git reads a reftable. Every change to one gives it a new list of tables, so git is asked once for each list. */
function branchInReftable(gitFolder: string): string | undefined {
  const tables = readLine(join(gitFolder, 'reftable', 'tables.list'));
  const known = reftableHeads.get(gitFolder);
  if (known && known.tables === tables) return known.branch;
  const program = findProgram('git', process.env);
  const ask = (...args: string[]) => {
    const options = { encoding: 'utf8', timeout: GIT_TIMEOUT_MS, windowsHide: true } as const;
    const run = program ? spawnSync(program, ['--git-dir', gitFolder, ...args, 'HEAD'], options) : undefined;
    return run?.status === 0 ? run.stdout.trim() : undefined;
  };
  const branch = ask('symbolic-ref')?.replace(/^refs\/heads\//, '') ?? ask('rev-parse')?.slice(0, 7);
  reftableHeads.set(gitFolder, { tables, branch });
  return branch;
}
