// What is known of each undelivered notice about a task: whether it is worth a turn, and whether it is still true.

import type { Sql } from '../../storage/sql';

export interface NoticeKind {
  /** It needs no action, so it waits for a turn that happens anyway. */
  isQuiet?: boolean;
  /** It stays true whatever becomes of the task, as someone's words do. */
  isLasting?: boolean;
}

export const NOTICE_TABLE = `
  CREATE TABLE IF NOT EXISTS notices (
    message INTEGER PRIMARY KEY,
    task TEXT NOT NULL,
    status TEXT,                   -- the task's, for as long as the notice is true
    is_quiet INTEGER NOT NULL,
    is_overtaken INTEGER NOT NULL
  );
  CREATE INDEX IF NOT EXISTS notices_by_task ON notices (task) WHERE NOT is_overtaken;
  CREATE TRIGGER IF NOT EXISTS notice_delivered AFTER UPDATE OF stage ON messages BEGIN
    DELETE FROM notices WHERE message = old.n;
  END;
  CREATE TRIGGER IF NOT EXISTS notice_removed AFTER DELETE ON messages BEGIN
    DELETE FROM notices WHERE message = old.n;
  END;`;

/** For a query of `messages`. */
export const IS_OVERTAKEN = 'EXISTS (SELECT 1 FROM notices WHERE message = n AND is_overtaken)';
export const IS_QUIET = 'EXISTS (SELECT 1 FROM notices WHERE message = n AND is_quiet)';

export function noteNotice(
  sql: Sql,
  messageId: string,
  task: { id: string; status: string },
  kind: NoticeKind = {},
): void {
  sql.run(
    `INSERT INTO notices SELECT n, ?, ?, ?, false FROM messages WHERE id = ? AND stage = 'sent'`,
    task.id,
    kind.isLasting ? undefined : task.status,
    kind.isQuiet ?? false,
    messageId,
  );
}

/** Those from when the task was in another state or, with `reader`, all that were for that one. */
export function overtakeNotices(sql: Sql, { id, status }: { id: string; status: string }, reader?: string): void {
  sql.run(
    `UPDATE notices SET is_overtaken = true WHERE task = ? AND NOT is_overtaken
     AND (status != ? OR (SELECT recipient FROM messages WHERE n = message) = ?)`,
    id,
    status,
    reader,
  );
}
