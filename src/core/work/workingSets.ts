import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { DAY_MS } from '../base/clock';
import { loadJsonOrDiscard, saveLazily } from '../storage/savedValue';
import { workedFileSchema, WorkingSet } from './workingSet';

/** As long as a client keeps a session that could be resumed. */
export const WORKING_SET_LIFE_MS = 30 * DAY_MS;

/** The working sets of one endpoint. Those with edits are saved, since a session is often resumed only to be compacted. */
export class WorkingSets {
  private readonly open = new LRUCache<string, { set: WorkingSet; saving: ReturnType<typeof saveLazily> }>({ max: 64 });

  constructor(
    private readonly folder: string,
    private readonly log: (message: string) => void,
  ) {}

  of(key: string): WorkingSet {
    return this.entryOf(key).set;
  }

  update(key: string, change: (set: WorkingSet) => void): void {
    const { set, saving } = this.entryOf(key);
    change(set);
    if (set.hasEdits) saving.request();
  }

  flush(): void {
    for (const { saving } of this.open.values()) saving.flush();
  }

  private entryOf(key: string) {
    let entry = this.open.get(key);
    if (entry) return entry;
    const path = join(this.folder, `${createHash('sha256').update(key).digest('hex').slice(0, 20)}.json`);
    const set = new WorkingSet(loadJsonOrDiscard(path, z.array(workedFileSchema), this.log));
    entry = { set, saving: saveLazily(path, () => set.files, this.log) };
    this.open.set(key, entry);
    return entry;
  }
}
