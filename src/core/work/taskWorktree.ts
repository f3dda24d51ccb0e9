// Making, putting back and removing the worktree of a task.

import { rmdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Refusal } from '../base/errors';
import { isInside, listFolder, realPathOf, resolveFolder } from '../base/paths';
import { joinNulList } from '../base/lines';
import { foldText, oneLine } from '../base/text';
import { listPaths } from '../bus/tasks/renderWork';
import type { Task } from '../bus/tasks/task';
import type { Branch, Submission } from '../bus/tasks/work';
import { errorOutputOf, Repository } from '../workspace/repository';
import { listUncommitted } from '../workspace/workingTree';
import { findGitFolder, findPlace, worktreesBeside } from '../workspace/worktree';
import { listChanges, pathsOf } from './change';
import type { WorkContext } from './context';
import { holdsChange } from './findMerge';
import { findIgnoredCode } from './ignoredCode';
import { hasSubmodules, hasWorkInSubmodules } from './submodules';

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
  const target = await checkout.currentBranch();
  if (!target)
    throw new Refusal(
      'detached_head',
      'No branch is checked out here, so there is none to merge into.',
      'Switch to one, with: git switch BRANCH',
    );
  if (!(await checkout.resolve('HEAD')))
    throw new Refusal(
      'no_commit',
      'This repository has no commit yet to start from.',
      'Make one, with: git add . && git commit',
    );
  const name = givenName ?? `oracle/${slugOf(task)}`;
  if ((await checkout.ask(['check-ref-format', '--branch', name])) !== name)
    throw new Refusal('invalid_argument', `${JSON.stringify(name)} cannot be the name of a branch.`);

  const { project } = findPlace(checkout.folder);
  const parent = settings.worktreeFolder
    ? join(resolveFolder(settings.worktreeFolder), basename(project))
    : worktreesBeside(project);
  return { name, target, worktree: realPathOf(join(parent, slugOf(task))) };
}

export const isWorktree = (folder: string): boolean => findGitFolder(folder) !== undefined;

/** Returns what takes it away again. With no `from`, the branch exists. */
export async function addWorktree(
  repository: Repository,
  { name, worktree }: Branch,
  from?: string,
): Promise<() => Promise<void>> {
  if (from && (await repository.tipOf(name)))
    throw new Refusal(
      'branch_exists',
      `There is a branch ${name} already.`,
      'Delete it, or choose another name with --branch.',
    );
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
export async function restoreWorktree(repository: Repository, branch: Branch, submission: Submission | undefined) {
  const tip = await repository.tipOf(branch.name);
  const head = tip ?? (submission?.head && (await repository.resolve(`${submission.head}^{commit}`)));
  if (!head) return undefined;
  const undo = await addWorktree(repository, branch, tip ? undefined : head);
  const submittedAt = submission?.head && (await repository.resolve(`${submission.head}^{commit}`));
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

/** Removes the worktree and branch that we made for a merged task, and says what it did or why it did not. */
export async function removeWorktree(context: WorkContext, id: string): Promise<string[]> {
  const { hub, env } = context;
  const { task, work } = await hub.call('taskSite', { id });
  const { made, branch, submission } = work;
  if (!task.merge || !made || !branch || !submission) return [];
  const { worktree, target } = branch;
  const repository = new Repository(submission.project, env);
  const kept = (reason: string) => [
    `${worktree} is kept, since ${reason}. To remove it later: oracle task merge ${id}`,
  ];

  const agents = await hub.call('agentsIn', { worktree });
  if (agents.length > 0) return kept(`${agents.join(' and ')} ${agents.length > 1 ? 'are' : 'is'} still there`);
  if (isInside(context.folder, worktree)) return kept('this command runs in it');
  const there = isWorktree(worktree) ? repository.at(worktree) : undefined;
  const looseWork = there && (await describeLooseWork(there));
  if (looseWork) return kept(looseWork);
  const tip = await repository.tipOf(made.branch);
  for (const commit of new Set([tip, await there?.resolve('HEAD')]))
    if (commit && !(await isMerged(repository, commit, `refs/heads/${target}`)))
      return kept(`it has commits that ${target} lacks`);

  // Git does not look into submodules, and refuses any worktree that has one.
  const flags = there && hasSubmodules(there) ? ['--force'] : [];
  const removal = await repository.attempt(['worktree', 'remove', ...flags, worktree]);
  if (removal.exitCode !== 0 && there)
    return [`${worktree} is kept, since git would not remove it: ${oneLine(errorOutputOf(removal))}`];
  removeIfEmpty(dirname(worktree));
  // Git's own test of "merged" knows neither the target nor a squash.
  const isBranchGone = !tip || (await repository.ask(['branch', '--delete', '--force', made.branch])) !== undefined;
  await hub.call('forgetWorktree', { id });
  return [`Removed its worktree${isBranchGone ? ' and branch' : `, but ${made.branch} is checked out elsewhere`}.`];
}

async function describeLooseWork(worktree: Repository): Promise<string | undefined> {
  const uncommitted = await listUncommitted(worktree);
  if (uncommitted.length > 0) return `it has uncommitted files: ${listPaths(uncommitted.map(({ path }) => path))}`;
  const ignored = await findIgnoredCode(worktree);
  if (ignored.length > 0) return `it alone has these, which git ignores and did not merge: ${listPaths(ignored)}`;
  if (hasSubmodules(worktree) && (await hasWorkInSubmodules(worktree)))
    return 'a submodule has work that is not pushed';
  return undefined;
}

async function isMerged(repository: Repository, commit: string, target: string): Promise<boolean> {
  const base = await repository.ask(['merge-base', commit, target]);
  if (!base || base === commit) return base === commit;
  return holdsChange(repository, target, {
    base: await repository.treeOf(base),
    tree: await repository.treeOf(commit),
  });
}

function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch {
    // Another task's worktree is in it.
  }
}
