// Which of the repository's files a set-up depends on. One that also builds or generates code depends on the sources, so a list
// of lockfiles cannot tell. The file system can: it notes when each file is read.

import { lstatSync, lutimesSync, readFileSync } from 'node:fs';
import { extname, join, posix } from 'node:path';
import { flatMapInSlices } from '../../base/timeSlicer';
import { diffTrees, SUBMODULE_MODE, TREE_MODE } from '../../workspace/objects';
import type { Repository } from '../../workspace/repository';
import { foldersAround } from '../../workspace/untracked';
import { isManifest } from './installers';

export interface SetupInputs {
  tree: string;
  /** The files that were read and the folders that were listed. Undefined where the file system does not note that. */
  read?: string[];
}

const TOP = '.';
/** Tools look for such a file by its name, which leaves no trace while it is missing. */
const LOOKED_FOR = /^\.|config|rc(\.|$)|\.(toml|ya?ml|ini|cfg|gyp)$/i;

/** Gives what `action` has read, as `SetupInputs` has it. */
export async function watchReads(checkout: Repository, action: () => Promise<void>): Promise<string[] | undefined> {
  const files = await checkout.list(['ls-files', '-z', '--recurse-submodules']);
  const paths = [...new Set([TOP, ...files.flatMap((path) => [path, ...foldersAround(path)])])];
  const statsOf = (path: string) => lstatSync(join(checkout.folder, path), { throwIfNoEntry: false });
  const wasRead = (path: string) => statsOf(path)?.atimeMs !== 0;
  function forget(path: string): [] {
    const stats = statsOf(path);
    if (stats) lutimesSync(join(checkout.folder, path), 0, stats.mtimeMs / 1000);
    return [];
  }

  forget('.git');
  readFileSync(join(checkout.folder, '.git'));
  if (!wasRead('.git')) return action().then(() => undefined);
  await flatMapInSlices(paths, forget);
  await action();
  return flatMapInSlices(paths, (path) => (wasRead(path) ? [path] : []));
}

/** Whether the set-up would do the same for the commit that is checked out now. */
export async function hasSameInputs(checkout: Repository, inputs: SetupInputs): Promise<boolean> {
  const changes = await diffTrees(checkout, ['-t', inputs.tree, 'HEAD']).catch(() => undefined);
  if (!changes || !inputs.read) return changes?.length === 0;
  const read = new Set(inputs.read);
  const foldersRead = new Set([TOP, ...inputs.read.map((path) => posix.dirname(path))]);
  const kindsRead = new Set(inputs.read.map((path) => extname(path)));
  return !changes.some(({ path, mode, status }) => {
    if (mode === TREE_MODE && status === 'M') return false;
    if (read.has(path) || isManifest(path) || mode === SUBMODULE_MODE) return true;
    const folder = posix.dirname(path);
    if (status === 'A' && mode !== TREE_MODE && LOOKED_FOR.test(posix.basename(path)) && foldersRead.has(folder))
      return true;
    // Most programs list the folder in which they start, so there only a file of a kind that was read counts.
    return status !== 'M' && read.has(folder) && (folder !== TOP || kindsRead.has(extname(path)));
  });
}
