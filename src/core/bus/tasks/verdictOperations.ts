// Stores what a caller has found out about a submission. The checks and the reviewer run in the caller's own process.
import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { busOperation, type BusContext } from '../context';
import { agentAddress } from '../nameSchemas';
import { scopeOf } from '../rooms/routing';
import { keepWork } from './keepWork';
import { assertMay, type TaskAction } from './permissions';
import { evidenceSchema, openCommentsOf, reviewerOf, reviewSchema, verdictOn } from './reviews';
import { describeComment } from './task';
import { taskId } from './taskOperations';
import { currentTask, siteOf } from './taskView';

const MAX_REVIEWS = 20;
const REVIEW: TaskAction = { verb: 'have a review made of', by: ['creator'], from: ['review', 'done'] };

const step = z.object({ id: taskId, agent: agentAddress.optional() });

/** With `seen`, it is refused unless the submission is still that one. */
function prepare(context: BusContext, { id, agent: actor }: z.output<typeof step>, seen?: { tree: string }) {
  const scope = scopeOf(context, { actor, ids: [id] });
  if (scope.room) throw new Refusal('in_room', `${id} is a room's task, which is not reviewed in this way.`);
  const { task, work } = siteOf(context, scope, id);
  const { submission } = task;
  const agent = scope.actor();
  assertMay(task, agent, REVIEW);
  if (task.merge) throw new Refusal('wrong_state', `${id} is merged already.`);
  if (!submission?.change)
    throw new Refusal('no_diff', `${id} has no diff to review.`, submission?.problem ?? 'No snapshot of it was kept.');
  if (seen && seen.tree !== submission.change.tree)
    throw new Refusal('resubmitted', `${id} has been submitted again meanwhile.`, 'Review it again.');
  return { task, agent, work: { ...work, submission: { ...submission, change: submission.change } } };
}

export type ReviewSite = ReturnType<typeof prepare>;

const viewOf = (context: BusContext, id: string) => currentTask(context, scopeOf(context, { ids: [id] }), id);

export const verdictOperations = {
  prepareReview: busOperation({ input: step, run: (context, input) => prepare(context, input) }),

  keepEvidence: busOperation({
    input: step.extend({ tree: z.string(), evidence: evidenceSchema }),
    run(context, { tree, evidence, ...input }) {
      const { task, work } = prepare(context, input, { tree });
      keepWork(context.bus, task, { submission: { ...work.submission, evidence } }, [], context.request);
      return viewOf(context, task.id);
    },
  }),

  keepReview: busOperation({
    input: step.extend({ review: reviewSchema }),
    run(context, { review, ...input }) {
      const { task, work } = prepare(context, input, review);
      const reviews = [...(work.reviews ?? []), review].slice(-MAX_REVIEWS);
      keepWork(context.bus, task, { reviews }, [], context.request);
    },
  }),

  /** Sends a task back with what its reviewer asks for, as that agent's words. */
  returnReviewed: busOperation({
    input: step,
    run(context, input) {
      const { task, work, agent } = prepare(context, input);
      const review = verdictOn(work.reviews, work.submission);
      if (review?.verdict !== 'changes')
        throw new Refusal('wrong_state', `No reviewer asks for changes to ${task.id}.`);
      const comments = openCommentsOf(review);
      context.bus.commit(
        'returnTask',
        {
          id: task.id,
          agent,
          reason: 'its reviewer asks for changes',
          detail:
            'A second agent, which is not the user, has reviewed your work. Mend what it rightly asks for, and say in your summary why you leave anything else. It says:',
          evidence: [review.summary, ...comments.map(describeComment)].join('\n'),
          note: { agent: reviewerOf(task.id), text: review.summary, comments },
          isFeedback: true,
          work: { reviews: work.reviews?.map((each) => (each === review ? { ...each, isSentBack: true } : each)) },
        },
        context.request,
      );
      return viewOf(context, task.id);
    },
  }),
};
