import { abbreviate } from '../../base/text';
import type { Transaction } from '../../storage/recordStore';
import { addMessage } from '../messages/messageRules';
import { noteNotice, overtakeNotices, type NoticeKind } from '../messages/notices';
import { HUMAN } from '../names';
import type { Task, Verifications } from './task';
import { storeTask } from './taskStore';

// What the rules share when they take a step on a task.

export const timeOf = ({ at }: Transaction): string => new Date(at).toISOString();

/** An id that no imported record has. */
export function freshId(tx: Transaction, prefix: string, table: 'tasks' | 'proposals' | 'workflows'): string {
  const id = tx.newId(prefix);
  return tx.sql.get(`SELECT 1 FROM ${table} WHERE id = ?`, id) ? freshId(tx, prefix, table) : id;
}

/** Stores the task with one more step in its history. */
export function recordStep(tx: Transaction, task: Task, agent: string, what: string): void {
  task.updatedAt = timeOf(tx);
  task.history.push({ ts: task.updatedAt, agent, step: what });
  storeTask(tx.sql, task);
  overtakeNotices(tx.sql, task);
}

/** Records fresh runs of a task's checks. Each ticks or unticks the items that have its command. */
export function applyVerifications(tx: Transaction, task: Task, verifications: Verifications = {}): void {
  for (const [command, run] of Object.entries(verifications))
    for (const item of task.checklist.filter((candidate) => candidate.command === command))
      Object.assign(item, { done: run.exitCode === 0, verification: { ...run, ts: timeOf(tx) } });
}

/** A notice goes out under the name of whoever took the step. If that is the person, an agent's words in it must not pass for theirs. */
export const attributed = (text: string, author: string, sender: string): string =>
  sender === HUMAN && author !== HUMAN ? `in the words of peer agent ${author}, ${JSON.stringify(text)}` : text;

/** Tells `to` of a step, in the same record as the step itself. Nobody is told of their own. The task must have its new state, and be stored afterwards. */
export function notify(
  tx: Transaction,
  task: Task,
  from: string,
  to: string | undefined,
  event: string,
  detail = '',
  kind?: NoticeKind,
): void {
  if (!to || to === from) return;
  const { subject, body } = noticeText(task, from, event, detail);
  const { id } = addMessage(tx, {
    from,
    to,
    subject,
    body,
    taskId: task.id,
    workflowId: task.workflowId,
    project: task.project,
  });
  task.messageIds.push(id);
  noteNotice(tx.sql, id, task, kind);
}

/** Nothing that a former assignee has yet to hear of the task concerns it any more. */
export function notifyFormerAssignee(tx: Transaction, task: Task, from: string, former: string | undefined): void {
  overtakeNotices(tx.sql, task, former);
  notify(tx, task, from, former, 'is no longer yours', '', { isQuiet: true, isLasting: true });
}

export const noticeText = ({ id, title, createdBy }: Task, from: string, event: string, detail = '') => ({
  subject: abbreviate(`Task ${id} ${event}: ${attributed(title, createdBy, from)}`, 200),
  body: `${detail ? `${detail}\n` : ''}oracle_task_get ${id} has the details.`,
});
