import type { Transaction } from '../../storage/recordStore';
import { messageRules } from '../messages/messageRules';
import type { Job, JobPatch } from './job';
import { recordStep, timeOf } from './steps';
import type { Status } from './task';
import { requireTask, storeTask } from './taskStore';
import { patched, patchWork, workOf } from './work';

interface JobChange {
  id: string;
  agent: string;
  patch: JobPatch;
  /** For the task's history. No notice is sent: what needs the person is worked out from the present. */
  step?: string;
  status?: Status;
  note?: string;
  read?: string[];
  stackedOn?: Record<string, string>;
}

export const jobRules = {
  acceptIssue(tx: Transaction, { id, agent }: { id: string; agent: string }): void {
    const task = requireTask(tx.sql, id);
    task.issue &&= { ...task.issue, isAccepted: true };
    recordStep(tx, task, agent, 'accepted its text');
  },

  keepJob(tx: Transaction, { id, agent, patch, step, status, note, read, stackedOn }: JobChange): void {
    const task = requireTask(tx.sql, id);
    patchWork(tx.sql, task, { job: patched(workOf(tx.sql, task).job ?? {}, patch) as Job, stackedOn });
    if (read && task.assignee) messageRules.ack(tx, { agent: task.assignee, ids: read });
    if (status) Object.assign(task, { status, awaitsMerge: undefined });
    if (note) task.notes.push({ ts: timeOf(tx), agent, text: note });
    if (step) recordStep(tx, task, agent, step);
    else storeTask(tx.sql, task);
  },
};
