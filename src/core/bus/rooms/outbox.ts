import type { Transaction } from '../../storage/recordStore';
import type { Sql } from '../../storage/sql';
import { addMessage, type Draft } from '../messages/messageRules';
import { HUMAN, POSTMASTER } from '../names';
import type { LogMark } from './logRules';
import type { RoomRecord } from './records';

// Mail for a room that cannot be reached waits in the local bus, since a room's copy may be dropped.

/** With the mark of the log for which it was written. */
export interface Queued extends LogMark {
  record: RoomRecord;
  /** For a reply to a message that was itself queued, and so had no id. */
  replyToTicket?: string;
}

type StoredRecord = RoomRecord & Pick<Queued, 'startedAt' | 'replyToTicket'>;

export function nextQueued(sql: Sql, member: string): Queued | undefined {
  const row = sql.get<Omit<Queued, 'record'> & { record: string }>(
    'SELECT record, position, at FROM outbox WHERE member = ? ORDER BY n LIMIT 1',
    member,
  );
  if (!row) return undefined;
  const { startedAt, replyToTicket, ...record } = JSON.parse(row.record) as StoredRecord;
  return { ...row, startedAt, replyToTicket, record };
}

export const countQueued = (sql: Sql, member: string): number =>
  sql.number('SELECT count(*) FROM outbox WHERE member = ?', member);

export const isQueued = (sql: Sql, member: string, request: string): boolean =>
  sql.get('SELECT 1 FROM outbox WHERE member = ? AND request = ?', member, request) !== undefined;

/** Its `replyTo` may be a ticket. */
export interface QueuedMessage extends Pick<Draft, 'to' | 'subject' | 'body' | 'replyTo'> {
  /** Its request, by which it is found here and later in the room's log. */
  ticket: string;
}

/** Oldest first, and without the acknowledgements that wait among them. */
export const queuedMessages = (sql: Sql, member: string): QueuedMessage[] =>
  sql.all<{ record: string }>('SELECT record FROM outbox WHERE member = ? ORDER BY n', member).flatMap((row) => {
    const { type, request, change, replyToTicket } = JSON.parse(row.record) as StoredRecord;
    const { to, subject, body, replyTo = replyToTicket } = change as Draft;
    return type === 'send' ? [{ ticket: request, to, subject, body, replyTo }] : [];
  });

export const outboxRules = {
  queue({ sql }: Transaction, queued: Queued & { member: string }): void {
    const { member, record, position, at, startedAt, replyToTicket } = queued;
    const values = [member, record.request, JSON.stringify({ ...record, startedAt, replyToTicket }), position, at];
    sql.run('INSERT OR IGNORE INTO outbox VALUES (NULL, ?, ?, ?, ?, ?)', ...values);
  },

  /** With `rejection`, it was not sent, and the person gets it back if it is a message. */
  unqueue(
    tx: Transaction,
    { member, request, rejection }: { member: string; request: string; rejection?: string },
  ): void {
    const row = tx.sql.get<{ record: string }>(
      'DELETE FROM outbox WHERE member = ? AND request = ? RETURNING record',
      member,
      request,
    );
    const record = row && (JSON.parse(row.record) as RoomRecord);
    if (record?.type !== 'send' || !rejection) return;
    const body = `${rejection} ${member} had queued: ${JSON.stringify(record.change)}`;
    addMessage(tx, { from: POSTMASTER, to: HUMAN, code: 'not_sent', subject: 'A queued message was not sent', body });
  },
};
