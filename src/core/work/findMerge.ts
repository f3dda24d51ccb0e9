import type { Work } from '../bus/tasks/work';
import { Repository } from '../workspace/repository';
import { replayChange } from '../workspace/trialMerge';
import { withScratchObjects } from '../workspace/workingTree';
import type { WorkContext } from './context';

const COMMITS_SEARCHED = 500;

/** Records each approved task of this project that its target has come to hold without us. Says whether there was one. */
export async function noticeMerges(context: WorkContext): Promise<boolean> {
  const { hub, env } = context;
  let hasFound = false;
  for (const { id, awaitsMerge, work } of await hub.call('unmergedTasks', {})) {
    if (!awaitsMerge || !work.submission) continue;
    const repository = new Repository(work.submission.project, env);
    // A repository that cannot be read is no reason to fail the caller's own step.
    const target = await repository.tipOf(work.branch.target).catch(() => undefined);
    if (!target || target === work.comparedWith) continue;
    const commit = await findMerge(repository, work, target).catch(() => undefined);
    await (commit ? hub.call('recordMerge', { id, commit }) : hub.call('recordUnmerged', { id, comparedWith: target }));
    hasFound ||= commit !== undefined;
  }
  return hasFound;
}

/** The commit with which `target` holds the approved work, however it got there: merged, squashed or rebased. */
export async function findMerge(
  repository: Repository,
  { checked, submission }: Work,
  target: string,
): Promise<string | undefined> {
  if (checked && (await repository.isAncestor(checked.commit, target))) return checked.commit;
  const change = submission?.change;
  if (!change || change.fileCount === 0) return undefined;
  if (await holdsChange(repository, target, change)) return target;
  // Later commits may have changed the same lines again.
  const log = await repository.run(['rev-list', `--max-count=${COMMITS_SEARCHED}`, '--format=%T', target]);
  // An older commit with these very files is one that the task reverts to.
  const trees = log.split('\n').filter((line) => !line.startsWith('commit '));
  const at = trees.indexOf(change.tree);
  const baseAt = trees.indexOf(change.base);
  return at >= 0 && at < baseAt ? target : undefined;
}

/** Whether to make the change on `commit` would leave that as it is. */
export function holdsChange(
  repository: Repository,
  commit: string,
  change: { base: string; tree: string },
): Promise<boolean> {
  return withScratchObjects(repository, async (scratch) => {
    const tree = await scratch.treeOf(commit);
    const merged = await replayChange(scratch, change, tree);
    return merged?.tree === tree && merged.conflicts.length === 0;
  });
}
