import type { Work } from '../../bus/tasks/work';
import { Repository } from '../../workspace/repository';
import type { WorkContext } from '../context';
import type { PullState } from '../forge';
import { fetchTarget, forgeOf } from './remote';

/** Asks how an approved task's pull request stands, and records that it has been merged, closed or opened again. */
export async function noticePullRequest(
  context: WorkContext,
  id: string,
  { pullRequest, submission, branch }: Work,
): Promise<PullState | undefined> {
  if (!pullRequest || !submission || !branch?.remote) return undefined;
  const { hub, env } = context;
  const found = await forgeOf(context).stateOf(pullRequest);
  const isClosed = found.state === 'closed';
  if (isClosed !== (pullRequest.isClosed ?? false))
    await hub.call('keepPullRequest', { id, pullRequest: { ...pullRequest, isClosed } });
  // A later submission is not in it, and gets one of its own.
  if (found.state === 'merged' && pullRequest.submission === submission.number) {
    const target = { target: branch.target, remote: branch.remote };
    const tip = await fetchTarget(context, new Repository(submission.project, env), target);
    await hub.call('recordMerge', { id, commit: found.mergeCommit ?? tip, pullRequest: pullRequest.url });
  }
  return found;
}
