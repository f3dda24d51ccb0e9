import { statfsSync, watch, type FSWatcher } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { currentStamp } from '../../base/stamp';

/** ext, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs. Elsewhere another machine may write without this kernel knowing. */
const LOCAL_FILE_SYSTEMS = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0x01021994, 0x794c7630];
/** The user's watches are limited, and the editor needs them too. */
const MAX_FOLDERS = 5000;

export interface Watched {
  folders: string[];
  lifeMs: number;
}

/**
 * Tells that nothing in some folders has changed, without looking at their files. Unlike an editor's watcher, Linux queues
 * its event before the write returns, so no change can overtake it. It does not report writes through a memory map or through
 * a hard link elsewhere, which is why a watch has a short life. On other systems it never vouches.
 */
export class FolderWatch {
  private watchers: FSWatcher[] = [];
  private expiry: NodeJS.Timeout | undefined;
  private rootStamp: string | undefined;

  constructor(private readonly root: string) {}

  isWatching(): boolean {
    return this.watchers.length > 0;
  }

  /** Whatever was true of the files when this returned stays true for as long as `isQuiet` says so. */
  start({ folders, lifeMs }: Watched): void {
    this.stop();
    this.rootStamp = currentStamp(this.root);
    if (process.platform !== 'linux' || folders.length > MAX_FOLDERS || !this.rootStamp) return;
    try {
      for (const folder of folders) {
        if (!LOCAL_FILE_SYSTEMS.includes(statfsSync(folder).type)) return this.stop();
        this.watchers.push(watch(folder, { persistent: false }, this.stop).on('error', this.stop));
      }
      this.expiry = setTimeout(this.stop, lifeMs).unref();
    } catch {
      this.stop(); // A folder has gone, or there are no watches left.
    }
  }

  async isQuiet(): Promise<boolean> {
    // Between two turns the event loop polls, and so takes in every event that was queued before the question.
    for (let turn = 0; turn < 2 && this.isWatching(); turn++) await nextTurn();
    // No event tells that a folder above the root was replaced.
    if (this.isWatching() && currentStamp(this.root) !== this.rootStamp) this.stop();
    return this.isWatching();
  }

  readonly stop = (): void => {
    clearTimeout(this.expiry);
    for (const watcher of this.watchers.splice(0)) watcher.close();
  };
}
