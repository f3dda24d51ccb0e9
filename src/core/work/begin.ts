// Creating and updating a task, with the look at its files that the hub cannot take.

import { action } from '../base/actions';
import { parseInput } from '../base/operation';
import type { TaskReport } from '../bus/tasks/render';
import { isOpen } from '../bus/tasks/task';
import { taskOperations } from '../bus/tasks/taskOperations';
import { writeWorkingTree } from '../workspace/workingTree';
import { ownBranchOf } from './branch';
import { assertGitSees } from './change';
import { describeElsewhere, findUnrunnableChecks } from './checks';
import { repositoryAt, secretsOf, type InputOf, type WorkContext } from './context';
import { defaultChecks } from './defaultChecks';
import { keepSnapshots } from './snapshots';

export async function createTask(
  context: WorkContext,
  input: InputOf<'createTask'>,
  hasNoChecks = false,
): Promise<TaskReport> {
  const { checklist = [] } = parseInput(taskOperations.createTask.input, input);
  const checks = checklist.some(({ command }) => command) || hasNoChecks ? [] : (defaultChecks(context) ?? []);
  const items = [...checklist, ...checks.map((command) => ({ text: command, command }))];
  const result = await context.hub.call('createTask', { ...input, checklist: items });
  return lookAtFiles(context, result, { hasBegun: true, hasNewChecks: true });
}

export async function updateTask(context: WorkContext, input: InputOf<'updateTask'>): Promise<TaskReport> {
  const { hasBegun = false, ...result } = await context.hub.call('updateTask', input);
  if (input.status !== 'cancelled')
    return lookAtFiles(context, result, { hasBegun, hasNewChecks: input.checklist !== undefined });
  const { id } = result.task;
  const { made, branch } = (await context.hub.call('taskSite', { id })).work;
  const kept = `Its work is kept in the worktree ${branch?.worktree ?? ''}.`;
  return { ...result, findings: made && [kept, action('cancelTask', id)] };
}

async function lookAtFiles(
  context: WorkContext,
  report: TaskReport,
  news: { hasBegun: boolean; hasNewChecks: boolean },
): Promise<TaskReport> {
  const { task } = report;
  // The step is stored. Without a starting point, the diff is against the last commit.
  if (news.hasBegun && task.assignee && isOpen(task)) await noteBeginning(context, task.id).catch(() => undefined);
  // A room's task may be checked on another machine.
  const problems =
    news.hasNewChecks && !task.roomFolder ? findUnrunnableChecks(context, task, task.folder ?? context.folder) : [];
  const findings = news.hasBegun ? describeElsewhere(context, task) : [];
  return {
    ...report,
    findings: findings.length > 0 ? findings : undefined,
    warning: [report.warning, ...problems].filter(Boolean).join('\n') || undefined,
  };
}

/** Notes where the work begins: on a branch of its own, or from the present files of a shared checkout. */
async function noteBeginning(context: WorkContext, id: string): Promise<void> {
  const { hub } = context;
  const { task, work, folder = context.folder } = await hub.call('taskSite', { id });
  const isTaken = task.status === 'in_progress';
  if (work.made || (task.roomFolder && !isTaken)) return;
  const branch = await ownBranchOf(context, work, folder);
  if (branch) return isTaken ? hub.call('beginWork', { id, branch }) : undefined;

  const repository = repositoryAt(context, folder);
  // The work that has been done already must stay in the diff.
  if (work.baseline?.worktree === repository.folder && (work.edited ?? work.submission)) return;
  await assertGitSees(repository, folder);
  const { tree } = await writeWorkingTree(repository, secretsOf(context));
  await keepSnapshots(context, id, repository, [tree]);
  await hub.call('beginWork', { id, baseline: { worktree: repository.folder, tree } });
}
