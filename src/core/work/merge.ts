import { type Line } from '../base/actions';
import { Refusal } from '../base/errors';
import type { MergeSite } from '../bus/tasks/mergeOperations';
import type { TaskReport } from '../bus/tasks/render';
import { describeLeftOut } from '../bus/tasks/renderWork';
import { listCheckouts } from '../workspace/checkouts';
import { errorOutputOf, Repository } from '../workspace/repository';
import { writeWorkingTree } from '../workspace/workingTree';
import { findWorktree } from '../workspace/worktree';
import { assertApproved, assertIdentity, commitSubmission } from './approvedCommit';
import { assertNoOperationIn, hasLeft, requireTarget, usersCheckout } from './branch';
import { CheckedCommit, type LandingOptions } from './checkedCommit';
import { CleanCheckout } from './cleanCheckout';
import { assertNotCancelled, inTurn, secretsOf, type InputOf, type WorkContext } from './context';
import { findMerge } from './findMerge';
import { removeWorktree } from './removeWorktree';
import { mergeInto } from './sendBack';
import { assertSubmodulesCommitted } from './submodules';
import { isWorktree } from './taskWorktree';

/** How often the target may move on while the checks run, before we give up. */
const MAX_ROUNDS = 3;

export interface MergeOptions extends InputOf<'prepareMerge'>, LandingOptions {
  /** The branch to merge into, in place of the one from which it started. */
  into?: string;
  /** Only records that it has been merged some other way. */
  alreadyMerged?: boolean;
}

/**
 * Merges an approved task, and moves its target only to a commit on which the checks have passed in a clean checkout. Each step
 * can tell that it has been taken, so a merge that was killed is finished by running it again.
 */
export async function mergeTask(context: WorkContext, options: MergeOptions): Promise<TaskReport> {
  const { hub, env } = context;
  if (options.message?.trim() === '') throw new Refusal('invalid_argument', 'The message is empty.');
  const { project } = (await hub.call('prepareMerge', options)).work.submission;
  return inTurn(context, `merge ${project}`, async () => {
    if (options.into) await retarget(context, options, options.into);
    const { task, work, agent } = await hub.call('prepareMerge', options);
    const { id, merge } = task;
    const repository = new Repository(project, env);
    const findings: Line[] = merge ? ['It was merged already.'] : [];
    if (!merge) {
      await repository.assertRecentGit();
      const target = await requireTarget(repository, work.branch);
      const found = (await findMerge(repository, work, target)) ?? (options.alreadyMerged ? target : undefined);
      const landed = found ? { commit: found, findings: [] } : await mergeChecked(context, { task, work }, options);
      await hub.call('recordMerge', { id, commit: landed.commit, agent });
      findings.push(...landed.findings, ...describeLeftOut(work.submission.change.leftOut));
    }
    findings.push(...(await removeWorktree(context, id)));
    return { task: (await hub.call('getTask', { id })).task, findings };
  });
}

async function retarget({ hub, env }: WorkContext, options: MergeOptions, target: string): Promise<void> {
  const { task, work } = await hub.call('prepareMerge', options);
  const { branch, submission } = work;
  if (target === branch.name || !(await new Repository(submission.project, env).tipOf(target)))
    throw new Refusal('not_found', `${target} is no branch that ${task.id} could be merged into.`);
  if (!task.merge) await hub.call('beginWork', { id: task.id, branch: { ...branch, target } });
}

type Approved = Pick<MergeSite, 'task' | 'work'>;

async function mergeChecked(context: WorkContext, { task, work }: Approved, options: MergeOptions) {
  const { hub, env } = context;
  const { branch, submission } = work;
  const source = await usersCheckout(new Repository(submission.project, env), work);
  await assertIdentity(source);
  const approved = await commitSubmission(context, task, branch, submission);
  await assertWorktreeApproved(context, { task, work });
  const checkout = await CleanCheckout.of(context, source);

  for (let round = 1; ; round++) {
    assertNotCancelled(context);
    const site = await hub.call('prepareMerge', { ...options, submission: submission.number });
    const target = await requireTarget(source, branch);
    const checked = await new CheckedCommit(context, site, checkout, { target, approved }, options).make();

    assertNotCancelled(context);
    await hub.call('confirmMerge', { ...options, ...checked, submission: submission.number, approved });
    if ((await source.tipOf(branch.target)) === target) {
      await fastForward(context, source, site, checked.commit);
      return checked;
    }
    if (round === MAX_ROUNDS)
      throw new Refusal('target_moved', `${branch.target} keeps moving while the checks run.`, 'Merge again later.');
  }
}

/** Only the approved commit would land, but whoever has changed the worktree since would expect otherwise. */
async function assertWorktreeApproved(context: WorkContext, { task, work: { branch, submission } }: Approved) {
  const worktree = new Repository(branch.worktree, context.env);
  if (!isWorktree(branch.worktree) || (await hasLeft(worktree, branch))) return;
  // An earlier run was killed as it sent the task back.
  if (await worktree.resolve('MERGE_HEAD')) return;
  await assertNoOperationIn(worktree);
  await assertSubmodulesCommitted(worktree);
  const { tree } = await writeWorkingTree(worktree, secretsOf(context));
  await assertApproved(worktree, task, submission.change.tree, tree);
}

/** Git itself refuses to do more than move the branch ahead, or to overwrite a file that is not committed. */
async function fastForward(context: WorkContext, repository: Repository, { task, work }: Approved, commit: string) {
  const { target } = work.branch;
  const checkouts = await listCheckouts(repository, [repository.folder, findWorktree(context.folder)]);
  const checkout = checkouts.find(({ branch }) => branch === target)?.folder;
  const flags = ['--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head'];
  const run = checkout
    ? await mergeInto(repository.at(checkout), target, ['--ff-only', commit])
    : await repository.attempt(['fetch', ...flags, '.', `${commit}:refs/heads/${target}`]);
  if (await repository.isAncestor(commit, `refs/heads/${target}`)) return;
  await assertNoOperationIn(repository.at(checkout ?? repository.folder));
  const message = `The checks of ${task.id} passed, but ${target} is untouched, since git would not move it${checkout ? ` in ${checkout}` : ''}:`;
  throw new Refusal('target_busy', message, 'Once that is out of the way, merge again.').showing(errorOutputOf(run));
}
