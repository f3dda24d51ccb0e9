import { Refusal } from '../../base/errors';
import { applyRule, type Transaction } from '../../storage/recordStore';
import type { Sql } from '../../storage/sql';
import { RULES } from '../rules';
import { SENDER_FIELDS, type ReadEntry, type RoomRecord } from './records';

/** What the rules made of a record. Every member finds the same. */
export type Outcome = { result?: unknown; refusal?: Pick<Refusal, 'code' | 'message' | 'suggestion'> };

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

export const hasEntry = (sql: Sql, position?: number, at?: number): boolean =>
  Boolean(sql.get('SELECT 1 FROM entries WHERE position = ? AND at = ?', position, at));

export function outcomeOf(sql: Sql, sender: string, request: string): Outcome | undefined {
  const row = sql.get<EntryRow>('SELECT outcome FROM entries WHERE sender = ? AND request = ?', sender, request);
  return row?.outcome === undefined ? undefined : (JSON.parse(row.outcome) as Outcome);
}

export const logRules = {
  /** Applies the next entries of a room's log to its copy here, by the rules of the local bus. */
  follow({ sql, newId }: Transaction, { room, entries }: { room: string; entries: ReadEntry[] }): void {
    for (const { position, at, sender, record } of entries) {
      if (!record || outcomeOf(sql, sender, record.request)) {
        sql.run('INSERT INTO entries (position, at, sender) VALUES (?, ?, ?)', position, at, sender);
        continue;
      }
      const outcome = attempt({ sql, at, newId: (kind) => newId(`${room}:${kind}`) }, sender, record);
      const [event, about] = outcome.refusal ? [] : eventOf(record, outcome.result);
      sql.run(
        'INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)',
        ...[position, at, sender, record.request, JSON.stringify(outcome), event, JSON.stringify(about)],
      );
    }
  },
};

function attempt(tx: Transaction, sender: string, { type, change }: RoomRecord): Outcome {
  try {
    return {
      result: tx.sql.transaction(() => applyRule(RULES, tx, type, { ...change, [SENDER_FIELDS[type]]: sender })),
    };
  } catch (error) {
    // Anything else is this machine's own trouble, and to go on would be to disagree with the others.
    if (!(error instanceof Refusal)) throw error;
    return { refusal: { code: error.code, message: error.message, suggestion: error.suggestion } };
  }
}

function eventOf({ type, change }: RoomRecord, result: unknown): [event: string, about: unknown] {
  const { id, ids, name, taskId, proposalId, approved } = change as Record<string, unknown>;
  switch (type) {
    case 'register':
      return ['token.created', name];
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
