import { retireId, type Transaction } from '../../storage/recordStore';
import type { Sql } from '../../storage/sql';
import { findTask } from './taskStore';
import { workOf, type TaskKey } from './work';

function releaseWork(sql: Sql, task: TaskKey): void {
  for (const { project, tree } of workOf(sql, task).snapshots ?? [])
    sql.run('INSERT OR IGNORE INTO released_snapshots VALUES (?, ?)', project, tree);
  sql.run('DELETE FROM work WHERE task = ? AND created_at = ?', task.id, task.createdAt);
}

/** Only the local bus has these records. */
export const pruneRules = {
  /** The refs are deleted afterwards, by the caller. Until then they are remembered, so that a kill leaves none behind. */
  pruneTasks({ sql }: Transaction, { ids, workflowIds }: { ids: string[]; workflowIds: string[] }): void {
    for (const task of ids.flatMap((id) => findTask(sql, id) ?? [])) {
      releaseWork(sql, task);
      sql.run('DELETE FROM proposals WHERE task = ?', task.id);
      sql.run('DELETE FROM tasks WHERE id = ?', task.id);
      for (const { id } of [task, ...task.proposals]) retireId(sql, id);
    }
    for (const id of workflowIds) {
      sql.run('DELETE FROM workflows WHERE id = ?', id);
      retireId(sql, id);
    }
  },

  /** What this machine kept for tasks that their room no longer has. */
  pruneWork({ sql }: Transaction, { tasks }: { tasks: TaskKey[] }): void {
    for (const task of tasks) releaseWork(sql, task);
  },

  forgetSnapshots({ sql }: Transaction, { project, trees }: { project: string; trees: string[] }): void {
    for (const tree of trees) sql.run('DELETE FROM released_snapshots WHERE project = ? AND tree = ?', project, tree);
  },
};
