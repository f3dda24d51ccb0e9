import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { Emitter } from '../../base/emitter';
import { describeError } from '../../base/errors';
import { isInside, listFolder } from '../../base/paths';
import { timeSlicer } from '../../base/timeSlicer';
import { removeTemporaries } from '../../storage/expiredFiles';
import { shortHash } from './digest';
import { ProjectCache, type CacheEntry, type CacheServices } from './projectCache';

/** Every project's cache, in whichever folders the clients keep them. */
export class FileCaches {
  readonly changed = new Emitter();
  private readonly open = new Map<string, ProjectCache>();
  private readonly scanned = new Set<string>();

  /** Goes up with every change. */
  version = 0;

  constructor(private readonly services: CacheServices) {
    this.changed.on(() => this.version++);
  }

  of(cacheFolder: string, root: string): ProjectCache {
    const name = basename(root).replace(/[^\w-]/g, '_');
    const folder = join(cacheFolder, `${name.slice(0, 40)}-${shortHash(this.services.digest(root))}`);
    let cache = this.open.get(folder);
    if (cache?.root !== root) {
      cache = new ProjectCache(folder, root, this.services);
      this.open.set(folder, cache);
    }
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

  /** Stores what was just written, once the reply has gone. */
  rememberSoon(cacheFolder: string, root: string, path: string, bytes: Buffer, digest: string): void {
    setTimeout(() => {
      try {
        const cache = this.of(cacheFolder, root);
        cache.noteReads(cache.remember(path, bytes, digest), 0, 0);
        this.changed.fire();
      } catch (error) {
        this.services.log(`${path} was not cached. ${describeError(error)}`);
      }
    });
  }

  /** Deletes the caches of worktrees that are gone, or in which nothing has been read for as long as a file is kept. */
  async removeAbandoned(cacheFolder: string): Promise<void> {
    const slicer = timeSlicer();
    for (const folder of foldersIn(cacheFolder)) {
      const cache = this.open.get(folder) ?? new ProjectCache(folder, undefined, this.services);
      cache.evict();
      cache.flush();
      if (cache.entries.size === 0 || !existsSync(cache.root)) {
        if (this.open.delete(folder)) this.changed.fire();
        await rm(folder, { recursive: true, force: true, maxRetries: 3 });
      } else removeTemporaries(folder, this.services.now());
      if (slicer.isDue()) await slicer.rest();
    }
    // One that was only looked at has no folder.
    for (const [folder, { entries }] of this.open)
      if (entries.size === 0 && !existsSync(folder)) this.open.delete(folder);
  }

  flush(): void {
    for (const cache of this.open.values()) cache.flush();
  }

  private scan(cacheFolder: string): void {
    if (this.scanned.has(cacheFolder)) return;
    this.scanned.add(cacheFolder);
    for (const folder of foldersIn(cacheFolder)) {
      if (!this.open.has(folder)) this.open.set(folder, new ProjectCache(folder, undefined, this.services));
    }
  }
}

const foldersIn = (cacheFolder: string) =>
  listFolder(cacheFolder)
    .filter((name) => /-[0-9a-f]{16}$/.test(name))
    .map((name) => join(cacheFolder, name));
