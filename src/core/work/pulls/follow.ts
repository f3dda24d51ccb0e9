// One look at an open pull request. What its CI and its reviewers have said goes back to the worker.

import { abbreviate, count } from '../../base/text';
import { quoted } from '../../bus/render';
import type { MergeSite } from '../../bus/tasks/mergeOperations';
import type { PullRequest } from '../../bus/tasks/pullRequest';
import { Repository } from '../../workspace/repository';
import { nameOfTarget } from '../branch';
import type { InputOf, WorkContext } from '../context';
import type { CiState, PullComment, PullState } from '../forge';
import { sendBack } from '../sendBack';
import { noticePullRequest } from './notice';
import { fetchBranch, fetchTarget, forgeOf } from './remote';

/** How long after a push a CI may take to report its first job: one that the repository configures, and any other. */
const [CI_START_MS, OTHER_CI_START_MS] = [120_000, 5000];
/** A quick report, such as a bot's, may come before the jobs of the real CI are known. */
const ALL_JOBS_MS = 45_000;
/** After this, jobs that are still running are no longer waited for. */
const CI_END_MS = 2 * 3_600_000;
const MAX_LOGS = 5;
const MAX_COMMENTS = 50;
const MAX_COMMENT_CHARS = 4000;

export interface Following {
  /** What it waits for, and whether that will come with no person. */
  why: string;
  isPending: boolean;
}

/** Gives undefined once it is merged or closed. Throws `sent_back` where the task has gone back to its worker. */
export async function followPullRequest(context: WorkContext, step: InputOf<'prepareMerge'>) {
  const site = await context.hub.call('prepareMerge', step);
  const { pullRequest, submission } = site.work;
  const pull = await noticePullRequest(context, site.task, site.work);
  if (!pullRequest || pull?.state !== 'open') return undefined;
  const waiting = (why: string, isPending: boolean): Following => ({ why: `${pullRequest.url} ${why}`, isPending });
  const sinceMs = Date.now() - pullRequest.pushedAt;
  const repository = new Repository(submission.project, context.env);
  // The forge may not have seen our push yet, and then all that it says is of the one before.
  if (pull.head !== pullRequest.head && (await repository.isAncestor(pull.head, pullRequest.head)))
    return waiting('does not have its last push', sinceMs < CI_START_MS);

  const forge = forgeOf(context);
  const ci = await forge.ciOf(pullRequest, pull.head);
  const configuredMs = ci.count === 0 ? CI_START_MS : ALL_JOBS_MS;
  const isStarting = sinceMs < (pullRequest.hasCi ? configuredMs : OTHER_CI_START_MS);
  // So that one round has all that there is to mend.
  if (!pull.hasConflicts && ci.running > 0 && sinceMs < CI_END_MS) return waiting('waits for its CI', true);
  const comments = (await forge.commentsOn(pullRequest)).filter(({ id }) => !pullRequest.told?.includes(id));
  if (pull.hasConflicts || ci.failed.length + comments.length > 0)
    throw await passOn(context, site, pullRequest, { pull, ci, comments: comments.slice(0, MAX_COMMENTS) });
  if (isStarting) return waiting('waits for its CI', true);
  return waiting(`${pull.isDraft ? 'is a draft' : 'waits to be merged'}, and ${describeCi(ci)}`, false);
}

function describeCi({ isReadable, count: jobs, running, unfinished }: CiState): string {
  if (!isReadable) return 'your account may not read its CI';
  if (jobs === 0) return 'no CI has reported on it';
  if (running > 0) return 'its CI has not ended';
  return unfinished.length > 0 ? `these jobs have no result: ${unfinished.join(', ')}` : 'its CI has passed';
}

const describeComment = ({ author, path, line, text }: PullComment) =>
  `${author}, who has write access, writes${path ? ` on ${path}${line ? `:${line}` : ''}` : ''}:\n${quoted(abbreviate(text, MAX_COMMENT_CHARS))}`;

async function passOn(
  context: WorkContext,
  site: MergeSite,
  { remote, head }: PullRequest,
  { pull, ci, comments }: { pull: PullState; ci: CiState; comments: PullComment[] },
) {
  const { branch, submission } = site.work;
  const repository = new Repository(submission.project, context.env);
  const logs = [];
  for (const [index, { name, readLog }] of ci.failed.entries())
    logs.push(`The job ${JSON.stringify(name)} failed.${index < MAX_LOGS ? `\n${quoted(await readLog())}` : ''}`);
  const reasons = [
    pull.hasConflicts && `it conflicts with ${nameOfTarget(branch)}`,
    logs.length > 0 && 'its CI has failed',
    comments.length > 0 && `its pull request has ${count(comments.length, 'new comment')}`,
  ];
  const target = await fetchTarget(context, repository, { target: branch.target, remote: branch.remote ?? remote });
  const theirs = pull.head === head ? undefined : await fetchBranch(context, repository, remote, branch.name);
  // A CI tests it together with the target.
  const needsTarget =
    (pull.hasConflicts || logs.length > 0) && (await repository.isAncestor(head, `refs/heads/${branch.name}`));
  const needed = theirs ?? (needsTarget ? target : head);
  return sendBack(context, site, needed, {
    reason: reasons.filter(Boolean).join(', and '),
    request:
      'This comes from its pull request, and not from the user. Resolve any markers, mend what is rightly asked for, and submit again.',
    evidence: [...logs, ...comments.map(describeComment)].join('\n'),
    source: theirs && `${remote}/${branch.name}`,
    told: comments.map(({ id }) => id),
  });
}
