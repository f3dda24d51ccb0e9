import { abbreviate, count, oneLine } from '../../base/text';
import type { Sql } from '../../storage/sql';
import { estimateTokens } from '../../usage/tokens';
import { countMail } from '../messages/messages';
import { OPEN, progressOf, type Task } from './task';
import { latestTaskRows } from './taskSearch';
import { taskInRow } from './taskStore';

/** What an agent has in hand, for when its conversation has lost that. */
export interface Workload {
  name: string;
  /** A line for each of the latest. */
  tasks: string[];
  taskCount: number;
  hasTaskInProgress?: boolean;
  unread: number;
}

const MAX_TASKS = 6;
/** The estimate is rough, and the promise is under 300. */
const MAX_TOKENS = 200;

/** The latest of the active tasks that it holds or created, and how many there are. Those that it only waits for come last. */
function activeTasksOf(sql: Sql, name: string): { tasks: Task[]; total: number } {
  const [held, created] = [{ assignees: [name] }, { creators: [name] }];
  const runs = [OPEN, ['review'] as const].flatMap((statuses) =>
    [held, created].map((party) => latestTaskRows(sql, { statuses, ...party }, MAX_TASKS)),
  );
  const countedTwice = latestTaskRows(sql, { statuses: [...OPEN, 'review'], ...held, ...created }, 1).total;
  const isOwnTurn = ({ status, assignee }: Task) => (status === 'review' ? assignee !== name : assignee === name);
  const tasks = [...new Set(runs.flatMap(({ rows }) => rows))]
    .sort((a, b) => b - a)
    .flatMap((row) => taskInRow(sql, row) ?? [])
    .sort((a, b) => Number(isOwnTurn(b)) - Number(isOwnTurn(a)) || b.updatedAt.localeCompare(a.updatedAt));
  return { tasks: tasks.slice(0, MAX_TASKS), total: runs.reduce((sum, { total }) => sum + total, 0) - countedTwice };
}

function describeTask(task: Task, name: string): string {
  const othersRole = task.status === 'review' ? 'for you to review' : `with ${task.assignee ?? 'nobody'}`;
  const facts = [task.assignee === name ? 'yours' : othersRole, task.status, progressOf(task)];
  return `${task.id} ${JSON.stringify(abbreviate(oneLine(task.title), 60))}: ${facts.filter(Boolean).join(', ')}`;
}

export function workloadOf(sql: Sql, name: string): Workload {
  const active = activeTasksOf(sql, name);
  const tasks = active.tasks.map((task) => describeTask(task, name));
  const hasTaskInProgress = Boolean(
    sql.get(`SELECT 1 FROM tasks WHERE assignee = ? AND status = 'in_progress' LIMIT 1`, name),
  );
  return { name, tasks, hasTaskInProgress, taskCount: active.total, unread: countMail(sql, name, 'unread') };
}

/** Adds what the same agent has in hand in a room. */
export const addWorkload = (own: Workload, inRoom: Workload): Workload => ({
  name: `${own.name} and ${inRoom.name}`,
  tasks: [...own.tasks, ...inRoom.tasks],
  taskCount: own.taskCount + inRoom.taskCount,
  unread: own.unread + inRoom.unread,
});

/** Undefined for an agent that has nothing in hand. */
export function renderBrief({ name, tasks, taskCount, unread }: Workload, claims: string[]): string | undefined {
  if (taskCount + unread + claims.length === 0) return undefined;
  const text = [
    `Agent Oracle: you are ${name}.`,
    ...tasks,
    taskCount > tasks.length && `${count(taskCount - tasks.length, 'more task')}; see oracle_task_list.`,
    claims.length > 0 && `You have claimed ${abbreviate(claims.join(', '), 100)}.`,
    unread > 0 && `${count(unread, 'unread message')}; see oracle_msg_inbox.`,
  ]
    .filter(Boolean)
    .join('\n');
  const fits = Math.max(estimateTokens(text), Buffer.byteLength(text) / 3) <= MAX_TOKENS;
  return fits || tasks.length === 0
    ? text
    : renderBrief({ name, tasks: tasks.slice(0, -1), taskCount, unread }, claims);
}
