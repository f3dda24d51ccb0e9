import { abbreviate } from '../../base/text';
import type { Transaction } from '../../storage/recordStore';
import { addMessage } from '../messages/messageRules';
import type { MessageContent } from '../messages/messages';
import { noteNotice, overtakeNotices, type NoticeKind } from '../messages/notices';
import { HUMAN } from '../names';
import { describeAuthor } from './pullRequest';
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
export function attributed(
  text: string,
  { createdBy, issue }: Pick<Task, 'createdBy' | 'issue'>,
  sender: string,
): string {
  const author = issue ? describeAuthor(issue) : sender === HUMAN && createdBy !== HUMAN && `peer agent ${createdBy}`;
  return author ? `in the words of ${author}, ${JSON.stringify(text)}` : text;
}

export interface TaskNews extends NoticeKind, Pick<MessageContent, 'evidence'> {
  code: string;
  /** What follows the task's id in the subject. */
  event: string;
  detail?: string;
}

/** Tells `to` of a step, in the same record as the step itself. Nobody is told of their own. The task must have its new state, and be stored afterwards. */
export function notify(tx: Transaction, task: Task, from: string, to: string | undefined, news: TaskNews): void {
  if (!to || to === from) return;
  const { code, event, detail: body = '', evidence } = news;
  const { id: taskId, title, workflowId, project } = task;
  const subject = abbreviate(`Task ${taskId} ${event}: ${attributed(title, task, from)}`, 200);
  const words = tx.isBeforeCodes
    ? { body: `${body && `${body}\n`}oracle_task_get ${taskId} has the details.` }
    : { body, code, evidence };
  const { id } = addMessage(tx, { from, to, subject, ...words, taskId, workflowId, project });
  task.messageIds.push(id);
  noteNotice(tx.sql, id, task, news);
}

/** Nothing that a former assignee has yet to hear of the task concerns it any more. */
export function notifyFormerAssignee(tx: Transaction, task: Task, from: string, former: string | undefined): void {
  overtakeNotices(tx.sql, task, former);
  notify(tx, task, from, former, { code: 'reassigned', event: 'is no longer yours', isQuiet: true, isLasting: true });
}
