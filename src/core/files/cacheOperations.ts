import { setImmediate as letOthersRun } from 'node:timers/promises';
import * as z from 'zod';
import { Refusal } from '../errors';
import { operationsOn } from '../operation';
import type { FileCaches } from './fileCaches';
import { isInside } from './paths';
import type { ProjectCache } from './projectCache';
import type { WarmOutcome } from './warm';

export interface CacheContext {
  caches: FileCaches;
  cacheFolder: string;
  mostCacheEntries?: number;
}

const operation = operationsOn<CacheContext>();
const folders = z.array(z.string());

/** Refreshes an entry, passing over a file that is gone or that may not be cached. */
async function refreshQuietly(cache: ProjectCache, path: string) {
  await letOthersRun();
  try {
    return cache.refresh(path).entry;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

export const cacheOperations = {
  /** An agent has read these files. */
  noteReads: operation({
    input: z.array(z.object({ root: z.string(), path: z.string(), reads: z.number(), hits: z.number() })),
    async run({ caches, cacheFolder, mostCacheEntries }, files) {
      for (const { root, path, reads, hits } of files) {
        const cache = caches.of(cacheFolder, root);
        cache.mostEntries = mostCacheEntries;
        const entry = await refreshQuietly(cache, path);
        if (entry) cache.noteReads(entry, reads, hits);
      }
      caches.changed.fire();
    },
  }),

  /** An editor's watcher saw these files or folders change. It only brings the views up to date early. */
  noteChanges: operation({
    input: z.object({ paths: folders }),
    async run({ caches, cacheFolder }, { paths }) {
      for (const cache of caches.touching(cacheFolder, paths)) {
        const others = paths.filter((path) => !cache.entries.has(path));
        const affected = paths.filter((path) => cache.entries.has(path));
        affected.push(...[...cache.entries.keys()].filter((path) => others.some((folder) => isInside(path, folder))));
        for (const path of affected) await refreshQuietly(cache, path);
        if (affected.length > 0) caches.changed.fire();
      }
    },
  }),

  warm: operation({
    input: z.object({ root: z.string(), paths: z.array(z.string()) }),
    async run({ caches, cacheFolder, mostCacheEntries }, { root, paths }) {
      const cache = Object.assign(caches.of(cacheFolder, root), { mostEntries: mostCacheEntries });
      const outcomes: WarmOutcome[] = [];
      for (const path of paths) {
        await letOthersRun();
        try {
          const { entry, changed } = cache.refresh(path);
          outcomes.push(
            entry
              ? { status: changed ? 'warmed' : 'current', tokens: entry.tokens }
              : { status: 'failed', reason: 'binary' },
          );
        } catch (error) {
          if (!(error instanceof Refusal)) throw error;
          outcomes.push({ status: 'failed', reason: error.code });
        }
      }
      caches.changed.fire();
      return outcomes;
    },
  }),

  /** Empties the cache at and below these paths. */
  clearCache: operation({
    input: z.object({ folders }),
    run({ caches, cacheFolder }, input) {
      const paths = caches.entriesUnder(cacheFolder, input.folders).map(({ path }) => path);
      for (const cache of caches.touching(cacheFolder, input.folders)) {
        for (const path of paths) cache.remove(path);
        cache.flush();
      }
      caches.changed.fire();
      return { count: paths.length };
    },
  }),

  earlierText: operation({
    input: z.object({ root: z.string(), path: z.string(), hash: z.string() }),
    run: ({ caches, cacheFolder }, { root, path, hash }) => ({ text: caches.of(cacheFolder, root).textOf(path, hash) }),
  }),

  cachedFiles: operation({
    input: z.object({ folders }),
    run: ({ caches, cacheFolder }, input) =>
      caches.entriesUnder(cacheFolder, input.folders).map(({ versions, stamp, frequency, ...entry }) => entry),
  }),

  cacheSize: operation({
    input: z.object({ folders }),
    run({ caches, cacheFolder }, input) {
      for (const cache of caches.touching(cacheFolder, input.folders)) cache.evict();
      const entries = caches.entriesUnder(cacheFolder, input.folders);
      const sum = (key: 'size' | 'tokens') => entries.reduce((total, entry) => total + entry[key], 0);
      return { files: entries.length, tokens: sum('tokens'), size: sum('size') };
    },
  }),
};
