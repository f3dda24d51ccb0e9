// What a task has changed, as the difference between two of git's trees.

import { join } from 'node:path';
import { Refusal } from '../base/errors';
import { isInside, slashPath } from '../base/paths';
import { MAX_LISTED_FILES, type Branch, type Change, type FileChange, type Work } from '../bus/tasks/work';
import type { Repository } from '../workspace/repository';
import { replayChange, trialCommit, trialCommitOnHead, trialMerge } from '../workspace/trialMerge';
import { withScratchObjects, writeWorkingTree } from '../workspace/workingTree';
import { findGitFolder } from '../workspace/worktree';
import { requireTarget } from './branch';
import { secretsOf, type WorkContext } from './context';
import { stackOf, type StackedOn } from './stack';

const STATUSES: Record<string, FileChange['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

/** No driver that the repository names is run. */
export const DIFF_TREE = [
  'diff-tree',
  '-r',
  '--find-renames',
  '--no-ext-diff',
  '--no-textconv',
  '--ignore-submodules=none',
];

export const pathsOf = ({ path, oldPath }: FileChange): string[] => (oldPath ? [oldPath, path] : [path]);

export async function listChanges(repository: Repository, base: string, tree: string): Promise<FileChange[]> {
  // The rows of --raw come first. Those of --numstat follow, for the same files in the same order.
  const fields = (await repository.list([...DIFF_TREE, '--raw', '--numstat', '-z', base, tree])).reverse();
  const next = () => fields.pop() ?? '';
  const files: FileChange[] = [];
  while (fields.at(-1)?.startsWith(':')) {
    const status = STATUSES[next().split(' ')[4]?.[0] ?? ''] ?? 'modified';
    files.push({ status, oldPath: status === 'renamed' ? next() : undefined, path: next() });
  }
  for (const file of files) {
    const [added, removed] = next().split('\t');
    if (file.oldPath) fields.length -= 2;
    if (added !== '-') Object.assign(file, { added: Number(added), removed: Number(removed) });
  }
  return files;
}

export async function changeBetween(
  context: WorkContext,
  repository: Repository,
  { base, tree, leftOut = [] }: { base: string; tree: string; leftOut?: string[] },
  isOwn: (path: string) => boolean = () => true,
): Promise<Change> {
  const isSecret = secretsOf(context);
  const all = await listChanges(repository, base, tree);
  // Those that the assignee was seen to change come first, in case not all are listed.
  const own = all.filter((file) => pathsOf(file).some(isOwn));
  const others = all.filter((file) => !pathsOf(file).some(isOwn)).map((file) => ({ ...file, isOthers: true }));
  const files = [...own, ...others].slice(0, MAX_LISTED_FILES).map((file) => ({
    ...file,
    isSecret: pathsOf(file).some((path) => isSecret(join(repository.folder, path))) || undefined,
  }));
  const total = (field: 'added' | 'removed') => all.reduce((sum, file) => sum + (file[field] ?? 0), 0);
  return { base, tree, files, fileCount: all.length, added: total('added'), removed: total('removed'), leftOut };
}

/** The paths, from the top of `worktree`, that the assignee was seen to change there. */
export const editedIn = ({ edited = [] }: Work, worktree: string): Set<string> =>
  new Set(edited.flatMap((path) => (isInside(path, worktree) ? [slashPath(worktree, path)] : [])));

/** Throws where git would show nothing of what happens in `folder`. */
export async function assertGitSees(repository: Repository, folder: string): Promise<void> {
  if (!findGitFolder(repository.folder)) throw new Refusal('no_git', `${folder} is not in a git repository.`);
  if (folder === repository.folder) return;
  const seen = await repository.at(folder).run(['ls-files', '--cached', '--others', '--exclude-standard']);
  if (!seen) throw new Refusal('no_git', `The git repository in ${repository.folder} ignores all of ${folder}.`);
}

/** The tree from which `commit` began: of its target, with the work of the tasks that it is stacked on. */
async function baseOf(repository: Repository, commit: string, target: string, stack: StackedOn[]): Promise<string> {
  let base = await repository.line(['merge-base', commit, target]);
  for (const { tip: other, landed } of stack) {
    if (landed && (await repository.isAncestor(landed, base))) continue;
    const merged = (await repository.isAncestor(other, commit)) && (await trialMerge(repository, base, other));
    if (merged && merged.conflicts.length === 0) base = await trialCommit(repository, merged.tree, [base, other]);
  }
  return repository.treeOf(base);
}

/**
 * A task's change as its files are now. On a branch of its own that is everything since the merge base. In a shared checkout
 * it is what has changed since the work began, and where we saw the assignee's edits, the other files are marked.
 */
export async function presentChange(
  context: WorkContext,
  repository: Repository,
  work: Work,
  branch: Branch | undefined,
) {
  const files = await writeWorkingTree(repository, secretsOf(context));
  const secrets = files.leftOut.flatMap(({ path, reason }) => (reason === 'secret' ? [path] : []));
  if (branch) {
    const commit = await trialCommitOnHead(repository, files.tree);
    const target = await requireTarget(repository, branch);
    const base = await baseOf(repository, commit, target, await stackOf(context, work));
    const change = await changeBetween(context, repository, { base, tree: files.tree, leftOut: secrets });
    return { change, commit, target, leftOut: files.leftOut };
  }
  const { baseline } = work;
  const base =
    (baseline?.worktree === repository.folder ? baseline.tree : await repository.resolve('HEAD^{tree}')) ??
    (await repository.line(['mktree'], { input: '' }));
  const edited = editedIn(work, repository.folder);
  const isOwn = (path: string) => edited.size === 0 || edited.has(path);
  const leftOut = secrets.filter((path) => edited.has(path));
  return { change: await changeBetween(context, repository, { base, tree: files.tree, leftOut }, isOwn) };
}

/** Whether to make the change on `commit` would leave that as it is. */
export function holdsChange(
  repository: Repository,
  commit: string,
  change: { base: string; tree: string },
): Promise<boolean> {
  return withScratchObjects(repository, async (scratch) => {
    const tree = await scratch.treeOf(commit);
    const merged = await replayChange(scratch, change, tree);
    return merged?.tree === tree && merged.conflicts.length === 0;
  });
}
