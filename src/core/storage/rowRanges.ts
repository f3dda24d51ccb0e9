import { Refusal } from '../base/errors';
import { timeSlicer } from '../base/timeSlicer';
import type { Sql } from './sql';

const ROWS_PER_RANGE = 500;

/** Both ends are included. */
export type RowRange = [first: number, last: number];

/**
 * The row ids that a table has now, in short ranges and the newest first, with rests between. A query that may have to look at
 * every row is run on one range at a time, so that it keeps nobody waiting.
 */
export async function* rowRanges(sql: Sql, table: string, signal?: AbortSignal): AsyncGenerator<RowRange> {
  const slicer = timeSlicer();
  const oldest = sql.number(`SELECT min(rowid) FROM ${table}`);
  for (let last = sql.number(`SELECT max(rowid) FROM ${table}`); last >= oldest; last -= ROWS_PER_RANGE) {
    yield [last - ROWS_PER_RANGE + 1, last];
    if (slicer.isDue()) await slicer.rest();
    if (signal?.aborted) throw new Refusal('cancelled', 'It was cancelled.');
  }
}
