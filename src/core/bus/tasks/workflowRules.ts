import type { Transaction } from '../../storage/recordStore';
import { addMessage } from '../messages/messageRules';
import { findMessage } from '../messages/messages';
import { POSTMASTER } from '../names';
import { freshId, recordStep, timeOf } from './steps';
import type { Task, Workflow } from './task';
import { createTask } from './taskRules';
import { allWorkflows, findTask, requireTask, selectTasks, storeTask, storeWorkflow } from './taskStore';
import { tickConsensus } from './voteRules';

/** So that a tie passes. */
export const WORKFLOW_VOTE = { requiredQuorum: 2, approvalThresholdRatio: 0.5 };

const emptyReport = () => ({
  workflowsScanned: 0,
  workflowsRepaired: 0,
  tasksCreated: 0,
  proposalsReconciled: 0,
  messagesDelivered: 0,
  errors: [] as { workflowId: string; error: string }[],
});

export type RecoveryReport = ReturnType<typeof emptyReport>;

function createWorkflowTask(tx: Transaction, workflow: Workflow, createdBy: string, assignee: string): string {
  const { id: workflowId, title, project } = workflow;
  const checklist = [{ text: 'Reach consensus on the approach' }, { text: 'Verify the result' }];
  return createTask(tx, { title, createdBy, assignee, checklist, dependsOn: [], workflowId, project });
}

export const workflowRules = {
  createWorkflow(
    tx: Transaction,
    draft: { title: string; project?: string; assignedRoles: Required<Workflow['assignedRoles']> },
  ): string {
    const workflow: Workflow = {
      id: freshId(tx, 'w', 'workflows'),
      ...draft,
      status: 'active',
      taskIds: [],
      proposals: [],
      createdAt: timeOf(tx),
    };
    const primaryTaskId = createWorkflowTask(tx, workflow, draft.assignedRoles.architect, draft.assignedRoles.coder);
    storeWorkflow(tx.sql, { ...workflow, primaryTaskId, taskIds: [primaryTaskId] });
    return workflow.id;
  },

  /** Our own records are whole, so what there is to mend was imported from the old product in that state. */
  recover(tx: Transaction): RecoveryReport {
    const report = emptyReport();
    for (const workflow of allWorkflows(tx.sql)) {
      const before = JSON.stringify(workflow);
      const isTaskMended = repair(tx, workflow, report);
      report.workflowsScanned++;
      if (workflow.lastError) report.errors.push({ workflowId: workflow.id, error: workflow.lastError });
      else if (isTaskMended || JSON.stringify(workflow) !== before) report.workflowsRepaired++;
      storeWorkflow(tx.sql, workflow);
    }
    for (const task of selectTasks(tx.sql, `document LIKE '%"coordinationEvents":[{%'`)) sendUnsent(tx, task, report);
    return report;
  },
};

/** True if its task had to be changed. */
function repair(tx: Transaction, workflow: Workflow, report: RecoveryReport): boolean {
  const { sql } = tx;
  const { architect, coder } = workflow.assignedRoles;
  let task =
    [workflow.primaryTaskId, ...workflow.taskIds].map((id) => findTask(sql, id)).find(Boolean) ??
    selectTasks(sql, `document ->> 'workflowId' = ?`, workflow.id)[0];
  if (!task && architect && coder) {
    task = requireTask(sql, createWorkflowTask(tx, workflow, architect, coder));
    report.tasksCreated++;
    report.messagesDelivered += task.messageIds.length;
  }
  if (!task) {
    Object.assign(workflow, {
      status: 'blocked',
      lastError: 'Its task is missing, and it names no architect and coder to make one for.',
    });
    return false;
  }

  const before = JSON.stringify(task);
  task.workflowId = workflow.id;
  for (const theirs of workflow.proposals.splice(0)) {
    const ours = task.proposals.find(({ id }) => id === theirs.id);
    const isFurther =
      !ours || (ours.status === 'pending' && (theirs.status !== 'pending' || theirs.votes.length > ours.votes.length));
    if (!isFurther) continue;
    task.proposals = [...task.proposals.filter((proposal) => proposal !== ours), { ...theirs, taskId: task.id }];
    report.proposalsReconciled++;
  }
  const wasEverTicked = task.history.some(({ step: what }) => what.includes('ticked item 0'));
  const isTicked = !wasEverTicked && task.proposals.some(({ status }) => status === 'approved') && tickConsensus(task);
  const isMended = JSON.stringify(task) !== before;
  if (isMended)
    recordStep(tx, task, POSTMASTER, `relinked it to ${workflow.id}${isTicked ? ' and ticked item 0' : ''}`);
  const taskIds = [...new Set([...workflow.taskIds.filter((id) => findTask(sql, id)), task.id])];
  Object.assign(workflow, {
    primaryTaskId: task.id,
    taskIds,
    lastError: undefined,
    status: workflow.status === 'completed' ? 'completed' : 'active',
  });
  return isMended;
}

function sendUnsent(tx: Transaction, task: Task, report: RecoveryReport): void {
  const unsent = task.coordinationEvents?.filter(({ status }) => status !== 'sent') ?? [];
  for (const event of unsent) {
    const { id, from, to, subject, body, messageId } = event;
    // The old product could stop between sending a notice and noting that it had.
    const sent =
      (messageId ? findMessage(tx.sql, messageId) : undefined) ??
      tx.sql.get<{ id: string }>(
        `SELECT id FROM messages WHERE sender = ? AND content ->> 'coordinationEventId' = ?`,
        from,
        id,
      );
    event.messageId = (
      sent ?? addMessage(tx, { from, to, subject, body, taskId: task.id, workflowId: task.workflowId })
    ).id;
    event.status = 'sent';
    task.messageIds = [...new Set([...task.messageIds, event.messageId])];
    if (!sent) report.messagesDelivered++;
  }
  if (unsent.length > 0) storeTask(tx.sql, task);
}
