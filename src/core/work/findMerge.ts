import type { Work } from '../bus/tasks/work';
import { Repository } from '../workspace/repository';
import { refOfTarget } from './branch';
import { holdsChange } from './change';
import type { WorkContext } from './context';
import { noticePullRequest } from './pulls/notice';
import { removeWorktree } from './removeWorktree';

const COMMITS_SEARCHED = 500;

/** Records each approved task of this project that its target has come to hold without us. Says whether any may have changed. */
export async function noticeMerges(context: WorkContext): Promise<boolean> {
  const { hub, env } = context;
  const tasks = await hub.call('unmergedTasks', {});
  // A forge that cannot be reached is no reason to fail the caller's own step.
  const asked = tasks.filter(({ work }) => work.pullRequest && context.forge);
  const states = await Promise.all(
    asked.map((task) => noticePullRequest(context, task, task.work).catch(() => undefined)),
  );
  for (const [index, { id }] of asked.entries())
    if (states[index]?.state === 'merged') await removeWorktree(context, id);
  let hasFound = asked.length > 0;
  for (const { id, awaitsMerge, work } of tasks) {
    if (!awaitsMerge || !work.submission || (work.pullRequest && !work.pullRequest.isClosed)) continue;
    const repository = new Repository(work.submission.project, env);
    // A repository that cannot be read is none either.
    const target = await repository.resolve(refOfTarget(work.branch)).catch(() => undefined);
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
