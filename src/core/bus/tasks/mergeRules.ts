// The steps of a task that has a branch of its own. Only the local bus has these records.

import type { Transaction } from '../../storage/recordStore';
import { POSTMASTER } from '../names';
import type { Job } from './job';
import { applyVerifications, notify, notifyFormerAssignee, recordStep, timeOf } from './steps';
import { shortCommit, type Task, type Verifications } from './task';
import { announceIfReady } from './taskRules';
import { ACTIVE, dependantsOf, requireTask, selectTasks, storeTask } from './taskStore';
import { patchWork, workOf, type Branch, type Work, type WorkPatch } from './work';

interface Step {
  id: string;
  agent: string;
}

interface Start extends Step, Pick<Work, 'made'> {
  assignee: string;
  isLaunched: boolean;
  folder: string;
  branch: Branch;
  job?: Job;
}

interface Return extends Step {
  reason: string;
  detail: string;
  evidence?: string;
  verifications?: Verifications;
  /** It is what a reviewer or a CI has said, and no merge was tried. */
  isFeedback?: boolean;
  /** In place of the bus's own. */
  note?: Omit<Task['notes'][number], 'ts'>;
  /** Notes that this has been told. */
  work?: WorkPatch;
}

export const mergeRules = {
  /** With `isLaunched` the assignee gets the task as its first prompt, and so needs no mail. */
  startTask(tx: Transaction, { id, agent, assignee, isLaunched, folder, branch, made, job }: Start): void {
    const task = requireTask(tx.sql, id);
    const detail = `Work in ${folder}, on the branch ${branch.name}.`;
    const isNews = task.assignee !== assignee || task.folder !== folder;
    if (task.assignee !== assignee) notifyFormerAssignee(tx, task, agent, task.assignee);
    Object.assign(task, { assignee, status: 'in_progress', folder });
    if (isNews && !isLaunched)
      notify(tx, task, agent, assignee, {
        code: 'started',
        event: `is started for ${assignee}`,
        detail,
        isQuiet: true,
      });
    patchWork(tx.sql, task, { branch, made, startedAt: tx.at, stall: null, isRemoved: null, cancelled: null });
    // Whoever else starts an agent on it takes it over from the queue.
    if (isLaunched) patchWork(tx.sql, task, { job: job ? (workOf(tx.sql, task).job ?? job) : null });
    const step = `started ${assignee} on it`;
    // To prepare it and then launch its agent is one start.
    if ((job && !isNews) || task.history.at(-1)?.step === step) storeTask(tx.sql, task);
    else recordStep(tx, task, agent, step);
  },

  /** Sends a task back, because it cannot be merged as it is. */
  returnTask(tx: Transaction, change: Return): void {
    const { agent, reason, detail, evidence } = change;
    const task = requireTask(tx.sql, change.id);
    Object.assign(task, { status: 'in_progress', awaitsMerge: undefined });
    applyVerifications(tx, task, change.verifications);
    const { note = { agent: POSTMASTER, text: [detail, evidence].filter(Boolean).join('\n') } } = change;
    task.notes.push({ ts: timeOf(tx), ...note });
    if (change.work) patchWork(tx.sql, task, change.work);
    const news = { code: 'sent_back', event: `came back, since ${reason}`, detail, evidence };
    if (task.assignee !== agent) notify(tx, task, POSTMASTER, task.assignee, news);
    recordStep(tx, task, agent, `${change.isFeedback ? 'sent it back' : 'could not merge it'}, since ${reason}`);
  },

  /** With neither `verifications` nor the address of a `pullRequest`, it was merged without us. */
  mergeTask(
    tx: Transaction,
    change: Step & { commit: string; verifications?: Verifications; pullRequest?: string },
  ): void {
    const { agent, commit, verifications, pullRequest } = change;
    const { sql } = tx;
    const task = requireTask(sql, change.id);
    const { worktree, target = '' } = workOf(sql, task).branch ?? {};
    const merge = { commit, ts: timeOf(tx), isByHand: !verifications && !pullRequest, pullRequest };
    Object.assign(task, { status: 'done', awaitsMerge: undefined, merge });
    applyVerifications(tx, task, verifications);
    patchWork(sql, task, { checked: null, comparedWith: null, pullRequest: null });
    recordStep(
      tx,
      task,
      agent,
      `${verifications ? 'merged it' : 'found it merged'} into ${target} as ${shortCommit(commit)}`,
    );

    const hasOtherWork = selectTasks(sql, `${ACTIVE} AND assignee = ?`, task.assignee).length > 0;
    sql.run(
      'DELETE FROM claims WHERE agent = ? AND (worktree = ? OR (NOT ? AND project = ?))',
      task.assignee,
      worktree,
      hasOtherWork,
      task.project,
    );
    // The bus says it, so that whoever merged hears of their own next task too.
    for (const dependant of dependantsOf(sql, task.id)) announceIfReady(tx, dependant, POSTMASTER);
  },
};
