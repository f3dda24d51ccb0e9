// Making and putting back the worktree of a task.

import { rmdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { action } from '../base/actions';
import { ignoreFailure, Refusal } from '../base/errors';
import { listFolder, realPathOf, resolveFolder } from '../base/paths';
import { joinNulList } from '../base/lines';
import { foldText } from '../base/text';
import type { Task } from '../bus/tasks/task';
import type { Branch, Submission } from '../bus/tasks/work';
import type { Settings } from '../settings/schema';
import type { Repository } from '../workspace/repository';
import { findGitFolder, findPlace, worktreesBeside } from '../workspace/worktree';
import { requireCurrentBranch } from './branch';
import { listChanges, pathsOf } from './change';
import type { WorkContext } from './context';

const MAX_SLUG_CHARS = 40;

/** Such as `t1-add-a-login-page`. It holds nothing that a shell or git would take as more than a name. */
function slugOf({ id, title }: Task): string {
  const words = foldText(`${id} ${title}`).match(/[a-z0-9]+/g) ?? [];
  return words.reduce((slug, word) => (slug.length + word.length < MAX_SLUG_CHARS ? `${slug}-${word}` : slug));
}

/** A branch and a folder for a task, from the branch that `checkout` is on. Nothing is made yet. */
export async function planBranch(
  { settings }: WorkContext,
  checkout: Repository,
  task: Task,
  givenName?: string,
): Promise<Branch> {
  const target = await requireCurrentBranch(checkout);
  if (!(await checkout.resolve('HEAD')))
    throw new Refusal(
      'no_commit',
      'This repository has no commit yet to start from.',
      'Make one, with: git add . && git commit',
    );
  const name = givenName ?? `oracle/${slugOf(task)}`;
  if ((await checkout.ask(['check-ref-format', '--branch', name])) !== name)
    throw new Refusal('invalid_argument', `${JSON.stringify(name)} cannot be the name of a branch.`);

  const parent = worktreesFolderOf(settings, findPlace(checkout.folder).project);
  return { name, target, worktree: realPathOf(join(parent, slugOf(task))) };
}

export const worktreesFolderOf = ({ worktreeFolder }: Settings, project: string): string =>
  worktreeFolder ? join(resolveFolder(worktreeFolder), basename(project)) : worktreesBeside(project);

export const isWorktree = (folder: string): boolean => findGitFolder(folder) !== undefined;

/** Returns what takes it away again. With no `from`, the branch exists. */
export async function addWorktree(
  repository: Repository,
  { name, worktree }: Branch,
  from?: string,
): Promise<() => Promise<void>> {
  if (from && (await repository.tipOf(name)))
    throw new Refusal('branch_exists', `There is a branch ${name} already.`, 'Delete it.', action('nameBranch'));
  if (listFolder(worktree).length > 0)
    throw new Refusal('folder_exists', `${worktree} is in the way.`, 'Move it, or set "worktreeFolder".');
  const undo = async () => {
    await repository.attempt(['worktree', 'remove', '--force', '--force', worktree]);
    if (from) await repository.attempt(['branch', '--delete', '--force', name]);
    removeIfEmpty(dirname(worktree));
  };
  // Git keeps the record of one that was removed by hand.
  await repository.attempt(['worktree', 'remove', worktree]);
  try {
    await repository.run([
      'worktree',
      'add',
      '--quiet',
      ...(from ? ['--no-track', '-b', name, worktree, from] : [worktree, name]),
    ]);
  } catch (error) {
    await undo();
    throw error;
  }
  return undo;
}

/** Puts back a worktree that was removed, with what it last submitted. Undefined if nothing of it is left. */
export async function restoreWorktree(
  repository: Repository,
  branch: Branch,
  submission?: Pick<Submission, 'head' | 'change'>,
) {
  const tip = await repository.tipOf(branch.name);
  const submittedAt = submission?.head && (await repository.resolve(`${submission.head}^{commit}`));
  const head = tip ?? submittedAt;
  if (!head) return undefined;
  const undo = await addWorktree(repository, branch, tip ? undefined : head);
  if (submission?.change && submittedAt)
    await restoreUncommitted(repository.at(branch.worktree), submittedAt, submission.change.tree);
  return undo;
}

/** What the snapshot `tree` had beyond `commit`, except for the files of which a later version has been committed. */
async function restoreUncommitted(repository: Repository, commit: string, tree: string): Promise<void> {
  const changedIn = async (later: string) => (await listChanges(repository, commit, later)).flatMap(pathsOf);
  const committed = new Set(await changedIn('HEAD'));
  const paths = (await changedIn(tree)).filter((path) => !committed.has(path));
  if (paths.length === 0) return;
  const flags = ['--staged', '--worktree', '--pathspec-from-file=-', '--pathspec-file-nul'];
  await repository
    .with({ GIT_LITERAL_PATHSPECS: '1' })
    .run(['restore', `--source=${tree}`, ...flags], { input: joinNulList(paths) });
}

/** Another task's worktree may be in it. */
export const removeIfEmpty = (folder: string): void => ignoreFailure(() => rmdirSync(folder));
