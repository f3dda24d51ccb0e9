import { once } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Wanted } from '../../core/usage/advice/appliedChanges';
import type { Attribution } from '../../core/usage/attribution';
import type { Figures, Part, Tuning } from '../../webview/pages/cost/contract';
import type { Editor } from '../editor';

export interface CostQuery {
  days?: number;
  part?: Part;
  /** With none, all. */
  projects?: string[];
  /** Whose project settings are in force. */
  folder?: string;
  /** The hub's, if it runs. */
  attribution?: Attribution;
  isTotalOnly?: boolean;
}

export interface CostReading {
  /** In all projects, whatever was asked. */
  todayUsd?: number;
  figures?: Figures;
  tuning?: Tuning;
  /** What each piece of advice would write. */
  changes?: Wanted[];
  problem?: string;
}

// One reading at a time, so that the second finds the sums of the first.
let latest: Promise<unknown> = Promise.resolve();

/** Reads the clients' transcripts, with no need of the hub. `onProgress` gets all that is known so far. */
export function readCost(
  { runtimeFolder, today }: Editor,
  query: CostQuery,
  onProgress?: (reading: CostReading) => void,
) {
  const read = async () => {
    const reading: CostReading = {};
    const worker = new Worker(join(runtimeFolder, 'extension.cost.js'), { workerData: query });
    worker.on('message', (part: CostReading) => {
      Object.assign(reading, part);
      onProgress?.(reading);
    });
    await once(worker, 'exit');
    if (reading.problem) throw new Error(reading.problem);
    if (today.usd !== reading.todayUsd) {
      today.usd = reading.todayUsd;
      today.changed.fire();
    }
    return reading;
  };
  const next = latest.then(read, read);
  latest = next;
  return next;
}
