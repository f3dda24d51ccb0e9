import { rmSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Emitter } from '../../base/emitter';
import { describeError } from '../../base/errors';
import { isInside, listFolder } from '../../base/paths';
import { shortHash } from './digest';
import { UNREAD_LIFE_MS } from './eviction';
import { ProjectCache, type CacheEntry, type CacheServices } from './projectCache';

/** Every project's cache, in whichever folders the clients keep them. */
export class FileCaches {
  readonly changed = new Emitter();
  private readonly open = new Map<string, ProjectCache>();
  private readonly tidied = new Set<string>();
  private readonly scanned = new Set<string>();

  /** Goes up with every change. */
  version = 0;

  constructor(private readonly services: CacheServices) {
    this.changed.on(() => this.version++);
  }

  of(cacheFolder: string, root: string): ProjectCache {
    if (!this.tidied.has(cacheFolder)) this.removeAbandoned(cacheFolder);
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

  /** Deletes the caches of projects in which nothing has been read for as long as a file is kept. */
  private removeAbandoned(cacheFolder: string): void {
    this.tidied.add(cacheFolder);
    for (const folder of foldersIn(cacheFolder)) {
      const savedAt =
        statSync(join(folder, 'index.json'), { throwIfNoEntry: false })?.mtimeMs ?? statSync(folder).mtimeMs;
      if (this.services.now() - savedAt < UNREAD_LIFE_MS || this.open.get(folder)?.entries.size) continue;
      this.open.delete(folder);
      rmSync(folder, { recursive: true });
    }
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
