import { Refusal } from '../base/errors';
import type { MergeSite } from '../bus/tasks/mergeOperations';
import type { TaskReport } from '../bus/tasks/render';
import { describeLeftOut, listPaths } from '../bus/tasks/renderWork';
import type { Verifications } from '../bus/tasks/task';
import { nameOfCommand } from '../cache/commands/results';
import { errorOutputOf, Repository } from '../workspace/repository';
import { putBack } from '../workspace/setAside';
import { findPlace, listWorktrees } from '../workspace/worktree';
import { assertNoOperationIn, hasConflictMarkers, requireTarget } from './branch';
import { listChanges } from './change';
import { assertWorktreeExists, checksOf, commandOf, filesChangedDuringChecks, runCheck } from './checks';
import { assertNotCancelled, inTurn, type InputOf, type WorkContext } from './context';
import { findMerge } from './findMerge';
import { mergeInto, MergeWorktree } from './mergeWorktree';
import { removeWorktree } from './taskWorktree';
import { isLockfile, runSetup, setupOf } from './worktreeSetup';

/** How often the target may move on while the checks run, before we give up. */
const MAX_ROUNDS = 3;

export interface MergeOptions extends InputOf<'prepareMerge'> {
  /** For the commit of what is uncommitted, in place of the task's title and summary. */
  message?: string;
  /** Leaves out the checks of the tasks that were merged since this one was made. */
  onlyOwnChecks?: boolean;
  /** The branch to merge into, in place of the one from which it started. */
  into?: string;
  /** Only records that it has been merged some other way. */
  alreadyMerged?: boolean;
}

type Site = MergeSite & { otherChecks: { id: string; command: string; folder: string }[] };

interface MergedFiles {
  commit: string;
  /** Files of the worktree that are set aside, since they would not be merged. */
  absent: string[];
}

/**
 * Merges an approved task, and moves its target only to a commit on which the checks have passed. Each step can tell that it
 * has been taken, so a merge that was killed is finished by running it again.
 */
export async function mergeTask(context: WorkContext, options: MergeOptions): Promise<TaskReport> {
  const { hub, env } = context;
  const { project } = (await hub.call('prepareMerge', options)).work.submission;
  return inTurn(context, `merge ${project}`, async () => {
    if (options.into) await retarget(context, options, options.into);
    const site = await hub.call('prepareMerge', options);
    putBack(site.work.branch.worktree);
    const { work, agent } = site;
    const { id, merge } = site.task;
    const repository = new Repository(project, env);
    const findings = merge ? ['It was merged already.'] : [];
    if (!merge) {
      await repository.assertRecentGit();
      const target = await requireTarget(repository, work.branch);
      const found = (await findMerge(repository, work, target)) ?? (options.alreadyMerged ? target : undefined);
      const commit = found ?? (await mergeChecked(context, site, options));
      await hub.call('recordMerge', { id, commit, agent });
      findings.push(...describeLeftOut(work.submission.change.leftOut));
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

async function mergeChecked(context: WorkContext, site: Site, options: MergeOptions): Promise<string> {
  const { task, agent } = site;
  const { branch, submission } = site.work;
  assertWorktreeExists(task, submission.folder);
  const worktree = new MergeWorktree(context, site);
  await worktree.assertOnBranch();
  const hookOutput = (await worktree.hasOwnConflict()) ? undefined : await worktree.commitApproved(options.message);
  if (hookOutput !== undefined) {
    const detail = `A git hook refused the commit, and changed files in your worktree. Look at them, and submit again.\n${hookOutput}`;
    throw await sendBack(context, site, 'a git hook changed its files', detail, `\n${hookOutput}`);
  }

  for (let round = 1; ; round++) {
    assertNotCancelled(context);
    const target = await requireTarget(worktree.repository, branch);
    await worktree.assertOnlyReviewed(target);
    const conflicts = await worktree.bringIn(target);
    if (conflicts.length > 0) {
      const detail = describeConflicts(worktree.repository, branch.target, conflicts);
      throw await sendBack(context, site, `it conflicts with ${branch.target}`, detail, listPaths(conflicts));
    }
    await installIfNeeded(context, site, worktree.repository);
    const commit = await worktree.cleanHead();
    const verifications = await worktree.withoutUnmerged((absent) =>
      checkMerged(context, site, { commit, absent }, options),
    );
    if ((await worktree.cleanHead().catch(() => undefined)) !== commit)
      throw filesChangedDuringChecks(task.id, 'merged');

    assertNotCancelled(context);
    await context.hub.call('confirmMerge', {
      id: task.id,
      agent,
      submission: submission.number,
      commit,
      verifications,
    });
    if ((await worktree.repository.tipOf(branch.target)) === target)
      return fastForward(worktree.repository, site, commit);
    if (round === MAX_ROUNDS)
      throw new Refusal('target_moved', `${branch.target} keeps moving while the checks run.`, 'Merge again later.');
  }
}

function describeConflicts(repository: Repository, target: string, conflicts: string[]): string {
  const unmarked = conflicts.filter((path) => !hasConflictMarkers(repository, path));
  return [
    `${target} has been merged into your worktree, and conflicts in: ${listPaths(conflicts)}. Edit those files to resolve the markers, and submit again. You need not commit.`,
    ...(unmarked.length > 0
      ? [
          `These have no markers, since they are binary or one side deleted them, so see in git what ${target} did: ${listPaths(unmarked)}`,
        ]
      : []),
  ].join('\n');
}

/** The checks would otherwise run against the packages of before the merge. */
async function installIfNeeded(
  context: WorkContext,
  { work: { submission, made } }: Site,
  repository: Repository,
): Promise<void> {
  const command = setupOf(context.settings, submission.project);
  const brought = command ? await listChanges(repository, made?.from ?? submission.change.tree, 'HEAD') : [];
  if (command && brought.some(({ path }) => isLockfile(path))) await runSetup(context, command, repository.folder);
}

/** The runs of the task's own checks. If one fails, or one of a task that was merged meanwhile, the task goes back. */
async function checkMerged(
  context: WorkContext,
  site: Site,
  { commit, absent }: MergedFiles,
  { onlyOwnChecks }: MergeOptions,
) {
  const { task } = site;
  const { branch, submission } = site.work;
  const own = checksOf(task).map((command) => ({ id: task.id, command, folder: submission.folder }));
  const verifications: Verifications = {};
  const passed = new Set<string>();
  for (const { id, command, folder } of [...own, ...(onlyOwnChecks ? [] : site.otherChecks)]) {
    const name = nameOfCommand(commandOf(command, folder));
    if (id !== task.id && passed.has(name)) continue;
    const { verification, hasPassed, report } = await runCheck(context, command, folder);
    if (id === task.id) verifications[command] = hasPassed ? { ...verification, commit } : verification;
    if (!hasPassed) {
      const whose = id === task.id ? 'its check' : `the check of ${id}`;
      const output = `\n${describeAbsent(absent)}${report}`;
      const detail = `${branch.target} has been merged into your worktree, and this now fails. Mend it, and submit again.${output}`;
      const hint = id === task.id ? '' : `\nIf that check is out of date, merge with --only-own-checks next time.`;
      const failure = id === task.id ? { [command]: verification } : undefined;
      throw await sendBack(context, site, `${whose} fails on the merged files`, detail, output + hint, failure);
    }
    passed.add(name);
  }
  return verifications;
}

const describeAbsent = (paths: string[]) =>
  paths.length > 0
    ? `It ran without these, which are not merged since git ignores them or they look like secrets: ${listPaths(paths)}\n`
    : '';

/** `detail` is for the worker, and `evidence` for whoever merges. */
async function sendBack(
  { hub }: WorkContext,
  { task, agent, work }: Site,
  reason: string,
  detail: string,
  evidence: string,
  verifications?: Verifications,
) {
  await hub.call('returnTask', { id: task.id, agent, reason, detail, verifications });
  const message = `${task.id} went back to ${task.assignee ?? 'its worker'}, and ${work.branch.target} is untouched, since ${reason}:`;
  return new Refusal('sent_back', message, evidence);
}

/** Git itself refuses to do more than move the branch ahead, or to overwrite a file that is not committed. */
async function fastForward(repository: Repository, { task, work }: Site, commit: string): Promise<string> {
  const { branch, submission } = work;
  const { target } = branch;
  const checkout = listWorktrees(findPlace(repository.folder)).find((folder) => findPlace(folder).branch === target);
  const run = checkout
    ? await mergeInto(repository.at(checkout), target, ['--ff-only', commit])
    : await repository.attempt([
        'fetch',
        '--quiet',
        '--no-tags',
        '--no-recurse-submodules',
        '--no-write-fetch-head',
        '.',
        `${commit}:refs/heads/${target}`,
      ]);
  if (await repository.isAncestor(commit, `refs/heads/${target}`)) return commit;
  await assertNoOperationIn(repository.at(checkout ?? submission.project));
  const message = `The checks of ${task.id} passed, but ${target} is untouched, since git would not move it${checkout ? ` in ${checkout}` : ''}:`;
  throw new Refusal('target_busy', message, `\n${errorOutputOf(run)}\nOnce that is out of the way, merge again.`);
}
