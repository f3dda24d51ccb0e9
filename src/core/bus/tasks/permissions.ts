import { action } from '../../base/actions';
import { Refusal } from '../../base/errors';
import type { Sql } from '../../storage/sql';
import { isKnownName } from '../agents/agents';
import { HUMAN } from '../names';
import type { Permissions } from '../rules';
import { isUnaccepted } from './pullRequest';
import { isOpen, isTaking, OPEN, STATUSES, type Status, type Task } from './task';
import { findWorkflow, itemOf, requireTask, selectTasks, unmetDependencies } from './taskStore';
import { requireProposal } from './voteRules';

/** Who may take a step on a task, and from which states. */
export interface TaskAction {
  verb: string;
  by: ('assignee' | 'creator')[];
  from: readonly Status[];
}

const SET_STATUS: TaskAction = { verb: 'change the state of', by: ['assignee', 'creator'], from: OPEN };
const TICK: TaskAction = { verb: 'tick', by: ['assignee'], from: OPEN };
const UNTICK: TaskAction = { verb: 'untick', by: ['assignee'], from: [...OPEN, 'review'] };
const SUBMIT: TaskAction = { verb: 'submit', by: ['assignee'], from: OPEN };
const CLOSE: TaskAction = { verb: 'close', by: ['creator'], from: ['review'] };
export const REASSIGN: TaskAction = { verb: 'reassign, reopen or cancel', by: ['creator'], from: STATUSES };
const SET_DEPENDENCIES: TaskAction = { verb: 'change the dependencies of', by: ['creator'], from: OPEN };
const EDIT: TaskAction = { verb: 'edit', by: ['creator'], from: STATUSES };
const ADD_ITEMS: TaskAction = { verb: 'add items to', by: ['assignee', 'creator'], from: OPEN };
const REMOVE_ITEMS: TaskAction = { verb: 'remove or change an item of', by: ['creator'], from: OPEN };
export const START: TaskAction = { verb: 'start', by: ['creator'], from: OPEN };
export const MERGE: TaskAction = { verb: 'merge', by: ['creator'], from: ['done'] };

/**
 * The permissions of record version 1. Every member of a room judges old records by these, so they never change: to tighten
 * one, add a version in recordVersions.ts. Anyone may add a note, or take a task that is unassigned and ready.
 */
export const taskPermissions: Permissions = {
  updateTask(sql, { id, agent, status, assignee, dependsOn }) {
    const task = requireTask(sql, id);
    if (status === 'review' || status === 'done') {
      const next = 'Its assignee submits it, and then its creator closes it.';
      throw new Refusal('wrong_state', `A task is not set to ${status}.`, next);
    }
    if (dependsOn) assertMay(task, agent, SET_DEPENDENCIES);
    const isAtWork = status === 'in_progress' || status === 'blocked';
    if (assignee !== undefined) {
      assertMay(task, agent, REASSIGN);
      const message = `A task that is reassigned becomes pending, not ${status ?? ''}.`;
      if (isAtWork) throw new Refusal('invalid_argument', message, 'To take a task, leave out assignee.');
    } else if (status && isTaking(task, status)) {
      const unmet = unmetDependencies(sql, { ...task, dependsOn: dependsOn ?? task.dependsOn });
      if (unmet.length > 0)
        throw new Refusal('not_ready', `${id} waits for ${unmet.join(', ')}.`, 'Pick a task that is ready.');
    } else if (status) assertMay(task, agent, isOpen(task) || isAtWork ? SET_STATUS : REASSIGN);
  },

  tickTask(sql, { id, agent, index, done, verification }) {
    const task = requireTask(sql, id);
    assertMay(task, agent, done ? TICK : UNTICK);
    const { command } = itemOf(task, index);
    if (done && command !== undefined && !verification)
      throw new Refusal('unverified', `Item ${index} is ticked only by running: ${command}`);
  },

  submitTask: (sql, { id, agent }) => assertMaySubmit(sql, requireTask(sql, id), agent),

  closeTask: (sql, { id, agent }) => assertMay(requireTask(sql, id), agent, CLOSE),

  vote(sql, { proposalId, agentId }) {
    const { createdBy, assignee, workflowId } = requireProposal(sql, proposalId).task;
    const involved = [createdBy, assignee, ...Object.values(findWorkflow(sql, workflowId)?.assignedRoles ?? {})];
    if (involved.includes(agentId) || isKnownName(sql, agentId)) return;
    throw new Refusal('unknown_agent', `Nobody is called "${agentId}", and only known agents vote.`, 'Register first.');
  },
};

export function assertAccepted(task: Task): void {
  if (!isUnaccepted(task)) return;
  const message = `${task.id} is a stranger's issue, and the user has not accepted its text.`;
  throw new Refusal('not_accepted', message, action('acceptIssue', task.id));
}

export function assertMaySubmit(sql: Sql, task: Task, agent: string): void {
  const { id } = task;
  assertMay(task, agent, SUBMIT);
  const unticked = task.checklist.flatMap(({ text, done }, at) => (done ? [] : [`${at} ${JSON.stringify(text)}`]));
  if (unticked.length > 0)
    throw new Refusal('unticked', `${id} has unticked items: ${unticked.join(', ')}.`, 'Finish and tick them first.');
  const children = selectTasks(sql, 'parent = ?', id).flatMap((child) => (isOpen(child) ? [child.id] : []));
  if (children.length > 0)
    throw new Refusal('open_children', `${id} has open subtasks: ${children.join(', ')}.`, 'They come first.');
}

/** The fields of an update that anyone may give, or that have a rule of their own. Any other, a new one too, is the creator's. */
const NOT_EDITS = ['note', 'folder', 'notices', 'status', 'assignee', 'dependsOn'];

/** Those that record version 2 adds. */
export const editPermissions: Permissions = {
  updateTask(sql, { id, agent, checklist, ...fields }) {
    const task = requireTask(sql, id);
    if (Object.entries<unknown>(fields).some(([field, value]) => value !== undefined && !NOT_EDITS.includes(field)))
      assertMay(task, agent, EDIT);
    if (!checklist) return;
    const keepsAll = task.checklist.every((item) =>
      checklist.some(({ text, command }) => text === item.text && command === item.command),
    );
    assertMay(task, agent, keepsAll ? ADD_ITEMS : REMOVE_ITEMS);
  },
};

const STATE_WORDS: Record<Status, string> = {
  pending: 'has not been started',
  in_progress: 'is still in progress',
  blocked: 'is blocked',
  review: 'is waiting for review',
  done: 'is done',
  cancelled: 'is cancelled',
};

const WHAT_COMES_FIRST: Partial<Record<Status, string>> = {
  review: 'Its creator closes it, or its assignee unticks an item.',
  done: 'Its creator can reopen it, by setting it to pending.',
  cancelled: 'Its creator can reopen it, by setting it to pending.',
};

/** The person may act for either party, so that an agent that has vanished never strands a task. */
export function assertMay(task: Task, agent: string, { verb, by, from }: TaskAction): void {
  const names = { assignee: task.assignee, creator: task.createdBy };
  if (agent !== HUMAN && !by.some((party) => names[party] === agent)) {
    const parties = by.map((party) => `its ${party} (${names[party] ?? 'nobody yet'})`).join(' or ');
    const next =
      by.includes('assignee') && !task.assignee
        ? 'Take it first, by setting it to in_progress.'
        : 'Add a note, or message them.';
    throw new Refusal('not_permitted', `Only ${parties} may ${verb} ${task.id}, and you are ${agent}.`, next);
  }
  if (!from.includes(task.status)) {
    const next = WHAT_COMES_FIRST[task.status] ?? 'Its assignee must submit it first.';
    throw new Refusal('wrong_state', `${task.id} ${STATE_WORDS[task.status]}, so you cannot ${verb} it.`, next);
  }
}
