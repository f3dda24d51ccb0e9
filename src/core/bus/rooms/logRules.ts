import { Refusal, type RefusalData } from '../../base/errors';
import { applyRule, type Transaction } from '../../storage/recordStore';
import type { Sql } from '../../storage/sql';
import { assertPermitted, SENDER_FIELDS } from '../recordVersions';
import { RULES } from '../rules';
import type { ReadEntry, RoomRecord } from './records';

/** What the rules made of a record. Every member finds the same. */
export type Outcome = { result?: unknown; refusal?: RefusalData };

export interface EntryRow {
  position: number;
  at: number;
  sender: string;
  /** These two are missing for an entry that was skipped. */
  request?: string;
  outcome?: string;
  /** For a record that was accepted: the type of its event, and as JSON the id, ids or name that it is about. */
  event?: string;
  about?: string;
}

export const lastEntry = (sql: Sql) => sql.get<EntryRow>('SELECT * FROM entries ORDER BY position DESC LIMIT 1');

export const firstEntry = (sql: Sql) => sql.get<EntryRow>('SELECT * FROM entries ORDER BY position LIMIT 1');

/** How far a log had been read: the position and time of its last entry, and the time of its first. */
export interface LogMark {
  position?: number;
  at?: number;
  startedAt?: number;
}

export function markOf(sql: Sql): LogMark {
  const { position, at } = lastEntry(sql) ?? {};
  return { position, at, startedAt: firstEntry(sql)?.at };
}

/** Whether a copy is of the log in which `mark` was taken, and has come as far. Of a pruned entry only the log's start can tell. */
export function leadsOnFrom(sql: Sql, { position, at, startedAt }: LogMark): boolean {
  if (position === undefined) return true;
  const next = sql.get<EntryRow>('SELECT * FROM entries WHERE position >= ? ORDER BY position LIMIT 1', position);
  if (!next) return false;
  return next.position === position ? next.at === at : firstEntry(sql)?.at === startedAt;
}

export function outcomeOf(sql: Sql, sender: string, request: string): Outcome | undefined {
  const row = sql.get<EntryRow>('SELECT outcome FROM entries WHERE sender = ? AND request = ?', sender, request);
  return row?.outcome === undefined ? undefined : (JSON.parse(row.outcome) as Outcome);
}

/** Applies the next entries of a room's log to its copy here. */
function follow({ sql, newId }: Transaction, { room, entries }: { room: string; entries: ReadEntry[] }): void {
  for (const { position, at, sender, record } of entries) {
    if (!record || outcomeOf(sql, sender, record.request)) {
      sql.run('INSERT INTO entries (position, at, sender) VALUES (?, ?, ?)', position, at, sender);
      continue;
    }
    const outcome = attempt({ sql, at, newId: (kind) => newId(`${room}:${kind}`) }, sender, record);
    const [event, about] = outcome.refusal ? [] : eventOf(record, outcome.result);
    sql.insert('entries', [
      position,
      at,
      sender,
      record.request,
      JSON.stringify(outcome),
      event,
      JSON.stringify(about),
    ]);
  }
}

/** A copy of format 2 has some of these records under the name `followLater`. */
export const logRules = { follow, followLater: follow };

/** A room has no single writer who could decide beforehand, so each member judges a record, by the record's own version. */
function attempt(tx: Transaction, sender: string, { v = 1, type, change: fields }: RoomRecord): Outcome {
  const change = { ...fields, [SENDER_FIELDS[type]]: sender };
  try {
    assertPermitted(tx.sql, type, change, v);
    return { result: tx.sql.transaction(() => applyRule(RULES, { ...tx, isBeforeCodes: v < 4 }, type, change)) };
  } catch (error) {
    // Anything else is this machine's own trouble, and to go on would be to disagree with the others.
    if (!(error instanceof Refusal)) throw error;
    return { refusal: error.toJSON() };
  }
}

function eventOf({ type, change }: RoomRecord, result: unknown): [event?: string, about?: unknown] {
  const { id, ids, name, taskId, proposalId, approved } = change as Record<string, unknown>;
  switch (type) {
    case 'register':
      return ['token.created', name];
    case 'pruneRoom':
      return [];
    case 'send':
      return ['message.created', (result as { id: string }).id];
    case 'ack':
      return ['message.acknowledged', ids];
    case 'createTask':
      return ['task.created', result];
    case 'submitTask':
      return ['task.submitted', id];
    case 'closeTask':
      return [approved ? 'task.closed' : 'task.rejected', id];
    default:
      return ['task.updated', id ?? taskId ?? proposalId];
  }
}
