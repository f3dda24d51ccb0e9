import { Refusal } from '../../base/errors';
import { count } from '../../base/text';
import type { Transaction } from '../../storage/recordStore';
import type { Sql } from '../../storage/sql';
import { formatUsd } from '../../usage/prices';
import { currentName } from '../agents/agents';
import {
  applyVerifications,
  attributed,
  freshId,
  notify,
  notifyFormerAssignee,
  recordStep,
  timeOf,
  type TaskNews,
} from './steps';
import {
  describeComment,
  isOpen,
  isTaking,
  type ChecklistItem,
  type ItemDraft,
  type ReviewComment,
  type Status,
  type Task,
  type Verification,
  type Verifications,
} from './task';
import { dependantsOf, findTask, itemOf, requireTask, selectTasks, storeTask, unmetDependencies } from './taskStore';
import { patchWork, workOf } from './work';

export interface TaskDraft extends Pick<
  Task,
  | 'title'
  | 'description'
  | 'createdBy'
  | 'assignee'
  | 'parentId'
  | 'workflowId'
  | 'project'
  | 'budgetUsd'
  | 'minutes'
  | 'issue'
> {
  checklist: ItemDraft[];
  dependsOn: string[];
}

interface Actor {
  id: string;
  agent: string;
  /** Where the caller works. It is kept if the caller is the assignee. */
  folder?: string;
}

export interface TaskUpdate extends Actor {
  title?: string;
  /** An empty one removes it. */
  description?: string;
  /** 0 removes it. */
  budgetUsd?: number;
  minutes?: number;
  note?: string;
  status?: Status;
  /** An empty one leaves the task for anyone to take. */
  assignee?: string;
  dependsOn?: string[];
  /** Replaces the checklist. An item that stays keeps its tick. */
  checklist?: ItemDraft[];
  /** These two are its consequences: see consequences.ts. */
  notices?: Notice[];
  unticked?: number[];
}

export interface Notice extends TaskNews {
  /** The task that it is about. */
  id: string;
  to: string;
}

interface Submitted extends Actor, Pick<Task, 'changedFiles' | 'branch' | 'commit'> {
  summary: string;
  /** What we found, for the reviewer. */
  findings?: string;
}

interface Review extends Actor, Pick<Task, 'awaitsMerge'> {
  approved: boolean;
  byChecks?: boolean;
  note?: string;
  comments?: ReviewComment[];
  /** Of the checks that were run again for it. */
  verifications?: Verifications;
}

export function createTask(tx: Transaction, draft: TaskDraft): string {
  const { sql } = tx;
  if (draft.parentId !== undefined) requireTask(sql, draft.parentId, 'parentId');
  const now = timeOf(tx);
  const task: Task = {
    id: freshId(tx, 't', 'tasks'),
    ...draft,
    assignee: draft.assignee && currentName(sql, draft.assignee),
    status: 'pending',
    checklist: draft.checklist.map((item) => ({ ...item, done: false })),
    notes: [],
    history: [],
    proposals: [],
    messageIds: [],
    createdAt: now,
    updatedAt: now,
  };
  storeTask(sql, task);
  setDependencies(sql, task, draft.dependsOn);
  announceAssignment(tx, task, task.createdBy);
  recordStep(tx, task, task.createdBy, `created it${task.assignee ? ` for ${task.assignee}` : ''}`);
  return task.id;
}

export const taskRules = {
  createTask,

  updateTask(tx: Transaction, change: TaskUpdate): void {
    const { agent, note, status, assignee, dependsOn } = change;
    const task = requireTask(tx.sql, change.id);
    edit(tx, task, change);
    if (change.budgetUsd !== undefined) setBudget(tx, task, agent, change.budgetUsd);
    task.minutes = change.minutes ?? task.minutes;
    if (dependsOn) changeDependencies(tx, task, agent, dependsOn);
    if (assignee !== undefined) reassign(tx, task, agent, assignee, status);
    else if (status) setStatus(tx, task, agent, status, note);
    if (note) addNote(tx, task, agent, note);
    for (const index of change.unticked ?? [])
      Object.assign(itemOf(task, index), { done: false, verification: undefined });
    if (change.checklist) replaceChecklist(tx, task, agent, change.checklist);
    if (task.status !== 'done') task.awaitsMerge = undefined;
    if (isOpen(task) && task.merge) {
      task.merge = undefined;
      if (workOf(tx.sql, task).isRemoved) patchWork(tx.sql, task, { branch: null, isRemoved: null, stackedOn: null });
    }
    noteFolder(task, change);
    storeTask(tx.sql, task);
    for (const { id, to, ...news } of change.notices ?? []) {
      const about = requireTask(tx.sql, id);
      notify(tx, about, agent, to, news);
      storeTask(tx.sql, about);
    }
  },

  /** A check that failed is recorded too, and leaves its item unticked. */
  tickTask(tx: Transaction, change: Actor & { index: number; done: boolean; verification?: Verification }): void {
    const { agent, index, verification } = change;
    const task = requireTask(tx.sql, change.id);
    const item = itemOf(task, index);
    const isRun = change.done && item.command !== undefined;
    item.done = change.done && (!isRun || verification?.exitCode === 0);
    item.verification = isRun && verification ? { ...verification, ts: timeOf(tx) } : undefined;
    if (task.status === 'review') task.status = 'in_progress';
    noteFolder(task, change);
    if (isRun) recordStep(tx, task, agent, `ran the check of item ${index}: exit ${verification?.exitCode ?? ''}`);
    else recordStep(tx, task, agent, `${item.done ? 'ticked' : 'unticked'} item ${index}`);
  },

  submitTask(tx: Transaction, change: Submitted): void {
    const { agent, summary, changedFiles, branch, commit, findings } = change;
    const task = requireTask(tx.sql, change.id);
    Object.assign(task, { status: 'review', summary, changedFiles, branch, commit });
    noteFolder(task, change);
    task.notes.push({ ts: timeOf(tx), agent, text: summary });
    const verified = task.checklist.filter(({ command }) => command).length;
    const checks = `${verified} of ${count(task.checklist.length, 'item')} verified by a command.`;
    const detail = [summary, checks, findings].filter(Boolean).join('\n');
    notify(tx, task, agent, task.createdBy, { code: 'submitted', event: 'is ready for review', detail });
    recordStep(tx, task, agent, 'submitted');
  },

  closeTask(tx: Transaction, review: Review): void {
    const { id, agent, approved, byChecks, note, comments, awaitsMerge, verifications } = review;
    const task = requireTask(tx.sql, id);
    Object.assign(task, { status: approved ? 'done' : 'in_progress', awaitsMerge });
    task.byChecks = approved && byChecks ? agent : undefined;
    applyVerifications(tx, task, verifications);
    if (note || comments) task.notes.push({ ts: timeOf(tx), agent, text: note ?? '', comments });
    const detail = [note, ...(comments ?? []).map(describeComment)].filter(Boolean).join('\n');
    const code = approved ? 'approved' : 'rejected';
    notify(tx, task, agent, task.assignee, { code, event: `was ${code}`, detail, isQuiet: approved });
    recordStep(tx, task, agent, code);
    if (approved) for (const dependant of dependantsOf(tx.sql, id)) announceIfReady(tx, dependant, agent);
  },
};

/** An agent's tasks follow it from the name that it joined under to the one that it chose. */
export function renameInTasks(sql: Sql, from: string, to: string): void {
  for (const task of selectTasks(sql, 'assignee = ?1 OR created_by = ?1', from)) {
    if (task.assignee === from) task.assignee = to;
    if (task.createdBy === from) task.createdBy = to;
    storeTask(sql, task);
  }
}

function edit(tx: Transaction, task: Task, { agent, assignee, ...given }: TaskUpdate): void {
  const changed = (['title', 'description'] as const).filter(
    (field) => given[field] !== undefined && given[field] !== (task[field] ?? ''),
  );
  if (changed.length === 0) return;
  for (const field of changed) Object.assign(task, { [field]: given[field] || undefined });
  const what = changed.join(' and ');
  // A reassignment has a notice of its own.
  if (isOpen(task) && assignee === undefined)
    notify(tx, task, agent, task.assignee, { code: 'edited', event: `has a new ${what}` });
  recordStep(tx, task, agent, `changed the ${what}`);
}

function replaceChecklist(tx: Transaction, task: Task, agent: string, drafts: ItemDraft[]): void {
  const before = [...task.checklist];
  const checklist = drafts.map(({ text, command }): ChecklistItem => {
    const index = before.findIndex((item) => item.text === text && item.command === command);
    return (index < 0 ? undefined : before.splice(index, 1)[0]) ?? { text, command, done: false };
  });
  if (JSON.stringify(checklist) === JSON.stringify(task.checklist)) return;
  task.checklist = checklist;
  notify(tx, task, agent, task.assignee, { code: 'edited', event: 'has a new checklist' });
  recordStep(tx, task, agent, 'changed the checklist');
}

function setBudget(tx: Transaction, task: Task, agent: string, usd: number): void {
  if (usd === (task.budgetUsd ?? 0)) return;
  task.budgetUsd = usd || undefined;
  recordStep(tx, task, agent, usd ? `set its budget to ${formatUsd(usd)}` : 'removed its budget');
}

function setStatus(tx: Transaction, task: Task, agent: string, status: Status, note?: string): void {
  if (isTaking(task, status)) {
    Object.assign(task, { assignee: agent, status });
    return recordStep(tx, task, agent, 'took it');
  }
  const [wasOpen, isGivenUp] = [isOpen(task), agent === task.assignee];
  if (task.status === status) return;
  task.status = status;
  const news = (code: string) => ({ code, event: `was ${code}`, detail: note });
  if (status === 'cancelled')
    notify(tx, task, agent, isGivenUp ? task.createdBy : task.assignee, { ...news(status), isQuiet: !isGivenUp });
  else if (!wasOpen) notify(tx, task, agent, task.assignee, news('reopened'));
  recordStep(tx, task, agent, `set it to ${status}`);
}

function reassign(tx: Transaction, task: Task, agent: string, given: string, status: Status = 'pending'): void {
  const before = task.assignee;
  const assignee = given ? currentName(tx.sql, given) : undefined;
  Object.assign(task, { assignee, status, folder: undefined });
  if (before !== assignee) notifyFormerAssignee(tx, task, agent, before);
  if (status === 'pending') announceAssignment(tx, task, agent);
  recordStep(tx, task, agent, `assigned it to ${assignee ?? 'nobody'}`);
}

function announceAssignment(tx: Transaction, task: Task, agent: string): void {
  const unmet = unmetDependencies(tx.sql, task);
  const details = [
    task.description && attributed(task.description, task, agent),
    unmet.length > 0 && `It waits for ${unmet.join(', ')}.`,
  ];
  const [event, detail] = [`is assigned to ${task.assignee ?? ''}`, details.filter(Boolean).join('\n')];
  notify(tx, task, agent, task.assignee, { code: 'assigned', event, detail, isQuiet: unmet.length > 0 });
}

export function announceIfReady(tx: Transaction, task: Task, agent: string): void {
  if (!isOpen(task) || unmetDependencies(tx.sql, task).length > 0) return;
  notify(tx, task, agent, task.assignee, { code: 'ready', event: 'is ready to start' });
  storeTask(tx.sql, task);
}

function changeDependencies(tx: Transaction, task: Task, agent: string, dependsOn: string[]): void {
  const wasWaiting = unmetDependencies(tx.sql, task).length > 0;
  setDependencies(tx.sql, task, dependsOn);
  // The work of a former dependency is its own from now on, and so shows in its diff.
  const stacked = Object.entries(workOf(tx.sql, task).stackedOn ?? {});
  const stackedOn = Object.fromEntries(stacked.filter(([id]) => task.dependsOn.includes(id)));
  if (stacked.length > 0) patchWork(tx.sql, task, { stackedOn });
  recordStep(tx, task, agent, `made it depend on ${task.dependsOn.join(', ') || 'nothing'}`);
  if (wasWaiting) announceIfReady(tx, task, agent);
}

/** A parent waits for its children, so those count towards a cycle too. */
function setDependencies(sql: Sql, task: Task, ids: string[]): void {
  task.dependsOn = [...new Set(ids)];
  const awaited = new Map(task.dependsOn.map((id) => [requireTask(sql, id, 'dependsOn').id, [task.id, id]]));
  for (const [id, path] of awaited) {
    if (id === task.id) throw new Refusal('cycle', `That makes a cycle: ${path.join(' waits for ')}.`);
    const next = [
      ...(findTask(sql, id)?.dependsOn ?? []),
      ...selectTasks(sql, 'parent = ?', id).map((child) => child.id),
    ];
    for (const other of next) if (!awaited.has(other)) awaited.set(other, [...path, other]);
  }
}

function addNote(tx: Transaction, task: Task, agent: string, text: string): void {
  task.notes.push({ ts: timeOf(tx), agent, text });
  recordStep(tx, task, agent, 'added a note');
}

function noteFolder(task: Task, { agent, folder }: Actor): void {
  if (agent === task.assignee && folder) task.folder = folder;
}
