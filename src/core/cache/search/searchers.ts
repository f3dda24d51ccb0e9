import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { operationsOn } from '../../base/operation';
import type { Settings } from '../../settings/schema';
import type { ClientFootprint } from '../../workspace/footprint';
import type { CacheContext } from '../files/cacheOperations';
import { findHome } from './homeFolder';
import type { Ranking } from './projectIndex';
import type { SearchRequest, WorkerReply } from './searchWorker';

const MAX_PROJECTS = 4;
/** Several times what the largest index needs. With the default, V8 lets garbage grow to four times what is alive. */
const HEAP = { maxOldGenerationSizeMb: 1536, maxYoungGenerationSizeMb: 24 };
const IDLE_MS = 15 * 60_000;

/** One project's worker thread. Ending it gives all of the index's memory back. */
class Searcher {
  /** The version of the cache that the worker last heard of. */
  cacheVersion = -1;
  readonly worker: Worker;
  private readonly waiting = new Map<number, (reply: Omit<WorkerReply, 'id'>) => void>();
  private lastId = 0;

  constructor(runtimeFolder: string, onExit: () => void) {
    let failure = 'its index was dropped';
    this.worker = new Worker(join(runtimeFolder, 'search.js'), { resourceLimits: HEAP })
      .on('message', (reply: WorkerReply) => this.waiting.get(reply.id)?.(reply))
      .on('error', (error) => (failure = error.message))
      .on('exit', () => {
        onExit();
        for (const settle of this.waiting.values()) settle({ error: failure });
      });
  }

  async ask(request: SearchRequest): Promise<Ranking | undefined> {
    const id = ++this.lastId;
    this.worker.postMessage({ id, ...request });
    const { result, error } = await new Promise<Omit<WorkerReply, 'id'>>((resolve) => this.waiting.set(id, resolve));
    this.waiting.delete(id);
    if (error) throw new Refusal('search_failed', `The search failed: ${error}.`, 'Try again, or use grep.');
    return result;
  }
}

/** The indexes that are in use. One that has not been for `idleMs` is let go, and built again by the next search. */
export class Searchers {
  private readonly open: LRUCache<string, Searcher>;

  constructor(
    private readonly runtimeFolder: string,
    idleMs = IDLE_MS,
  ) {
    this.open = new LRUCache({
      max: MAX_PROJECTS,
      ttl: idleMs,
      ttlAutopurge: true,
      updateAgeOnGet: true,
      dispose: ({ worker }) => void worker.terminate(),
    });
  }

  of(root: string): Searcher {
    const searcher: Searcher =
      this.open.get(root) ??
      new Searcher(this.runtimeFolder, () => {
        if (this.open.peek(root) === searcher) this.open.delete(root);
      });
    this.open.set(root, searcher);
    return searcher;
  }
}

const operation = operationsOn<
  CacheContext & { searchers: Searchers; settings: () => Settings; footprint: ClientFootprint }
>();

export const searchOperations = {
  /** With no query it only starts the indexing. */
  searchFiles: operation({
    input: z.object({
      root: z.string(),
      home: z.string().default(findHome),
      query: z
        .object({
          text: z.string(),
          folder: z.string(),
          limit: z.int(),
          tracked: z.array(z.string()),
          exclude: z.object({ globs: z.array(z.string()), from: z.array(z.string()) }).optional(),
        })
        .optional(),
    }),
    async run({ searchers, caches, cacheFolder, settings, footprint }, { root, home, query }) {
      const searcher = searchers.of(root);
      const cached =
        searcher.cacheVersion === caches.version
          ? undefined
          : caches.entriesUnder(cacheFolder, [root]).map(({ path }) => path);
      searcher.cacheVersion = caches.version;
      return { ranking: await searcher.ask({ root, home, settings: settings(), footprint, cached, query }) };
    },
  }),
};
