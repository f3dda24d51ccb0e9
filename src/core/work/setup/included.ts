// The ignored files, such as `.env`, that `.worktreeinclude` has copied into each new checkout.

import { constants, cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Repository } from '../../workspace/repository';
import { ignoredAmong } from '../../workspace/workingTree';

const INCLUDE_FILE = '.worktreeinclude';

export interface Included {
  from: string;
  paths: string[];
  /** Those that the new checkout does not ignore, and would commit. */
  skipped: string[];
}

export async function findIncluded(source: Repository, checkout: string): Promise<Included> {
  const hasList = existsSync(join(source.folder, INCLUDE_FILE));
  const named = hasList
    ? await source.list(['ls-files', '-z', '--others', '--ignored', `--exclude-from=${INCLUDE_FILE}`])
    : [];
  const ignored = await ignoredAmong(
    source,
    named.filter((path) => !path.endsWith('/')),
  );
  const paths = new Set(await ignoredAmong(source.at(checkout), ignored));
  return { from: source.folder, paths: [...paths], skipped: ignored.filter((path) => !paths.has(path)) };
}

export function copyIncluded({ from, paths }: Included, checkout: string): void {
  for (const path of paths)
    cpSync(join(from, path), join(checkout, path), {
      force: false,
      verbatimSymlinks: true,
      mode: constants.COPYFILE_FICLONE,
    });
}
