import { Refusal } from '../../base/errors';
import { count } from '../../base/text';
import type { Sql } from '../../storage/sql';
import { isUnaccepted } from './pullRequest';
import { isOpen, type ChecklistItem, type Task, type Workflow } from './task';
import { TASK_COUNTS } from './taskCounts';

// A task is one JSON document. The columns beside it are only for finding it.
export const TASK_TABLES = `
  CREATE TABLE IF NOT EXISTS tasks (
    id TEXT PRIMARY KEY, status TEXT NOT NULL, assignee TEXT, created_by TEXT NOT NULL, project TEXT, parent TEXT,
    updated_at TEXT NOT NULL, document TEXT NOT NULL
  );
  DROP INDEX IF EXISTS tasks_by_status;
  CREATE INDEX IF NOT EXISTS tasks_by_group ON tasks (status, project, updated_at);
  CREATE INDEX IF NOT EXISTS tasks_by_assignee ON tasks (assignee, status, project, updated_at);
  CREATE INDEX IF NOT EXISTS tasks_by_creator ON tasks (created_by, status, project, updated_at);
  CREATE INDEX IF NOT EXISTS tasks_in_line ON tasks (assignee) WHERE status = 'pending';
  CREATE INDEX IF NOT EXISTS tasks_by_merge ON tasks (document ->> '$.merge.ts');
  CREATE INDEX IF NOT EXISTS tasks_by_issue ON tasks (document ->> '$.issue.url') WHERE document ->> '$.issue.url' IS NOT NULL;
  CREATE INDEX IF NOT EXISTS tasks_by_parent ON tasks (parent);
  CREATE INDEX IF NOT EXISTS tasks_to_merge ON tasks (status) WHERE document ->> 'awaitsMerge';
  CREATE TABLE IF NOT EXISTS proposals (id TEXT PRIMARY KEY, task TEXT NOT NULL) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS proposals_by_task ON proposals (task);
  CREATE TABLE IF NOT EXISTS workflows (id TEXT PRIMARY KEY, document TEXT NOT NULL);
  ${TASK_COUNTS}`;

export const IS_OPEN = `status IN ('pending', 'in_progress', 'blocked')`;
export const ACTIVE = `status IN ('pending', 'in_progress', 'blocked', 'review')`;
/** It names its index, since any other would have SQLite read every task that is done. */
export const AWAITS_MERGE = `rowid IN (SELECT rowid FROM tasks INDEXED BY tasks_to_merge WHERE status = 'done' AND document ->> 'awaitsMerge')`;

const documents = <Document>(sql: Sql, query: string, ...values: (string | number | undefined)[]): Document[] =>
  sql.all<{ document: string }>(query, ...values).map(({ document }) => JSON.parse(document) as Document);

/** Least recently updated first. */
export const selectTasks = (sql: Sql, where: string, ...values: (string | undefined)[]): Task[] =>
  documents(sql, `SELECT document FROM tasks WHERE ${where} ORDER BY updated_at, rowid`, ...values);

export const findTask = (sql: Sql, id: string | undefined): Task | undefined => selectTasks(sql, 'id = ?', id)[0];

export const taskInRow = (sql: Sql, row: number): Task | undefined =>
  documents<Task>(sql, 'SELECT document FROM tasks WHERE rowid = ?', row)[0];

/** The pending tasks of `assignee`, or of nobody, in the order of their creation. Each is read only when it is asked for. */
export function* pendingTasks(
  sql: Sql,
  assignee: string | undefined,
  where = 'true',
  ...values: (string | undefined)[]
) {
  const query = `SELECT rowid row, document FROM tasks INDEXED BY tasks_in_line
    WHERE status = 'pending' AND assignee IS ? AND rowid > ? AND ${where} ORDER BY rowid LIMIT 1`;
  const after = (row: number) => sql.get<{ row: number; document: string }>(query, assignee, row, ...values);
  for (let next = after(0); next; next = after(next.row)) yield JSON.parse(next.document) as Task;
}

export function requireTask(sql: Sql, id: string, argument = 'id'): Task {
  const task = findTask(sql, id);
  if (task) return task;
  throw new Refusal('not_found', `${argument} "${id}" names no task.`, 'Take the id from the list of tasks.');
}

export function itemOf(task: Task, index: number): ChecklistItem {
  const item = task.checklist[index];
  if (item) return item;
  const range = task.checklist.length > 0 ? `The items are 0 to ${task.checklist.length - 1}.` : '';
  throw new Refusal(
    'invalid_argument',
    `index ${index} is no item of ${task.id}, which has ${count(task.checklist.length, 'item')}.`,
    range,
  );
}

export function storeTask(sql: Sql, task: Task): void {
  const { id, status, assignee, createdBy, project, parentId, updatedAt } = task;
  sql.run(
    `INSERT INTO tasks VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
     ON CONFLICT DO UPDATE SET status = ?2, assignee = ?3, created_by = ?4, project = ?5, updated_at = ?7, document = ?8`,
    id,
    status,
    assignee,
    createdBy,
    project,
    parentId,
    updatedAt,
    JSON.stringify(task),
  );
  for (const proposal of task.proposals) sql.run('INSERT OR IGNORE INTO proposals VALUES (?, ?)', proposal.id, id);
}

/** One that has a branch of its own is met once it is merged, since until then its dependants would lack its code. */
export const unmetDependencies = (sql: Sql, { dependsOn }: Task): string[] =>
  dependsOn.filter((id) => {
    const other = findTask(sql, id);
    return other?.status !== 'done' || other.awaitsMerge;
  });

/** The active tasks that wait for this one. */
export const dependantsOf = (sql: Sql, id: string): Task[] =>
  selectTasks(sql, `${ACTIVE} AND ? IN (SELECT value FROM json_each(document, '$.dependsOn'))`, id);

/** Whether anyone may take it. */
export const isReady = (sql: Sql, task: Task): boolean =>
  !task.assignee && isOpen(task) && !isUnaccepted(task) && unmetDependencies(sql, task).length === 0;

export const allWorkflows = (sql: Sql): Workflow[] => documents(sql, 'SELECT document FROM workflows ORDER BY rowid');

export const findWorkflow = (sql: Sql, id: string | undefined): Workflow | undefined =>
  documents<Workflow>(sql, 'SELECT document FROM workflows WHERE id = ?', id)[0];

export function storeWorkflow(sql: Sql, workflow: Workflow): void {
  sql.run(
    'INSERT INTO workflows VALUES (?1, ?2) ON CONFLICT DO UPDATE SET document = ?2',
    workflow.id,
    JSON.stringify(workflow),
  );
}
