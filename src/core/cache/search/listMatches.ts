import { dirname, join, resolve } from 'node:path';
import { entriesOf, isInside } from '../../base/paths';
import { spelling } from '../../base/platform';
import type { FileAccess } from '../../workspace/access';
import { globScope } from '../../workspace/glob';
import { listFiles, type RipgrepOptions } from '../../workspace/ripgrep';

/**
 * The files that a glob matches, and the folders that it matches unless they show through those files. The name of a folder
 * lists what is in it, and a final slash after a wildcard asks for folders only.
 */
export async function listMatches(access: FileAccess, given: string, directory: string, options: RipgrepOptions) {
  const pattern = spelling.slashGlob(given);
  const start = access.locateExistingFolder(directory).path;
  const isFolder = access.stat(resolve(start, pattern))?.isDirectory() === true;
  const glob = pattern.replace(/(?<=.)\/+$/, '');
  const { targets, includes } = globScope(access, isFolder ? `${glob}/*` : glob, start);
  const { paths, trouble } = await listFiles(targets, options);
  const permits = access.filter();

  // ripgrep passes over links, and shows no folder that is empty or ignored. Those of the first level are added.
  const entries = targets.flatMap((target) =>
    entriesOf(target)
      .filter((entry) => !entry.isFile() && entry.name !== '.git')
      .map(({ name }) => join(target, name))
      .filter((path) => includes(path) && access.mayRead(path)),
  );
  const wantsFiles = isFolder || glob === pattern;
  const files = [...paths, ...entries.filter((path) => access.stat(path)?.isFile())]
    .filter((path) => wantsFiles && includes(path) && permits(path))
    .sort();
  const shown = foldersAbove(files, targets);
  const folders = new Set([
    ...foldersAbove(paths, targets),
    ...entries.filter((path) => access.stat(path)?.isDirectory()),
  ]);
  return {
    files,
    folders: [...folders].filter((path) => !shown.has(path) && includes(path) && permits(join(path, 'file'))).sort(),
    trouble,
  };
}

/** Each folder between `targets` and the files. */
function foldersAbove(files: string[], targets: string[]): Set<string> {
  const folders = new Set(files.map(dirname));
  for (const folder of folders) folders.add(dirname(folder));
  return new Set(
    [...folders].filter((folder) => targets.some((target) => folder !== target && isInside(folder, target))),
  );
}
