import { abbreviate, count, oneLine } from '../../base/text';
import type { Sql } from '../../storage/sql';
import { estimateTokens } from '../../usage/tokens';
import { countMail } from '../messages/messages';
import { progressOf } from './task';
import { ACTIVE, requireTask } from './taskStore';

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

export function workloadOf(sql: Sql, name: string): Workload {
  const where = `${ACTIVE} AND (assignee = ?1 OR created_by = ?1)`;
  // Those that it only waits for come last.
  const isOwnTurn = `iif(status = 'review', assignee IS NOT ?1, assignee IS ?1)`;
  const tasks = sql
    .all<{ id: string }>(
      `SELECT id FROM tasks WHERE ${where} ORDER BY ${isOwnTurn} DESC, updated_at DESC, rowid DESC LIMIT ${MAX_TASKS}`,
      name,
    )
    .map(({ id }) => requireTask(sql, id))
    .map((task) => {
      const role =
        task.assignee === name
          ? 'yours'
          : task.status === 'review'
            ? 'for you to review'
            : `with ${task.assignee ?? 'nobody'}`;
      return `${task.id} ${JSON.stringify(abbreviate(oneLine(task.title), 60))}: ${[role, task.status, progressOf(task)].filter(Boolean).join(', ')}`;
    });
  const hasTaskInProgress = Boolean(
    sql.get(`SELECT 1 FROM tasks WHERE assignee = ? AND status = 'in_progress' LIMIT 1`, name),
  );
  const taskCount = sql.number(`SELECT count(*) FROM tasks WHERE ${where}`, name);
  return { name, tasks, hasTaskInProgress, taskCount, unread: countMail(sql, name, 'unread') };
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
