// The refs that keep tasks' snapshots. Two tasks may have the same tree, and so the same ref.

import { existsSync } from 'node:fs';
import { LONGEST_WAIT_MS } from '../base/operation';
import { Repository } from '../workspace/repository';
import { keepTrees, releaseTrees } from '../workspace/workingTree';
import { findPlace } from '../workspace/worktree';
import { inTurn, type WorkContext } from './context';

export async function keepSnapshots(
  { hub }: WorkContext,
  id: string,
  repository: Repository,
  trees: string[],
): Promise<void> {
  await hub.call('noteSnapshots', { id, project: findPlace(repository.folder).project, trees });
  await keepTrees(repository, trees);
}

/** Deletes the refs that only pruned tasks had in one repository, and gives their number. */
export function deleteUnneededSnapshots(context: WorkContext, project: string): Promise<number> {
  const { hub, env } = context;
  const unneeded = () => hub.call('unneededTrees', { project }, { waitMs: LONGEST_WAIT_MS });
  return inTurn(context, `prune ${project}`, async () => {
    const repository = new Repository(project, env);
    const isThere = existsSync(project);
    const trees = await unneeded();
    if (isThere) await releaseTrees(repository, trees);
    // A task may have taken one up meanwhile. One that does so from now on makes its ref after this deletion.
    const still = new Set(await unneeded());
    const retaken = trees.filter((tree) => !still.has(tree));
    if (isThere && retaken.length > 0) await keepTrees(repository, retaken);
    await hub.call('forgetSnapshots', { project, trees: trees.filter((tree) => still.has(tree)) });
    return isThere ? trees.length - retaken.length : 0;
  });
}
