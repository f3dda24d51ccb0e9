import { LRUCache } from 'lru-cache';
import { DAY_MS } from '../../base/clock';

export interface Evictable {
  path: string;
  /** What it takes up, with its earlier versions. */
  weight: number;
  /** Reads, halved now and then so that old habits fade. Warming adds none. */
  frequency: number;
  lastReadAt: number;
}

const UNREAD_LIFE_MS = 30 * DAY_MS;
const MAX_BYTES = 50_000_000;
/** The share of the cache that the newest entries get whatever their frequency, to have time to earn one. */
const WINDOW = 0.01;
/** Frequencies are halved after this many reads for each entry that fits. */
const READS_PER_HALVING = 10;

/** W-TinyLFU: past a small window of new entries, a file stays only if it is read more often than those that it would push out. */
export class EvictionPolicy {
  /** So that a file that keeps coming back earns its place. */
  private readonly evicted = new LRUCache<string, number>({ max: 20_000 });
  private reads = 0;

  earlierFrequency(path: string): number {
    return this.evicted.get(path) ?? 0;
  }

  noteReads(reads: number, entries: Iterable<{ frequency: number }>, maxEntries: number): void {
    this.reads += reads;
    if (this.reads < READS_PER_HALVING * maxEntries) return;
    this.reads = 0;
    this.evicted.clear();
    for (const entry of entries) entry.frequency /= 2;
  }

  /** The paths that have to go. */
  choose(entries: Evictable[], maxEntries: number, now: number): string[] {
    const fresh = entries.filter(({ lastReadAt }) => now - lastReadAt < UNREAD_LIFE_MS);
    const allFit = entries.length <= maxEntries && entries.reduce((sum, { weight }) => sum + weight, 0) <= MAX_BYTES;
    if (allFit && fresh.length === entries.length) return [];
    fresh.sort((a, b) => b.lastReadAt - a.lastReadAt);
    const kept = new Set<string>();
    let bytes = 0;
    const keep = (candidates: Evictable[], share: number) => {
      for (const { path, weight } of candidates) {
        if (kept.has(path) || kept.size >= Math.floor(maxEntries * share) || bytes + weight > MAX_BYTES * share)
          continue;
        kept.add(path);
        bytes += weight;
      }
    };
    keep(fresh, WINDOW);
    keep(
      fresh.toSorted((a, b) => b.frequency - a.frequency),
      1,
    );
    const victims = entries.filter(({ path }) => !kept.has(path));
    for (const { path, frequency } of victims) if (frequency > 0) this.evicted.set(path, frequency);
    return victims.map(({ path }) => path);
  }
}
