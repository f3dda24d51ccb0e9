// What all agents have saved and cost.
import * as z from 'zod';
import { operationsOn } from '../base/operation';
import type { Sql } from '../storage/sql';
import type { Books } from './books/books';
import type { Tally } from './tally';

const tallySchema = z.record(z.string(), z.number().optional());
/** `files` has net tokens by path. */
const entrySchema = z.object({ day: z.iso.date(), tally: tallySchema, files: tallySchema.default({}) });

/** From a local day on. */
export function savedSince(sql: Sql, day = ''): Tally {
  const query =
    'SELECT counter, sum(amount) AS amount FROM day_savings WHERE day >= ? GROUP BY counter ORDER BY min(rowid)';
  const rows = sql.all<{ counter: string; amount: number }>(query, day);
  return Object.fromEntries(rows.map(({ counter, amount }) => [counter, amount]));
}

const operation = operationsOn<{ books: Books; caller: { role: string; instance: string }; request: string }>();

export const savingsOperations = {
  addSavings: operation({
    input: entrySchema,
    run: ({ books, caller, request }, entry) =>
      books.enter([['save', { ...entry, session: caller.role === 'agent' ? caller.instance : undefined }]], request),
  }),

  /** `sessions` has the latest first, and leaves out the caller's own. */
  savings: operation({
    input: z.object({}),
    run: ({ books, caller }) => ({
      lifetime: savedSince(books.sql),
      sessions: books.sql
        .all<{ id: string; tally: string }>(
          'SELECT id, tally FROM session_savings WHERE id != ? ORDER BY n DESC',
          caller.instance,
        )
        .map(({ id, tally }) => ({ id, tally: JSON.parse(tally) as Tally })),
    }),
  }),
};
