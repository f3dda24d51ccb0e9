// A worktree's files as one of git's trees, made without touching its index, stash or branches.

import { cpSync, lstatSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ignoreMissing, Refusal } from '../base/errors';
import { joinNulList, splitNulList } from '../base/lines';
import { formatBytes, formatNumber } from '../base/text';
import { findLeftOut, type LeftOut, type Uncommitted } from './leftOut';
import type { TreeEntryChange } from './objects';
import type { Repository } from './repository';
import type { IsSecret } from './secrets';
import { findGitFolder, findGitFolders } from './worktree';

const MAX_UNCOMMITTED = { files: 20_000, bytes: 200 * 2 ** 20 };
const SNAPSHOT_REFS = 'refs/oracle/snapshots/';

/** All that git does not ignore, committed or not, but for what must not be committed. */
export async function writeWorkingTree(
  repository: Repository,
  isSecret: IsSecret,
): Promise<{ tree: string; leftOut: LeftOut[] }> {
  return inScratchFolder(async (scratch) => {
    const index = join(scratch, 'index');
    // Git tells by the index's own time which of its entries it cannot trust.
    const original = join(findGitFolder(repository.folder) ?? repository.folder, 'index');
    ignoreMissing(() => cpSync(original, index, { preserveTimestamps: true, dereference: true }));
    const staging = repository
      .with({ GIT_INDEX_FILE: index, GIT_LITERAL_PATHSPECS: '1' })
      .withoutHooks()
      .configured({ 'core.splitIndex': 'false', 'core.safecrlf': 'false' });

    const changes = await listUncommitted(staging);
    assertFewEnough(repository.folder, changes);
    const leftOut = await findLeftOut(repository, changes, isSecret);
    const reasons = new Map(leftOut.map(({ path, reason }) => [path, reason]));
    const toAdd = changes.filter(({ code, path }) => !code.endsWith(' ') && !reasons.has(path));
    // The index has the right commit for a submodule that is behind.
    const toUnstage = changes.filter(
      ({ code, path }) => /^[^ ?D]/.test(code) && reasons.has(path) && reasons.get(path) !== 'submodule',
    );
    const input = (rows: Uncommitted[]) => ({ input: joinNulList(rows.map(({ path }) => path)) });
    if (toAdd.length > 0)
      await staging.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], input(toAdd));
    if (toUnstage.length > 0)
      await staging.run(['reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul'], input(toUnstage));
    return { tree: await staging.line(['write-tree']), leftOut };
  });
}

/** `tree` with some entries of another, as `diffTrees` gives them. */
export function treeWith(repository: Repository, tree: string, entries: TreeEntryChange[]): Promise<string> {
  if (entries.length === 0) return Promise.resolve(tree);
  return inScratchFolder(async (scratch) => {
    const staging = repository
      .with({ GIT_INDEX_FILE: join(scratch, 'index') })
      .withoutHooks()
      .configured({ 'core.splitIndex': 'false', 'core.sparseCheckout': 'false' });
    await staging.run(['read-tree', tree]);
    const input = joinNulList(entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}`));
    await staging.run(['update-index', '--replace', '-z', '--index-info'], { input });
    return staging.line(['write-tree']);
  });
}

export async function listUncommitted(repository: Repository): Promise<Uncommitted[]> {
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

/** Keeps trees from git's garbage collection. No log or graph shows a tree, though it does a commit that is kept in this way. */
export async function keepTrees(repository: Repository, trees: string[]): Promise<void> {
  const input = [...new Set(trees)].map((tree) => `update ${SNAPSHOT_REFS}${tree} ${tree}\n`).join('');
  await repository.withoutHooks().run(['update-ref', '--stdin'], { input });
}

/** Leaves them to git's garbage collection. One that is not kept is no error. */
export async function releaseTrees(repository: Repository, trees: string[]): Promise<void> {
  const input = trees.map((tree) => `delete ${SNAPSHOT_REFS}${tree}\n`).join('');
  await repository.withoutHooks().run(['update-ref', '--stdin'], { input });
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

export async function inScratchFolder<Result>(action: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), 'oracle-git-'));
  try {
    return await action(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
