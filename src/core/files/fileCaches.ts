import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Emitter } from '../emitter';
import { unlessMissing } from '../errors';
import { shortHash } from './digest';
import { isInside } from './paths';
import { ProjectCache, type CacheEntry, type CacheServices } from './projectCache';

/** Every project's cache, in whichever folders the clients keep them. */
export class FileCaches {
  readonly changed = new Emitter();
  private readonly open = new Map<string, ProjectCache>();
  private readonly scanned = new Set<string>();

  constructor(private readonly services: CacheServices) {}

  of(cacheFolder: string, root: string): ProjectCache {
    const name = `${basename(root)
      .replace(/[^\w-]/g, '_')
      .slice(0, 40)}-${shortHash(this.services.digest(root))}`;
    const folder = join(cacheFolder, name);
    let cache = this.open.get(folder);
    if (cache?.root !== root) this.open.set(folder, (cache = new ProjectCache(folder, root, this.services)));
    return cache;
  }

  /** The caches that can hold files below any of `folders`. */
  touching(cacheFolder: string, folders: string[]): ProjectCache[] {
    this.scan(cacheFolder);
    const overlaps = (root: string) => folders.some((folder) => isInside(root, folder) || isInside(folder, root));
    return [...this.open.values()].filter(({ root }) => root && overlaps(root));
  }

  entriesUnder(cacheFolder: string, folders: string[]): CacheEntry[] {
    return this.touching(cacheFolder, folders)
      .flatMap(({ entries }) => [...entries.values()])
      .filter(({ path }) => folders.some((folder) => isInside(path, folder)));
  }

  flush(): void {
    for (const cache of this.open.values()) cache.flush();
  }

  private scan(cacheFolder: string): void {
    if (this.scanned.has(cacheFolder)) return;
    this.scanned.add(cacheFolder);
    for (const name of unlessMissing(() => readdirSync(cacheFolder)) ?? []) {
      const folder = join(cacheFolder, name);
      const isOurs = /-[0-9a-f]{16}$/.test(name);
      if (isOurs && !this.open.has(folder)) this.open.set(folder, new ProjectCache(folder, undefined, this.services));
    }
  }
}
