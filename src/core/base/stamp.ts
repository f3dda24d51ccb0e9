import { statSync, type BigIntStats } from 'node:fs';
import { ignoreMissing } from './errors';

/** Within this long of a change, another could leave the same times. Some file systems count in 2 seconds. */
export const tickMs = (isWholeSecond: boolean): number => (isWholeSecond ? 2500 : 50);

/**
 * What the file system says about a file's content. While it stays the same, so does the content.
 * It is undefined for a file that changed so recently that another change could leave the same times.
 */
export function stampOf(stats: BigIntStats, nowMs = Date.now()): string | undefined {
  if (nowMs - Number(stats.ctimeMs) < tickMs(stats.ctimeNs % 1_000_000_000n === 0n)) return undefined;
  return `${stats.size}:${stats.mtimeNs}:${stats.ctimeNs}:${stats.ino}`;
}

export const statOf = (path: string): BigIntStats | undefined =>
  ignoreMissing(() => statSync(path, { bigint: true, throwIfNoEntry: false }));

/** The stamp of whatever is at `path`, or "missing". */
export function currentStamp(path: string, nowMs?: number): string | undefined {
  try {
    const stats = statOf(path);
    return stats ? stampOf(stats, nowMs) : 'missing';
  } catch {
    return undefined;
  }
}

/**
 * Has `look` go to the disk once for all that is done in one go, so that a call that reads 50 files does not ask the same
 * 150 times. The next call looks again.
 */
export function memoizePerTick<Value>(look: (path: string) => Value): (path: string) => Value {
  const found = new Map<string, Value>();
  return (path) => {
    if (found.has(path)) return found.get(path) as Value;
    // This runs after the promises that are ready, and before any further input is taken.
    if (found.size === 0) process.nextTick(() => found.clear());
    const value = look(path);
    found.set(path, value);
    return value;
  };
}

/** Gives `load()`'s value, loading again whenever the file at `path` has changed, come or gone. */
export function cachedUntilChanged<Value>(path: string, load: () => Value): () => Value {
  let last: { stamp: string | undefined; value: Value } | undefined;
  const current = memoizePerTick(() => {
    const stamp = currentStamp(path);
    if (!last || stamp === undefined || stamp !== last.stamp) last = { stamp, value: load() };
    return last.value;
  });
  return () => current(path);
}
