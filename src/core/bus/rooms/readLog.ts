import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { LogEntry, RoomLink } from './transport';

const MAX_ENTRIES_AT_ONCE = 256;
/** A batch that is larger than this makes the next one smaller, so that long messages on a slow line still arrive in time. */
const BATCH_CHARS = 2 ** 20;

/** The entries after `position`, up to `target` or the end of the log. The server fetches each batch while the last is in use. */
export async function* readLog(link: RoomLink, position: number, target: number): AsyncGenerator<LogEntry[]> {
  let limit = target === Infinity ? 1 : 16;
  const readAfter = async (after: number) =>
    after < target ? link.read('log', after, Math.min(limit, target - after)) : [];
  let batch = await readAfter(position);
  for (let last = batch.at(-1); last; last = batch.at(-1)) {
    const isLarge = batch.reduce((sum, { data }) => sum + data.length, 0) > BATCH_CHARS;
    limit = isLarge ? Math.ceil(limit / 2) : Math.min(limit * 2, MAX_ENTRIES_AT_ONCE);
    const next = readAfter(last.position);
    next.catch(() => undefined); // The caller may stop before it is awaited.
    await yieldToEventLoop(); // The questions go out only now.
    yield batch;
    batch = await next;
  }
}
