import { LRUCache } from 'lru-cache';
import { FolderWatch, type Watched } from '../core/cache/search/folderWatch';
import type { Reply } from './tool';

/** One agent's latest searches. While the kernel says that no file has changed, a repeat need not even ask the hub. */
export class SearchMemory {
  private readonly replies = new LRUCache<string, { version: string; reply: Reply }>({ max: 16 });
  /** `isConfirmed`: the hub has said since the watch began that the index is still at `version`. */
  private own: { watch: FolderWatch; version: string; isConfirmed: boolean } | undefined;

  private doubts = 0;

  async recall(key: string): Promise<{ version: string; reply: Reply; isCurrent: boolean } | undefined> {
    const [earlier, own] = [this.replies.get(key), this.own];
    const isCurrent = own?.isConfirmed === true && own.version === earlier?.version && (await own.watch.isQuiet());
    return earlier && { ...earlier, isCurrent };
  }

  remember(key: string, version: string, reply: Reply): void {
    this.replies.set(key, { version, reply });
  }

  /** A file that an ignore rule names joins the index when it is cached, which no watch shows. */
  readonly doubt = (): void => {
    this.doubts++;
    if (this.own) this.own.isConfirmed = false;
  };

  /** Runs a search in the hub, and takes over the watch that it offers if it finds nothing changed. */
  async watching<Found extends { version: string; watched?: Watched }>(
    root: string,
    search: (wantsWatch: boolean) => Promise<Found | undefined>,
  ): Promise<Found | undefined> {
    const before = this.own?.watch.isWatching() ? this.own : undefined;
    const { doubts } = this;
    const found = await search(!before);
    if (before && before.version === found?.version) before.isConfirmed = doubts === this.doubts;
    else before?.watch.stop();
    if (found?.watched) {
      this.own?.watch.stop();
      this.own = { watch: new FolderWatch(root), version: found.version, isConfirmed: false };
      this.own.watch.start(found.watched);
    }
    return found;
  }
}
