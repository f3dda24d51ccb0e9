import { lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { entriesOf, listFolder } from '../base/paths';
import { isLeftOverTemporary } from '../base/replaceFile';
import { timeSlicer } from '../base/timeSlicer';

/**
 * Deletes the files below `folder` that were last written before `cutoff`, and the folders that had no other. A folder that has
 * been written since then is left, since someone may be about to put a file in it.
 */
export async function removeExpiredFiles(folder: string, cutoff: number, slicer = timeSlicer()): Promise<void> {
  for (const entry of entriesOf(folder)) {
    const path = join(folder, entry.name);
    const isExpired = isWrittenBefore(path, cutoff);
    if (entry.isDirectory()) await removeExpiredFiles(path, cutoff, slicer);
    if (isExpired && (!entry.isDirectory() || listFolder(path).length === 0))
      rmSync(path, { recursive: true, force: true });
    if (slicer.isDue()) await slicer.rest();
  }
}

/** Those that a killed process left in `folder` itself. */
export function removeTemporaries(folder: string, cutoff: number): void {
  for (const path of listFolder(folder)
    .filter(isLeftOverTemporary)
    .map((name) => join(folder, name)))
    if (isWrittenBefore(path, cutoff)) rmSync(path, { force: true });
}

const isWrittenBefore = (path: string, cutoff: number) =>
  (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) < cutoff;
