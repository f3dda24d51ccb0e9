// What is known of a submission beyond its checks: the evidence of its tests, and a second agent's verdicts.
import * as z from 'zod';
import { reviewComments } from './comments';
import type { ReviewComment } from './task';

/** Each answer is null where the question does not apply or cannot be told, and then has its reason. */
export const evidenceSchema = z.object({
  newTestsFailWithoutChange: z.boolean().nullable(),
  oldTestsPassWithChange: z.boolean().nullable(),
  reasons: z.object({ newTests: z.string().optional(), oldTests: z.string().optional() }),
  /** The target's commit that it was tried on. With none, it was tried on the files from which it began. */
  target: z.string().optional(),
  /** The target's test files that it has changed or removed. */
  changedTests: z.array(z.string()),
  /** How the target's tests fail with its change. */
  failure: z.string().optional(),
  /** They fail or cannot be tried, and what it has done to the tests would hide that from a merge. */
  changesExpectations: z.boolean().optional(),
});

export const reviewSchema = z.object({
  /** The submission that it is of. */
  submission: z.int(),
  tree: z.string(),
  client: z.string(),
  model: z.string().optional(),
  /** With `failed` there was no verdict, and `summary` says why. */
  verdict: z.enum(['approve', 'changes', 'failed']),
  summary: z.string(),
  comments: reviewComments.default([]),
  /** What was still asked of the submission before, and whether the reviewer finds it done. */
  earlier: z.array(reviewComments.element.extend({ isMended: z.boolean() })).default([]),
  /** It was shown all that was changed in the target's tests, and how those fail. */
  sawOldTests: z.boolean().optional(),
  isSentBack: z.boolean().optional(),
});

export type Evidence = z.output<typeof evidenceSchema>;
export type Review = z.output<typeof reviewSchema>;

export interface Reviewed {
  number: number;
  change?: { tree: string };
}

/** No agent can have this name. */
export const reviewerOf = (id: string): string => `reviewer of ${id}`;
export const reviewedBy = (name: string): string | undefined => /^reviewer of (.+)$/.exec(name)?.[1];

export const reviewsOf = (reviews: Review[] = [], submission?: Reviewed): Review[] =>
  reviews.filter((review) => review.submission === submission?.number && review.tree === submission.change?.tree);

/** A reviewer that got nowhere does not undo a verdict. */
export function verdictOn(reviews: Review[] | undefined, submission?: Reviewed): Review | undefined {
  const own = reviewsOf(reviews, submission);
  return own.findLast(({ verdict }) => verdict !== 'failed') ?? own.at(-1);
}

export const openCommentsOf = ({ earlier, comments }: Review): ReviewComment[] => [
  ...earlier.flatMap(({ isMended, ...comment }) => (isMended ? [] : [comment])),
  ...comments,
];

/** The last verdict on each submission up to this one. */
export function roundsUpTo(reviews: Review[] = [], submission: number): Review[] {
  const verdicts = reviews.filter((review) => review.verdict !== 'failed' && review.submission <= submission);
  return verdicts.filter((review, index) => verdicts[index + 1]?.submission !== review.submission);
}

/** The review of a submission as people and programs are shown it, with what earlier rounds have had mended. */
export function reviewViewOf(reviews: Review[] | undefined, submission?: Reviewed) {
  const review = verdictOn(reviews, submission);
  if (!review) return undefined;
  const { client, model, verdict, summary, comments, earlier } = review;
  const pick = (all: Review['earlier'], wanted: boolean) =>
    all.flatMap(({ isMended, ...comment }) => (isMended === wanted ? [comment] : []));
  const judged = roundsUpTo(reviews, review.submission).flatMap((round) => round.earlier);
  return { client, model, verdict, summary, comments, mended: pick(judged, true), notMended: pick(earlier, false) };
}

export type ReviewView = NonNullable<ReturnType<typeof reviewViewOf>>;
