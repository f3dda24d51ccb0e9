import { parentPort } from 'node:worker_threads';
import { describeError } from '../../base/errors';
import type { Settings } from '../../settings/schema';
import type { ClientFootprint } from '../../workspace/footprint';
import { ProjectIndex, type Query, type Ranking } from './projectIndex';

// The entry point of a worker thread, which keeps one project's index off the hub's own thread.

export interface SearchRequest {
  root: string;
  home: string;
  settings: Settings;
  footprint: ClientFootprint;
  /** Left out while it is the same as last time. */
  cached?: string[];
  /** With none, indexing is only started. */
  query?: Query;
}

export interface WorkerReply {
  id: number;
  result?: Ranking;
  error?: string;
}

let entry: { index: ProjectIndex; rules: string } | undefined;
/** Kept apart from the index, which starts again when its rules change. */
let cachedPaths: string[] = [];

async function answer({ root, home, settings, footprint, cached, query }: SearchRequest): Promise<Ranking | undefined> {
  const rules = JSON.stringify([home, settings.encoding, settings.secretFiles]);
  cachedPaths = cached ?? cachedPaths;
  if (entry?.rules !== rules) {
    entry = { index: new ProjectIndex(root, home, settings, { runtimeFolder: __dirname, footprint }), rules };
    entry.index.setCached(cachedPaths);
  } else if (cached) entry.index.setCached(cached);
  if (query) return entry.index.search(query);
  await entry.index.catchUp();
  return undefined;
}

parentPort?.on('message', ({ id, ...request }: SearchRequest & { id: number }) => {
  const reply = (outcome: Omit<WorkerReply, 'id'>) => parentPort?.postMessage({ id, ...outcome });
  answer(request).then(
    (result) => reply({ result }),
    (error: unknown) => reply({ error: describeError(error) }),
  );
});
