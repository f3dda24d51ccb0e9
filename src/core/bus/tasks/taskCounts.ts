// How many tasks there are of each kind. It is worked out at each start and then kept by triggers, so that no query need count.

import type { Sql } from '../../storage/sql';
import type { Status } from './task';

/** A number, so that it is nobody's name. */
const ANYONE = 0;

/** A task counts under its assignee and under anyone, each with its creator and with anyone. '' is no assignee, or no project. */
const addCounts = (groups: string) => `
  INSERT INTO task_counts
  SELECT iif(by_assignee, coalesce(assignee, ''), ${ANYONE}), iif(by_creator, created_by, ${ANYONE}), status, coalesce(project, ''), amount
  FROM (${groups}), (SELECT true by_assignee UNION ALL SELECT false), (SELECT true by_creator UNION ALL SELECT false) WHERE true
  ON CONFLICT DO UPDATE SET count = count + excluded.count;`;

const countTask = (row: 'old' | 'new', amount: number) =>
  addCounts(
    `SELECT ${row}.assignee assignee, ${row}.created_by created_by, ${row}.status status, ${row}.project project, ${amount} amount`,
  );

export const TASK_COUNTS = `
  CREATE TEMP TABLE task_counts (
    assignee, created_by, status TEXT, project TEXT, count INTEGER NOT NULL, PRIMARY KEY (assignee, created_by, status, project)
  ) WITHOUT ROWID;
  ${addCounts('SELECT assignee, created_by, status, project, count(*) amount FROM tasks GROUP BY 1, 2, 3, 4')}
  CREATE TEMP TRIGGER task_added AFTER INSERT ON tasks BEGIN ${countTask('new', 1)} END;
  CREATE TEMP TRIGGER task_moved AFTER UPDATE ON tasks
    WHEN (old.assignee, old.created_by, old.status, old.project) IS NOT (new.assignee, new.created_by, new.status, new.project)
    BEGIN ${countTask('new', 1)} ${countTask('old', -1)} END;
  CREATE TEMP TRIGGER task_removed AFTER DELETE ON tasks BEGIN ${countTask('old', -1)} END;
  CREATE TEMP TRIGGER task_count_emptied AFTER UPDATE ON task_counts WHEN new.count = 0 BEGIN
    DELETE FROM task_counts WHERE (assignee, created_by, status, project) = (new.assignee, new.created_by, new.status, new.project);
  END;`;

/** For each state and project that has tasks of this assignee and creator. One that is left out is anyone. */
export const taskCountsOf = (sql: Sql, assignee?: string, creator?: string) =>
  sql.all<{ status: Status; project: string; count: number }>(
    'SELECT status, project, count FROM task_counts WHERE assignee = ? AND created_by = ?',
    assignee ?? ANYONE,
    creator ?? ANYONE,
  );

export const countTasks = (sql: Sql): number => taskCountsOf(sql).reduce((sum, { count }) => sum + count, 0);
