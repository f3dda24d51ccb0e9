import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { SqlJsStatic } from 'sql.js';
import type { Environment } from '../../core/base/environment';
import { resolveFolder } from '../../core/base/paths';
import { formatBytes } from '../../core/base/text';
import { copyOfDatabase, type Sql } from '../../core/storage/sql';
import type { WholeFileReader } from '../../core/usage/historyStore';
import { SOURCES } from '../../core/usage/requests';
import { parseJsonLine, UsageLog } from '../usageLog';
import { isDamagedReply, requestSchema } from './messages';

/** It is read into memory whole. */
const MAX_DATABASE_BYTES = 1.5 * 2 ** 30;

export const databasePath = (env: Environment): string =>
  join(resolveFolder(env.XDG_DATA_HOME || '~/.local/share'), 'opencode', 'opencode.db');

/** Runs `read` on a copy, so that OpenCode's own file is never locked or changed. */
export function withDatabase<Result>(path: string, engine: SqlJsStatic, read: (sql: Sql) => Result): Result {
  if (statSync(path).size > MAX_DATABASE_BYTES) throw new Error(`It is over ${formatBytes(MAX_DATABASE_BYTES)}.`);
  const sql = copyOfDatabase(path, engine);
  if (!sql) throw new Error('It is gone.');
  try {
    return read(sql);
  } finally {
    sql.database.close();
  }
}

const SESSIONS_SINCE = `
  WITH RECURSIVE family(id, root, directory) AS (
    SELECT id, id, directory FROM session WHERE parent_id IS NULL OR parent_id NOT IN (SELECT id FROM session)
    UNION SELECT child.id, root, child.directory FROM session child JOIN family ON child.parent_id = family.id)
  SELECT * FROM family WHERE id IN (SELECT session_id FROM message WHERE time_updated >= ?)`;

const MESSAGES = `
  SELECT id, data, time_updated AS changedAt FROM message WHERE session_id = ? ORDER BY time_created, id`;

const PARTS = `
  SELECT data ->> 'type' AS type, data ->> 'tool' AS tool, length(coalesce(data ->> '$.state.output', data ->> 'text', '')) AS chars
  FROM part WHERE message_id = ? AND json_valid(data)`;

/** Its state is the time of the latest change that it has read. */
export const databaseReader = (engine: SqlJsStatic): WholeFileReader => ({
  companion: (path) => `${path}-wal`,
  readWhole: (path, usage, state) =>
    withDatabase(path, engine, (sql) => {
      const since = Number(state ?? 0);
      const sessions = sql.all<{ id: string; root: string; directory: string }>(SESSIONS_SINCE, since);
      for (const { id, root, directory: folder } of sessions) {
        const log = new UsageLog(usage, { client: 'opencode', session: root, agent: id === root ? '' : id, folder });
        usage.skippedLines += readSession(sql, id, log).filter((changedAt) => changedAt > since).length;
      }
      return sql.number('SELECT max(time_updated) FROM message');
    }),
});

/** Gives the time of each message that it had to skip. */
function readSession(sql: Sql, session: string, log: UsageLog): number[] {
  const skipped: number[] = [];
  for (const { id, data, changedAt } of sql.all<{ id: string; data: string; changedAt: number }>(MESSAGES, session)) {
    const message = parseJsonLine(Buffer.from(data)) as { role?: unknown; summary?: unknown } | null | undefined;
    if (!message || isDamagedReply(message)) {
      skipped.push(changedAt);
      continue;
    }
    const { data: request } = requestSchema.safeParse(message);
    if (request) {
      log.addRequest(request);
      // A request that was known already takes nothing of what led up to it.
      log.pending = {};
    }
    if (message.summary === true) log.compacted();
    for (const { type, tool, chars } of sql.all<{ type?: string; tool?: string; chars: number }>(PARTS, id)) {
      if (type === 'tool') log.addResult(tool, chars);
      else if (message.role === 'user') log.addText(SOURCES.prompts, chars);
    }
  }
  return skipped;
}
