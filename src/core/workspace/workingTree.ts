// A worktree's files as one of git's trees, made without touching its index, stash or branches.

import { cpSync, lstatSync, mkdtempSync, rmSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { ignoreMissing, Refusal } from '../base/errors';
import { joinNulList, splitNulList } from '../base/lines';
import { formatBytes, formatNumber } from '../base/text';
import type { Repository } from './repository';
import { findGitFolder, findGitFolders } from './worktree';

const MAX_UNCOMMITTED = { files: 20_000, bytes: 200 * 2 ** 20 };
const SNAPSHOT_REFS = 'refs/oracle/snapshots/';
/** Our own bookkeeping is no event for the user's hooks. */
const NO_HOOKS = { 'core.hooksPath': devNull };

/** Tells by an absolute path whether a file must stay out of git. */
export type IsSecret = (path: string) => boolean;

/** All that git does not ignore, committed or not. `leftOut` are uncommitted secret files. */
export function writeWorkingTree(repository: Repository, isSecret: IsSecret) {
  return inScratchFolder(async (scratch) => {
    const index = join(scratch, 'index');
    // Git tells by the index's own time which of its entries it cannot trust.
    const original = join(findGitFolder(repository.folder) ?? repository.folder, 'index');
    ignoreMissing(() => cpSync(original, index, { preserveTimestamps: true, dereference: true }));
    return stageAll(repository.with({ GIT_INDEX_FILE: index }), isSecret);
  });
}

/** As `git add --all`, but without secret files and without the repositories that lie inside this one. */
export async function stageAll(
  repository: Repository,
  isSecret: IsSecret,
): Promise<{ tree: string; leftOut: string[] }> {
  const changes = (await listUncommitted(repository)).filter(({ path }) => !path.endsWith('/'));
  assertFewEnough(repository.folder, changes);
  const leftOut = new Set(
    changes
      .filter(({ code, path }) => code !== ' D' && code !== 'D ' && isSecret(join(repository.folder, path)))
      .map(({ path }) => path),
  );
  const unstaged = changes.flatMap(({ code, path }) => (code.endsWith(' ') || leftOut.has(path) ? [] : [path]));
  const staged = changes.flatMap(({ code, path }) => (leftOut.has(path) && !/^[ ?]/.test(code) ? [path] : []));
  const options = (paths: string[]) => ({
    input: joinNulList(paths),
    config: { ...NO_HOOKS, 'core.splitIndex': 'false', 'core.safecrlf': 'false' },
  });
  if (unstaged.length > 0)
    await repository.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], options(unstaged));
  if (staged.length > 0)
    await repository
      .with({ GIT_LITERAL_PATHSPECS: '1' })
      .run(['reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul'], options(staged));
  return { tree: await repository.line(['write-tree'], options([])), leftOut: [...leftOut] };
}

/** With the two letters of `git status --short`. */
export async function listUncommitted(repository: Repository): Promise<{ code: string; path: string }[]> {
  const flags = ['--porcelain', '-z', '--untracked-files=all', '--no-renames', '--ignore-submodules=dirty'];
  return (await repository.list(['status', ...flags])).map((row) => ({ code: row.slice(0, 2), path: row.slice(3) }));
}

export async function ignoredAmong(repository: Repository, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const { stdout } = await repository.attempt(['check-ignore', '-z', '--stdin'], { input: joinNulList(paths) });
  return splitNulList(stdout);
}

function assertFewEnough(worktree: string, changes: { path: string }[]): void {
  const { files, bytes } = MAX_UNCOMMITTED;
  const sizeOf = ({ path }: { path: string }) => ignoreMissing(() => lstatSync(join(worktree, path)).size) ?? 0;
  if (changes.length <= files && changes.reduce((sum, change) => sum + sizeOf(change), 0) <= bytes) return;
  const message = `More than ${formatNumber(files)} files or ${formatBytes(bytes)} are uncommitted in ${worktree}.`;
  throw new Refusal('too_large', message, 'Commit them, or have git ignore them.');
}

/** Keeps trees from git's garbage collection. They are no commits, so no log or graph shows them. */
export async function keepTrees(repository: Repository, trees: string[]): Promise<void> {
  const input = [...new Set(trees)].map((tree) => `update ${SNAPSHOT_REFS}${tree} ${tree}\n`).join('');
  await repository.run(['update-ref', '--stdin'], { input, config: NO_HOOKS });
}

/** Leaves them to git's garbage collection. One that is not kept is no error. */
export async function releaseTrees(repository: Repository, trees: string[]): Promise<void> {
  const input = trees.map((tree) => `delete ${SNAPSHOT_REFS}${tree}\n`).join('');
  await repository.run(['update-ref', '--stdin'], { input, config: NO_HOOKS });
}

/** For a mere look: the objects that `action` writes are thrown away. */
export function withScratchObjects<Result>(repository: Repository, action: (scratch: Repository) => Promise<Result>) {
  const objects = join(findGitFolders(repository.folder).at(-1) ?? repository.folder, 'objects');
  return inScratchFolder((folder) =>
    action(
      repository.with({ GIT_OBJECT_DIRECTORY: folder, GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) }),
    ),
  );
}

async function inScratchFolder<Result>(action: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), 'oracle-git-'));
  try {
    return await action(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
