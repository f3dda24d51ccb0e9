import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../base/environment';
import { listFirst } from '../base/text';
import { captureProcess } from './runProcess';
import { findGitFolder } from './worktree';

const TIMEOUT_MS = 20_000;

/** Git sets these for its hooks, and they would point our commands at another worktree. */
export const withoutGitLocation = (env: Environment): Environment =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE)$/.test(name)));

/** What git prints, or undefined if it is missing or fails. It never takes the index lock. */
export async function git(worktree: string, env: Environment, args: string[]): Promise<string | undefined> {
  const run = await captureProcess('git', ['--no-optional-locks', '-c', 'diff.autoRefreshIndex=false', ...args], {
    cwd: worktree,
    env: withoutGitLocation(env),
    timeoutMs: TIMEOUT_MS,
  }).catch(() => undefined);
  return run?.exitCode === 0 && !run.stoppedBy ? run.stdout : undefined;
}

export interface GitStatus {
  /** Undefined for a detached HEAD. */
  branch?: string;
  /** Undefined before the first commit. */
  head?: string;
  upstream?: string;
  ahead?: number;
  behind?: number;
  /** Such as a merge that is not finished. */
  operation?: string;
  /** With the two letters of `git status --short`. */
  changes: { code: string; path: string }[];
}

const OPERATIONS = {
  MERGE_HEAD: 'merge',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  BISECT_LOG: 'bisect',
};
/** How many fields come before the path, in each kind of entry. */
const FIELDS_BEFORE_PATH: Record<string, number> = { '1': 8, '2': 9, u: 10, '?': 1 };

/** `failed` is for a repository that git would not read, which must not pass for a clean one or for none. */
export async function gitStatus(worktree: string, env: Environment): Promise<GitStatus | 'none' | 'failed'> {
  if (!findGitFolder(worktree)) return 'none';
  const output = await git(worktree, env, ['status', '--porcelain=v2', '--branch', '--untracked-files=normal', '-z']);
  if (output === undefined) return 'failed';

  const headers = new Map<string, string>();
  const changes: GitStatus['changes'] = [];
  const entries = output.split('\0');
  for (let index = 0; index < entries.length - 1; index++) {
    const fields = entries[index]?.split(' ') ?? [];
    const [kind = '', second = ''] = fields;
    if (kind === '#') headers.set(second, fields.slice(2).join(' '));
    else
      changes.push({
        code: kind === '?' ? '??' : second.replaceAll('.', ' '),
        path: fields.slice(FIELDS_BEFORE_PATH[kind]).join(' '),
      });
    if (kind === '2') index++; // A rename is followed by its old path.
  }
  const known = (name: string) =>
    /^\((initial|detached)\)$/.test(headers.get(name) ?? '') ? undefined : headers.get(name);
  const [ahead, behind] = headers.get('branch.ab')?.match(/\d+/g)?.map(Number) ?? [];
  const operation = await unfinishedOperation(worktree, env);
  return {
    branch: known('branch.head'),
    head: known('branch.oid')?.slice(0, 7),
    upstream: known('branch.upstream'),
    ahead,
    behind,
    operation,
    changes,
  };
}

/** Such as `merge` or `rebase`. */
export async function unfinishedOperation(worktree: string, env: Environment): Promise<string | undefined> {
  const gitFolder = findGitFolder(worktree) ?? worktree;
  const isReftable = existsSync(join(gitFolder, 'reftable'));
  for (const [name, operation] of Object.entries(OPERATIONS)) {
    if (existsSync(join(gitFolder, name))) return operation;
    // A reftable holds some of these itself, with no file to show for them.
    if (isReftable && name.endsWith('_HEAD') && (await git(worktree, env, ['rev-parse', '-q', '--verify', name])))
      return operation;
  }
  return undefined;
}

function describeTracking({ upstream, ahead, behind }: GitStatus): string {
  if (ahead === undefined) return upstream ? 'upstream gone' : 'no upstream';
  const apart = [ahead && `${ahead} ahead`, behind && `${behind} behind`].filter(Boolean).join(' and ');
  return apart ? `${apart} of ${upstream ?? ''}` : `level with ${upstream ?? ''}`;
}

export function describeBranch(status: GitStatus): string {
  const { branch, head, operation } = status;
  return [
    `${branch ?? 'detached'} ${head ? `at ${head}` : 'with no commit'}`,
    branch && head && describeTracking(status),
    operation && `${operation} in progress`,
  ]
    .filter(Boolean)
    .join(', ');
}

export function describeChanges(changes: GitStatus['changes'], limit: number): string {
  const named = changes.map(({ code, path }) => `${code.trim()} ${path}`);
  return changes.length === 0 ? 'clean' : `${changes.length} dirty: ${listFirst(named, limit)}`;
}

export function describeGit(status: GitStatus | 'none' | 'failed'): string {
  if (status === 'none') return 'no git repository';
  return status === 'failed' ? 'git could not read this repository' : describeBranch(status);
}
