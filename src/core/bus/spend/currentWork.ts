import type { Sql } from '../../storage/sql';
import type { Spending } from '../../usage/spending';
import type { Bus } from '../bus';
import { pendingTasks, unmetDependencies } from '../tasks/taskStore';

/** Keeps `spending` told of the task that each agent is on. */
export function followWork(bus: Bus, spending: Spending): void {
  const note = (names: Iterable<string>) => {
    for (const name of names) spending.noteWork(name, currentTaskOf(bus.sql, name));
  };
  const assignees = () =>
    bus.sql
      .all<{ assignee?: string }>(`SELECT DISTINCT assignee FROM tasks WHERE status IN ('pending', 'in_progress')`)
      .flatMap(({ assignee }) => assignee ?? []);
  // The last hub may have been killed before it had saved the latest changes.
  note(new Set([...Object.keys(spending.timelines().work), ...assignees()]));
  bus.changed.on(({ tasks, names }) => {
    if (tasks) note(names);
  });
}

/** Its task in progress that was updated last. Many agents never set that state, so failing that, its first that can start. */
export function currentTaskOf(sql: Sql, name: string): string | undefined {
  const inProgress = `SELECT id FROM tasks WHERE status = 'in_progress' AND assignee = ? ORDER BY updated_at DESC LIMIT 1`;
  const current = sql.get<{ id: string }>(inProgress, name);
  if (current) return current.id;
  for (const task of pendingTasks(sql, name)) if (unmetDependencies(sql, task).length === 0) return task.id;
  return undefined;
}
