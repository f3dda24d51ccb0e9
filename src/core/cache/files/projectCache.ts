import { join } from 'node:path';
import * as z from 'zod';
import { stampOf } from '../../base/stamp';
import type { Settings } from '../../settings/schema';
import { loadJsonOrDiscard, saveLazily } from '../../storage/savedValue';
import { estimateTokensOfBytes } from '../../usage/tokens';
import { MAX_CACHED_FILE_BYTES, readBytes, statFile } from '../../workspace/disk';
import { decode } from '../../workspace/encoding';
import { assertNoKeyIn, assertNotSecret } from '../../workspace/secrets';
import { ContentStore } from './contentStore';
import type { Digest } from './digest';
import { EvictionPolicy } from './eviction';

const entrySchema = z.object({
  path: z.string(),
  size: z.number(),
  tokens: z.number(),
  /** Digests, newest first. */
  versions: z.array(z.string().regex(/^[0-9a-f]{64}$/)),
  stamp: z.string().optional(),
  reads: z.number(),
  hits: z.number(),
  /** The digest of the version that was last read. */
  lastRead: z.string().optional(),
  frequency: z.number(),
  lastReadAt: z.number(),
});
const indexSchema = z.object({ root: z.string(), entries: z.array(entrySchema) });

export type CacheEntry = z.output<typeof entrySchema>;

export interface CacheServices {
  digest: Digest;
  settings: () => Settings;
  now: () => number;
  log: (message: string) => void;
}

const VERSIONS_KEPT = 4;

/** The cached files of one worktree. It is disposable: nothing in it is ever taken for the file as it is now. */
export class ProjectCache {
  readonly entries: Map<string, CacheEntry>;
  readonly root: string;
  /** Where a client's variable overrides the setting. */
  maxEntries: number | undefined;
  private readonly policy = new EvictionPolicy();
  private readonly contents: ContentStore;
  private readonly saving;
  /** Contents that have lost a reference. Another entry may share one, so they are checked together. */
  private readonly released = new Set<string>();

  constructor(
    folder: string,
    root: string | undefined,
    private readonly services: CacheServices,
  ) {
    const indexPath = join(folder, 'index.json');
    const index = loadJsonOrDiscard(indexPath, indexSchema, services.log);
    this.root = root ?? index?.root ?? '';
    this.entries = new Map(index?.entries.map((entry) => [entry.path, entry]));
    this.contents = new ContentStore(join(folder, 'contents'), services.digest);
    this.contents.removeAllBut(this.referenced());
    this.saving = saveLazily(indexPath, () => this.tidiedIndex(), services.log);
    this.evict();
  }

  /** Brings the entry for `path` up to date with the disk. A file that cannot be cached loses its entry, and throws. */
  refresh(path: string): { entry: CacheEntry | undefined; changed: boolean } {
    try {
      return this.store(path);
    } catch (error) {
      this.remove(path);
      throw error;
    }
  }

  noteReads(entry: CacheEntry, reads: number, hits: number): void {
    entry.reads += reads;
    entry.hits += hits;
    entry.lastRead = entry.versions[0];
    entry.frequency += reads;
    this.policy.noteReads(reads, this.entries.values(), this.capacity());
    entry.lastReadAt = this.services.now();
    this.saving.request();
  }

  /** The text that this very path had under `hash`. */
  textOf(path: string, hash: string): string | undefined {
    const digest = this.entries.get(path)?.versions.find((version) => version.startsWith(hash));
    const bytes = digest && this.contents.get(digest);
    return bytes ? decode(bytes, this.services.settings().encoding, path)?.text : undefined;
  }

  remove(path: string): void {
    const entry = this.entries.get(path);
    if (!entry) return;
    for (const digest of entry.versions) this.released.add(digest);
    this.entries.delete(path);
    this.saving.request();
  }

  flush(): void {
    this.saving.flush();
  }

  private store(path: string) {
    const settings = this.services.settings();
    assertNotSecret([path], path, settings);
    const earlier = this.entries.get(path);
    if (earlier?.stamp && earlier.stamp === stampOf(statFile(path, path))) return { entry: earlier, changed: false };

    const { bytes, stamp } = readBytes(path, path, MAX_CACHED_FILE_BYTES);
    assertNoKeyIn(bytes, path, settings);
    if (!decode(bytes, settings.encoding, path)) {
      this.remove(path);
      return { entry: undefined, changed: false };
    }
    const digest = this.services.digest(bytes);
    return { entry: this.remember(path, bytes, digest, stamp), changed: digest !== earlier?.versions[0] };
  }

  /** Stores `bytes` as the latest version of `path`. */
  remember(path: string, bytes: Buffer, digest: string, stamp?: string): CacheEntry {
    const earlier = this.entries.get(path);
    this.contents.put(digest, bytes);
    const versions = [...new Set([digest, ...(earlier?.versions ?? [])])];
    for (const dropped of versions.splice(VERSIONS_KEPT)) this.released.add(dropped);
    const measures = { size: bytes.length, tokens: estimateTokensOfBytes(bytes.length), versions, stamp };
    const entry = {
      path,
      reads: 0,
      hits: 0,
      frequency: this.policy.earlierFrequency(path),
      lastReadAt: this.services.now(),
      ...earlier,
      ...measures,
    };
    this.entries.set(path, entry);
    this.saving.request();
    return entry;
  }

  /** Sheds what is too old or does not fit. It runs with each save. */
  evict(): void {
    const entries = [...this.entries.values()].map(({ path, frequency, lastReadAt, size, versions }) => ({
      path,
      frequency,
      lastReadAt,
      weight: size * versions.length,
    }));
    for (const path of this.policy.choose(entries, this.capacity(), this.services.now())) this.remove(path);
  }

  private capacity(): number {
    return this.maxEntries ?? this.services.settings().maxCacheEntries;
  }

  private referenced(): Set<string> {
    return new Set([...this.entries.values()].flatMap(({ versions }) => versions));
  }

  private tidiedIndex(): z.input<typeof indexSchema> {
    this.evict();
    const referenced = this.referenced();
    for (const digest of this.released) if (!referenced.has(digest)) this.contents.remove(digest);
    this.released.clear();
    return { root: this.root, entries: [...this.entries.values()] };
  }
}
