import { setImmediate as letOthersRun } from 'node:timers/promises';
import * as z from 'zod';
import { Refusal } from '../errors';
import { operationsOn } from '../operation';
import type { FileCaches } from './fileCaches';
import { isInside } from './paths';
import type { ProjectCache } from './projectCache';

export interface CacheContext {
  caches: FileCaches;
  cacheFolder: string;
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
    async run({ caches, cacheFolder }, files) {
      for (const { root, path, reads, hits } of files) {
        const cache = caches.of(cacheFolder, root);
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

  earlierText: operation({
    input: z.object({ root: z.string(), path: z.string(), hash: z.string() }),
    run: ({ caches, cacheFolder }, { root, path, hash }) => ({ text: caches.of(cacheFolder, root).textOf(path, hash) }),
  }),

  cachedFiles: operation({
    input: z.object({ folders }),
    run: ({ caches, cacheFolder }, input) =>
      caches.entriesUnder(cacheFolder, input.folders).map(({ versions, stamp, ...entry }) => entry),
  }),

  cacheSize: operation({
    input: z.object({ folders }),
    run({ caches, cacheFolder }, input) {
      const entries = caches.entriesUnder(cacheFolder, input.folders);
      const sum = (key: 'size' | 'tokens') => entries.reduce((total, entry) => total + entry[key], 0);
      return { files: entries.length, tokens: sum('tokens'), size: sum('size') };
    },
  }),
};
