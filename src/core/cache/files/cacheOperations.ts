import { sep } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { operationsOn } from '../../base/operation';
import { isInside } from '../../base/paths';
import type { FileCaches } from './fileCaches';
import type { CacheEntry, ProjectCache } from './projectCache';

export interface CacheContext {
  caches: FileCaches;
  notifier: { pushToAll: (event: { type: 'forget'; paths: string[] }) => void };
  cacheFolder: string;
  mostCacheEntries?: number;
}

type WarmOutcome = { status: 'warmed' | 'current'; tokens: number } | { status: 'failed'; reason: string };

const operation = operationsOn<CacheContext>();
const folders = z.array(z.string());

/** Refreshes an entry. A file that is gone or that may not be cached has none, and `reason` says why. */
async function refresh(cache: ProjectCache, path: string) {
  await yieldToEventLoop();
  try {
    const { entry, changed } = cache.refresh(path);
    return entry ? { entry, changed } : { reason: 'binary' };
  } catch (error) {
    if (error instanceof Refusal) return { reason: error.code };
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
        cache.maxEntries = mostCacheEntries;
        const { entry } = await refresh(cache, path);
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
        for (const path of affected) await refresh(cache, path);
        if (affected.length > 0) caches.changed.fire();
      }
    },
  }),

  warm: operation({
    input: z.object({ root: z.string(), paths: z.array(z.string()) }),
    async run({ caches, cacheFolder, mostCacheEntries }, { root, paths }) {
      const cache = caches.of(cacheFolder, root);
      cache.maxEntries = mostCacheEntries;
      const outcomes: WarmOutcome[] = [];
      for (const path of paths) {
        const { entry, changed, reason } = await refresh(cache, path);
        if (entry) outcomes.push({ status: changed ? 'warmed' : 'current', tokens: entry.tokens });
        else outcomes.push({ status: 'failed', reason });
      }
      caches.changed.fire();
      return outcomes;
    },
  }),

  /** Empties the cache at and below these paths. */
  clearCache: operation({
    input: z.object({ folders }),
    run({ caches, cacheFolder, notifier }, input) {
      notifier.pushToAll({ type: 'forget', paths: input.folders });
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
      caches.entriesUnder(cacheFolder, input.folders).map(({ path }) => ({ path })),
  }),

  /** What is cached directly in a folder, and a total for each folder in it. */
  cachedFolder: operation({
    input: z.object({ folder: z.string(), limit: z.int() }),
    run({ caches, cacheFolder }, { folder, limit }) {
      const inner = new Map<string, { path: string; files: number; size: number }>();
      const here = new Map<string, CacheEntry>();
      for (const entry of caches.entriesUnder(cacheFolder, [folder])) {
        const end = entry.path.indexOf(sep, folder.length + 1);
        const path = entry.path.slice(0, end);
        const { files = 0, size = 0 } = inner.get(path) ?? {};
        if (end < 0) here.set(entry.path, entry);
        else inner.set(path, { path, files: files + 1, size: size + entry.size });
      }
      const firstOf = <Item extends { path: string }>(items: Map<string, Item>) =>
        [...items.values()].sort((a, b) => (a.path < b.path ? -1 : 1)).slice(0, limit);
      const files = firstOf(here).map(({ path, size, reads, hits, lastRead, versions }) => ({
        path,
        size,
        reads,
        hits,
        isChanged: lastRead !== undefined && lastRead !== versions[0],
      }));
      return { folders: firstOf(inner), files, hasMore: Math.max(inner.size, here.size) > limit };
    },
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
