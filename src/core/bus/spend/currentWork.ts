import { describeError } from '../../base/errors';
import type { Sql } from '../../storage/sql';
import type { Spending } from '../../usage/spending';
import type { Bus } from '../bus';
import { reviewedBy } from '../tasks/reviews';
import { findTask, pendingTasks, unmetDependencies } from '../tasks/taskStore';
import { roundOf } from './budgets';

/** Keeps `spending` told of the task that each agent is on, and of changes to tasks' budgets. */
export function followWork(bus: Bus, spending: Spending, log: (message: string) => void): void {
  /** What could not be stored goes with the next change. */
  const untold: Parameters<Spending['noteWork']>[0][] = [];
  const changedTasks = new Set<string>();
  function note(names: Iterable<string>, from: number): void {
    for (const name of names) untold.push({ name, task: currentTaskOf(bus.sql, name), from });
    try {
      for (; untold[0]; untold.shift()) spending.noteWork(untold[0]);
      for (const id of changedTasks) {
        if (spending.announcedOf(id)) roundOf(spending, id, findTask(bus.sql, id)?.budgetUsd);
        changedTasks.delete(id);
      }
    } catch (error) {
      log(describeError(error));
    }
  }
  const assignees = bus.sql
    .all<{ assignee?: string }>(`SELECT DISTINCT assignee FROM tasks WHERE status IN ('pending', 'in_progress')`)
    .flatMap(({ assignee }) => assignee ?? []);
  // The last hub may have been killed between its last change of a task and the note of that.
  const { at } = bus.sql.get<{ at?: string }>('SELECT max(updated_at) AS at FROM tasks') ?? {};
  note(new Set([...Object.keys(spending.timelines().work), ...assignees]), at ? new Date(at).getTime() : bus.now());
  bus.taskChanging.on((id) => changedTasks.add(id));
  bus.changed.on(({ tasks, names }) => {
    if (tasks || untold.length > 0) note(tasks ? names : [], bus.now());
  });
}

/** Its task in progress that was updated last. Many agents never set that state, so failing that, its first that can start. */
export function currentTaskOf(sql: Sql, name: string): string | undefined {
  const reviewed = reviewedBy(name);
  if (reviewed) return reviewed;
  const inProgress = `SELECT id FROM tasks WHERE status = 'in_progress' AND assignee = ? ORDER BY updated_at DESC LIMIT 1`;
  const current = sql.get<{ id: string }>(inProgress, name);
  if (current) return current.id;
  for (const task of pendingTasks(sql, name)) if (unmetDependencies(sql, task).length === 0) return task.id;
  return undefined;
}
