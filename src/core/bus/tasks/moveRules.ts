// The bus knows a repository by its path. These records follow one whose folder was renamed or moved.

import { isInside } from '../../base/paths';
import type { Transaction } from '../../storage/recordStore';
import type { Task } from './task';
import { allWorkflows, selectTasks, storeTask, storeWorkflow } from './taskStore';
import { patchWork, workOf } from './work';

/** `id` is also in the repository's git folder. */
export const REPOSITORY_TABLE = `CREATE TABLE IF NOT EXISTS repositories (project TEXT PRIMARY KEY, id TEXT NOT NULL) WITHOUT ROWID;`;

export interface Move {
  from: string;
  to: string;
}

export function afterMoves(path: string, moves: Move[]): string {
  const move = moves.find(({ from }) => isInside(path, from));
  return move ? move.to + path.slice(move.from.length) : path;
}

/** The fields of a task and of its work that hold absolute paths. */
const PATH_FIELDS = ['project', 'folder', 'worktree', 'edited', 'changedFiles'];

function withPathsMoved<Value>(value: Value, moves: Move[]): Value {
  const move = (path: unknown) => (typeof path === 'string' ? afterMoves(path, moves) : path);
  const revive = (field: string, inner: unknown) =>
    !PATH_FIELDS.includes(field) ? inner : Array.isArray(inner) ? inner.map(move) : move(inner);
  return JSON.parse(JSON.stringify(value), revive) as Value;
}

/** Only the local bus has these records. */
export const moveRules = {
  noteRepository({ sql }: Transaction, { project, id }: { project: string; id: string }): void {
    sql.run('INSERT OR REPLACE INTO repositories VALUES (?, ?)', project, id);
  },

  /** `moves` are the folders that have moved with it. */
  moveRepository({ sql }: Transaction, { from, to, moves }: Move & { moves: Move[] }): void {
    for (const task of selectTasks(sql, 'project = ?', from)) {
      storeTask(sql, withPathsMoved<Task>(task, moves));
      patchWork(sql, task, withPathsMoved(workOf(sql, task), moves));
    }
    for (const workflow of allWorkflows(sql))
      if (workflow.project === from) storeWorkflow(sql, { ...workflow, project: to });
    for (const table of ['repositories', 'agents', 'messages', 'claims', 'released_snapshots'])
      sql.run(`UPDATE OR REPLACE ${table} SET project = ? WHERE project = ?`, to, from);
    for (const { worktree } of sql.all<{ worktree: string }>(
      'SELECT DISTINCT worktree FROM claims WHERE project = ?',
      to,
    ))
      sql.run('UPDATE claims SET worktree = ? WHERE worktree = ?', afterMoves(worktree, moves), worktree);
  },
};
