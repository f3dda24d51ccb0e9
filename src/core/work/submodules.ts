// A snapshot holds only the id of a submodule's commit. The commit itself may exist nowhere but in the task's worktree.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../base/errors';
import { listPaths } from '../bus/tasks/renderWork';
import type { Change } from '../bus/tasks/work';
import { listWithMode, SUBMODULE_MODE } from '../workspace/objects';
import type { Repository } from '../workspace/repository';

const ANY_UNPUSHED = ['rev-list', '--max-count=1', '--not', '--remotes', '--tags', '--not'];

export const hasSubmodules = ({ folder }: Repository): boolean => existsSync(join(folder, '.gitmodules'));

/** Puts each at the commit that the index names, and gives git's run if that fails. */
export async function checkOutSubmodules(repository: Repository, { force = false, onlyMissing = false } = {}) {
  if (!hasSubmodules(repository)) return undefined;
  const isMissing = (path: string) => !existsSync(join(repository.folder, path, '.git'));
  const paths = onlyMissing ? (await listWithMode(repository, SUBMODULE_MODE)).filter(isMissing) : [];
  if (onlyMissing && paths.length === 0) return undefined;
  const flags = ['--init', '--recursive', '--checkout', ...(force ? ['--force'] : [])];
  const run = await repository.attempt(['submodule', '--quiet', 'update', ...flags, '--', ...paths]);
  return run.exitCode === 0 ? undefined : run;
}

/** A check would otherwise pass on files that are never merged. */
export async function assertSubmodulesCommitted(repository: Repository): Promise<void> {
  if (!hasSubmodules(repository)) return;
  const rows = await repository.list(['status', '--porcelain=v2', '-z', '--no-renames', '--ignore-submodules=none']);
  const dirty = rows.flatMap((row) => /^1 .. S.(?:M.|.U) (?:\S+ ){5}(.*)$/s.exec(row)?.[1] ?? []);
  if (dirty.length > 0)
    throw new Refusal(
      'dirty_submodule',
      `There are uncommitted changes in the submodule ${listPaths(dirty)}.`,
      'Undo them, or commit and push them there first.',
    );
}

/** The target would otherwise name a commit that no other checkout can fetch. */
export async function assertSubmodulesPushed(repository: Repository, { files }: Change): Promise<void> {
  for (const { path } of files) {
    const folder = join(repository.folder, path);
    if (existsSync(join(folder, '.git')) && (await repository.at(folder).line([...ANY_UNPUSHED, 'HEAD'])))
      throw new Refusal(
        'unpushed_submodule',
        `The submodule ${listPaths([path])} is at a commit that its remote lacks, so no other checkout could fetch it.`,
        'Push it from there first.',
      );
  }
}

/** Whether a submodule has files, commits or a stash that would go with the worktree. */
export async function hasWorkInSubmodules(repository: Repository): Promise<boolean> {
  const findsAny = async (command: string[]) =>
    (await repository.ask(['submodule', '--quiet', 'foreach', '--recursive', 'git', ...command])) !== '';
  return (await findsAny(['status', '--porcelain'])) || findsAny([...ANY_UNPUSHED, '--all']);
}
