import type { Transaction } from '../../storage/recordStore';
import type { Sql } from '../../storage/sql';

// Record version 3. Every member must delete the very same, so none of this may change.

export interface Pruning {
  before: number;
  /** Ranges of message numbers. The host picks them, since a member's copy may run ahead of the log in what has been read. */
  messages: [first: number, last: number][];
}

/** So many of each member's latest entries stay, so that one who comes back and sends a record again does not double it. */
const ENTRIES_KEPT_PER_SENDER = 200;

/** The tasks that were finished before `before`, less those that one that stays depends on, is part of or has as a part. */
export const prunableTasks = (sql: Sql, before: number): string[] =>
  sql
    .all<{ id: string }>(
      `WITH RECURSIVE staying (id) AS (
         SELECT id FROM tasks WHERE status NOT IN ('done', 'cancelled') OR updated_at >= ?
         UNION SELECT value FROM staying JOIN tasks USING (id), json_each(document, '$.dependsOn')
         UNION SELECT parent FROM staying JOIN tasks USING (id) WHERE parent IS NOT NULL
         UNION SELECT tasks.id FROM staying JOIN tasks ON parent = staying.id
       ) SELECT id FROM tasks WHERE id NOT IN staying`,
      new Date(before).toISOString(),
    )
    .map(({ id }) => id);

const HAS_SUBJECT = `(about ->> '$' IN (SELECT id FROM messages) OR about ->> '$' IN (SELECT id FROM tasks)
  OR about ->> '$' IN (SELECT id FROM proposals))`;

export const roomPruneRules = {
  pruneRoom({ sql }: Transaction, { before, messages: ranges }: Pruning): { messages: number; tasks: number } {
    let messages = 0;
    for (const range of ranges) messages += sql.run('DELETE FROM messages WHERE n BETWEEN ? AND ?', ...range);
    const ids = JSON.stringify(prunableTasks(sql, before));
    sql.run('DELETE FROM proposals WHERE task IN (SELECT value FROM json_each(?))', ids);
    const tasks = sql.run('DELETE FROM tasks WHERE id IN (SELECT value FROM json_each(?))', ids);

    // The first entry tells this log from another, and a message's entry tells whether the person wrote it.
    sql.run(
      `DELETE FROM entries WHERE at < ? AND position > (SELECT min(position) FROM entries)
       AND NOT (event IS 'message.created' AND ${HAS_SUBJECT})
       AND position IN (SELECT position FROM (
         SELECT position, row_number() OVER (PARTITION BY sender ORDER BY position DESC) AS age FROM entries
       ) WHERE age > ?)`,
      before,
      ENTRIES_KEPT_PER_SENDER,
    );
    sql.run(
      `UPDATE entries SET event = NULL, about = NULL WHERE (event = 'message.created' OR event LIKE 'task.%') AND NOT ${HAS_SUBJECT}`,
    );
    return { messages, tasks };
  },
};
