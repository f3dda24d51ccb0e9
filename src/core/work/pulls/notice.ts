import { isOpen, type Task } from '../../bus/tasks/task';
import type { Work } from '../../bus/tasks/work';
import { Repository } from '../../workspace/repository';
import type { WorkContext } from '../context';
import type { PullState } from '../forge';
import { fetchTarget, forgeOf } from './remote';

/** Asks how an unfinished task's pull request stands, and records that it has been merged, closed or opened again. */
export async function noticePullRequest(
  context: WorkContext,
  { id, status }: Pick<Task, 'id' | 'status'>,
  { pullRequest, submission, branch }: Work,
): Promise<PullState | undefined> {
  if (!pullRequest || !submission || !branch?.remote) return undefined;
  const { hub, env } = context;
  const found = await forgeOf(context).stateOf(pullRequest);
  const isClosed = found.state === 'closed';
  if (isClosed !== (pullRequest.isClosed ?? false))
    await hub.call('keepPullRequest', { id, pullRequest: { ...pullRequest, isClosed } });
  if (found.state !== 'merged') return found;

  const tip = await fetchTarget(context, new Repository(submission.project, env), {
    target: branch.target,
    remote: branch.remote,
  });
  // Work that has been submitted since is not in it, and has yet to land. Any other stays in its worktree.
  if (!isOpen({ status }) && submission.change?.tree !== pullRequest.tree)
    await hub.call('keepPullRequest', { id, pullRequest: null });
  else await hub.call('recordMerge', { id, commit: found.mergeCommit ?? tip, pullRequest: pullRequest.url });
  return found;
}
