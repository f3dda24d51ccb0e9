import { action } from '../../base/actions';
import type { RefusalData } from '../../base/errors';
import type { Sql } from '../../storage/sql';
import { broadcastsOf, countBroadcasts } from './broadcasts';
import type { MessageRow, Selection, Stage } from './messageRow';
import { IS_OVERTAKEN } from './notices';

/** Only a notice, which the bus writes, has a code, evidence or actions. */
export interface MessageContent extends Partial<Pick<RefusalData, 'code' | 'evidence' | 'actions'>> {
  subject?: string;
  body: string;
  taskId?: string;
  workflowId?: string;
  /** In the person's inbox, the message of a room that this is a copy of. */
  copyOf?: { id: string; at: number };
}

export interface Message extends MessageContent {
  id: string;
  ts: string;
  from: string;
  to: string;
  replyTo?: string;
  readBy: string[];
}

export interface Sent {
  /** A message that is queued has no id or time yet. */
  id?: string;
  ts?: string;
  from: string;
  to: string;
  warning?: string;
  /** The room that it went to, or is queued for. */
  room?: string;
  queued?: boolean;
  /** For the person: what stands for a queued message until it has an id. */
  ticket?: string;
  /** In a project that has a room, for a message that did not go there. */
  local?: boolean;
}

const STAGES: Record<Selection, Stage[]> = {
  undelivered: ['sent'],
  unread: ['sent', 'delivered'],
  all: ['sent', 'delivered', 'read'],
};

/** Our own messages go by their numbers, which no jump of the clock upsets. Imported ones come before them, by their times. */
export function inOrderOfSending(a: MessageRow, b: MessageRow): number {
  const timeOf = ({ id, at }: MessageRow) => (/(^|:)m\d+$/.test(id) ? Number.MAX_SAFE_INTEGER : at);
  return timeOf(a) - timeOf(b) || a.n - b.n;
}

export const isUnread = ({ stage }: MessageRow): boolean => STAGES.unread.includes(stage);

export const findMessage = (sql: Sql, id: string) => sql.get<MessageRow>('SELECT * FROM messages WHERE id = ?', id);

export function toMessage(sql: Sql, { n, id, at, sender, recipient, content, reply_to, stage }: MessageRow): Message {
  const mayBeRead = stage === 'read' || stage === 'broadcast';
  const readers = mayBeRead
    ? sql.all<{ agent: string }>('SELECT agent FROM receipts WHERE message = ? AND read_at', n)
    : [];
  const text = JSON.parse(content) as MessageContent;
  const readBy = readers.map(({ agent }) => agent);
  if (text.code && text.taskId) text.actions ??= [action('showTask', text.taskId)];
  return { id, ts: new Date(at).toISOString(), from: sender, to: recipient, ...text, replyTo: reply_to, readBy };
}

/** A message with what has become of it. */
export function withReceipts(sql: Sql, row: MessageRow) {
  const iso = (time?: number) => (time === undefined ? undefined : new Date(time).toISOString());
  const receipts = sql
    .all<{ agent: string; delivered_at: number; read_at?: number }>('SELECT * FROM receipts WHERE message = ?', row.n)
    .map(({ agent, delivered_at, read_at }) => ({ agent, deliveredAt: iso(delivered_at), readAt: iso(read_at) }));
  return { ...toMessage(sql, row), project: row.project, deadLettered: row.stage === 'dead', receipts };
}

/** The oldest `limit` of a reader's messages after number `after`. */
export function mailRows(sql: Sql, reader: string, selection: Selection, limit: number, after = 0): MessageRow[] {
  const isNews = selection === 'undelivered' ? `NOT ${IS_OVERTAKEN}` : 'true';
  const direct = `SELECT * FROM messages WHERE recipient = ? AND stage = ? AND n > ? AND ${isNews} ORDER BY n LIMIT ?`;
  const rows = [
    ...STAGES[selection].flatMap((stage) => sql.all<MessageRow>(direct, reader, stage, after, limit)),
    ...broadcastsOf(sql, reader, selection, limit, after),
  ];
  return rows.sort((a, b) => a.n - b.n).slice(0, limit);
}

/** The oldest `limit` of a reader's messages, and how many more there are. */
export function mailOf(sql: Sql, reader: string, selection: Selection, limit: number) {
  const messages = mailRows(sql, reader, selection, limit)
    .sort(inOrderOfSending)
    .map((row) => toMessage(sql, row));
  return { messages, remaining: messages.length < limit ? 0 : countMail(sql, reader, selection) - limit };
}

/** It names the recipients, so that their index is used. */
export const IS_DEAD = `recipient IN (SELECT recipient FROM stage_counts WHERE stage = 'dead') AND stage = 'dead'`;

export const countMessages = (sql: Sql): number => sql.number('SELECT sum(count) FROM stage_counts');

export const countDead = (sql: Sql): number => sql.number(`SELECT sum(count) FROM stage_counts WHERE stage = 'dead'`);

export const newestNumber = (sql: Sql): number => sql.number(`SELECT seq FROM sqlite_sequence WHERE name = 'messages'`);

/** A reader's messages after number `after`, read or not. */
export function mailSince(sql: Sql, reader: string, after: number): Message[] {
  const direct = 'SELECT * FROM messages NOT INDEXED WHERE n > ?1 AND recipient = ?2 AND sender != ?2';
  const rows = [...sql.all<MessageRow>(direct, after, reader), ...broadcastsOf(sql, reader, 'all', -1, after)];
  return rows.sort((a, b) => a.n - b.n).map((row) => toMessage(sql, row));
}

export function countMail(sql: Sql, reader: string, selection: Selection): number {
  const direct =
    'SELECT sum(count) FROM stage_counts WHERE recipient = ? AND stage IN (SELECT value FROM json_each(?))';
  return sql.number(direct, reader, JSON.stringify(STAGES[selection])) + countBroadcasts(sql, reader, selection);
}
