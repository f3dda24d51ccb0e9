import { statSync } from 'node:fs';
import type { SqlJsStatic } from 'sql.js';
import { groupBy } from '../../core/base/groupBy';
import { formatBytes } from '../../core/base/text';
import { copyOfDatabase, type Sql } from '../../core/storage/sql';
import type { TranscriptUsage } from '../../core/usage/history';
import type { WholeFileReader } from '../../core/usage/historyStore';
import { SOURCES, titleOf } from '../../core/usage/requests';
import { parseJsonLine, UsageLog } from '../usageLog';
import { isDamagedReply, requestSchema } from './messages';

/** It is read into memory whole. */
const MAX_DATABASE_BYTES = 1.5 * 2 ** 30;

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

/** The tables of one version. Each query is one pass over the sessions that have changed since `?1`. */
interface Layout {
  table: string;
  messages: string;
  parts: string;
}

const changedIn = (table: string) => `session_id IN (SELECT session_id FROM ${table} WHERE time_updated >= ?1)`;

const VERSION_1: Layout = {
  table: 'message',
  messages: `
    SELECT id, session_id AS session, time_updated AS changedAt, data FROM message
    WHERE ${changedIn('message')} ORDER BY time_created, id`,
  parts: `
    SELECT message_id AS message, data ->> 'type' AS type, data ->> 'tool' AS tool,
      length(coalesce(data ->> '$.state.output', data ->> 'text', '')) AS chars
    FROM part WHERE message_id IN (SELECT id FROM message WHERE ${changedIn('message')}) AND json_valid(data)`,
};

const VERSION_2: Layout = {
  table: 'session_message',
  messages: `
    SELECT id, session_id AS session, time_updated AS changedAt, type,
      iif(json_valid(data), json_insert(json_remove(data, '$.content'), '$.time.created', time_created), '') AS data
    FROM session_message WHERE ${changedIn('session_message')} ORDER BY seq`,
  parts: `
    SELECT message.id AS message, part.value ->> 'type' AS type, part.value ->> 'name' AS tool,
      length(coalesce(part.value ->> '$.state.content', '')) AS chars
    FROM session_message message, json_each(iif(json_valid(data), data, '{}'), '$.content') part
    WHERE ${changedIn('session_message')} AND part.type = 'object'
    UNION ALL SELECT id, 'text', NULL, length(coalesce(data ->> 'text', '')) FROM session_message
    WHERE ${changedIn('session_message')} AND type = 'user' AND json_valid(data)`,
};

interface Session {
  id: string;
  parent?: string;
  folder?: string;
  title?: unknown;
}

interface Message {
  id: string;
  session: string;
  changedAt: number;
  type?: string;
  data: string;
}

interface Part {
  message: string;
  type?: string;
  tool?: string;
  chars: number;
}

/** Its state is the time of the latest change that it has read, by table. */
export const databaseReader = (engine: SqlJsStatic): WholeFileReader => ({
  companion: (path) => `${path}-wal`,
  readWhole: (path, usage, state) =>
    withDatabase(path, engine, (sql) => {
      const has = (table: string) => sql.get('SELECT 1 FROM sqlite_schema WHERE name = ?', table) !== undefined;
      const layouts = [VERSION_1, VERSION_2].filter(({ table }) => has(table));
      if (layouts.length === 0) throw new Error('It has no table of messages that we know.');
      const sessions = new Map(
        ['session', 'session_v2']
          .filter(has)
          .flatMap((table) => sql.all<Session>(`SELECT *, parent_id AS parent, directory AS folder FROM ${table}`))
          .map((session) => [session.id, session]),
      );
      const readUpTo = { ...(state as Record<string, number> | undefined) };
      // Version 2 copies the replies of version 1, whose tables then stay as they are.
      const read = new Set<string>();
      for (const layout of layouts) {
        readMessages(sql, layout, { usage, sessions, read, since: readUpTo[layout.table] ?? 0 });
        readUpTo[layout.table] = sql.number(`SELECT max(time_updated) FROM ${layout.table}`);
      }
      return readUpTo;
    }),
});

function rootOf(id: string, sessions: Map<string, Session>): string {
  const line = new Set<string>();
  for (let at = sessions.get(id); at && !line.has(at.id); at = sessions.get(at.parent ?? '')) line.add(at.id);
  return [...line].at(-1) ?? id;
}

interface Reading {
  usage: TranscriptUsage;
  sessions: Map<string, Session>;
  /** The ids of the replies that have been counted. */
  read: Set<string>;
  since: number;
}

function readMessages(sql: Sql, layout: Layout, { usage, sessions, read, since }: Reading): void {
  const parts = groupBy(sql.all<Part>(layout.parts, since), ({ message }) => message);
  for (const [id, messages] of groupBy(sql.all<Message>(layout.messages, since), ({ session }) => session)) {
    const session = rootOf(id, sessions);
    const folder = sessions.get(id)?.folder ?? '';
    const log = new UsageLog(usage, { client: 'opencode', session, agent: id === session ? '' : id, folder });
    log.conversation.title = titleOf(sessions.get(id)?.title);
    for (const { id: messageId, type, data, changedAt } of messages) {
      const message = parseJsonLine(Buffer.from(data)) as { role?: unknown; summary?: unknown } | null | undefined;
      const { data: request } = requestSchema.safeParse(message);
      if (!message || (!request && isDamagedReply(message))) {
        if (changedAt > since) usage.skippedLines++;
        continue;
      }
      if (request) {
        if (!read.has(messageId)) log.addRequest(request);
        read.add(messageId);
        // A request that was known already takes nothing of what led up to it.
        log.pending = {};
      }
      if (message.summary === true || type === 'compaction') log.compacted();
      for (const part of parts.get(messageId) ?? []) {
        if (part.type === 'tool') log.addResult(part.tool, part.chars);
        else if ((type ?? message.role) === 'user') log.addText(SOURCES.prompts, part.chars);
      }
    }
  }
}
