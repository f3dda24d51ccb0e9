import { addMessage } from '../bus/messageRules';
import { HUMAN, POSTMASTER } from '../bus/names';
import type { Step } from '../storage/recordStore';
import type { Sql } from '../storage/sql';
import type { RoomRecord } from './records';

// Mail for a room that cannot be reached waits in the local bus, since a room's copy may be dropped.

export function nextQueued(sql: Sql, member: string): RoomRecord | undefined {
  const row = sql.get<{ record: string }>('SELECT record FROM outbox WHERE member = ? ORDER BY n LIMIT 1', member);
  return row && (JSON.parse(row.record) as RoomRecord);
}

export const countQueued = (sql: Sql, member: string): number =>
  sql.get<{ count: number }>('SELECT count(*) count FROM outbox WHERE member = ?', member)?.count ?? 0;

export const outboxRules = {
  queue({ sql }: Step, { member, record }: { member: string; record: RoomRecord }): void {
    sql.run('INSERT OR IGNORE INTO outbox VALUES (NULL, ?, ?, ?)', member, record.request, JSON.stringify(record));
  },

  /** With `rejection`, the room would not take it, and the person gets it back. */
  unqueue(step: Step, { member, request, rejection }: { member: string; request: string; rejection?: string }): void {
    const row = step.sql.get<{ record: string }>(
      'DELETE FROM outbox WHERE member = ? AND request = ? RETURNING record',
      member,
      request,
    );
    if (!row || !rejection) return;
    const body = `${rejection} ${member} had queued: ${JSON.stringify((JSON.parse(row.record) as RoomRecord).change)}`;
    addMessage(step, { from: POSTMASTER, to: HUMAN, subject: 'A room rejected a queued message', body });
  },
};
