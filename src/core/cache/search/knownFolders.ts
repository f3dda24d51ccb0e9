import { dirname, join } from 'node:path';
import { ancestorsOf, entriesOf, isInside } from '../../base/paths';
import { currentStamp } from '../../base/stamp';

const MAX_UNLISTED_FOLDERS = 500;

/** A project's folders with their entries as of the last listing, since a new file shows only in these. */
export class KnownFolders {
  private folders = new Map<string, { stamp: string | undefined; names: string }>();

  constructor(private readonly root: string) {}

  noteListing(files: string[], startedAt: number): void {
    const folders = this.above(files);
    // A new file can also turn up in a folder that is empty, or holds only ignored files so far.
    const limit = folders.size + MAX_UNLISTED_FOLDERS;
    for (const folder of folders) for (const inner of foldersIn(folder)) if (folders.size < limit) folders.add(inner);
    // A folder that changed during the listing is noted as unknown, so that the next search lists again.
    const stateOf = (folder: string) => {
      const stamp = currentStamp(folder, startedAt);
      return { stamp, names: stamp === undefined ? '\0' : joinedNames(folder) };
    };
    this.folders = new Map([...folders].map((folder) => [folder, stateOf(folder)]));
  }

  hasNewNames(): boolean {
    for (const [folder, known] of this.folders) {
      const stamp = currentStamp(folder);
      if (stamp !== undefined && stamp === known.stamp) continue;
      if (joinedNames(folder) !== known.names) return true;
      known.stamp = stamp;
    }
    return false;
  }

  private above(files: string[]): Set<string> {
    const parents = new Set([this.root, ...files.map(dirname)]);
    return new Set([...parents].flatMap(ancestorsOf).filter((folder) => isInside(folder, this.root)));
  }
}

const joinedNames = (folder: string) =>
  entriesOf(folder)
    .map(({ name }) => name)
    .join('/');

const foldersIn = (folder: string) =>
  entriesOf(folder).flatMap((entry) =>
    entry.isDirectory() && !/^(\.git|node_modules)$/.test(entry.name) ? [join(folder, entry.name)] : [],
  );
