// What `oracle tune` has found in what happened, beside what it predicts.
import { action, renderLines } from '../../base/actions';
import { count, formatNumber } from '../../base/text';
import { formatUsd } from '../prices';
import { localDay } from '../tally';
import { MIN_TASKS, nameStart } from '../taskCosts';
import { MIN_REQUESTS } from './changes';
import type { QueueAdvice } from './queueStart';
import { describePercents, describeSaving } from './ranges';
import type { Restarts, Review } from './review';

const VERDICTS = { paid: 'It paid.', unclear: 'It may not have paid.', didNotPay: 'It did not pay.' };

type Judged = Extract<Review, { usd: number }>;

function describeVerdict(review: Review): string {
  if (review.verdict === 'notDue') return `What it saved is worked out from ${localDay(new Date(review.dueAt))} on.`;
  if (review.verdict === 'tooFew')
    return `${count(review.requests, 'request')} since then cannot tell what it saved. It takes ${MIN_REQUESTS}.`;
  return VERDICTS[review.verdict];
}

const describeSaved = ({ usd, savedUsd, requests }: Judged) =>
  `${describeSaving(savedUsd, usd + (savedUsd.low + savedUsd.high) / 2)}, modelled by replaying ${count(requests, 'request')} without it`;

export const describeReview = (review: Review): string =>
  `${describeVerdict(review)}${'usd' in review ? ` It saved ${describeSaved(review)}.` : ''}`;

export function renderReview(review: Review): string[] {
  const { id, appliedAt, promisedShare } = review;
  const heading = `${id}, applied on ${localDay(new Date(appliedAt))}: ${describeVerdict(review)}`;
  if (!('usd' in review)) return [heading];
  return [
    heading,
    `  Promised  ${promisedShare ? `${describePercents(promisedShare, 1)} of the bill` : 'Not recorded'}`,
    `  Saved     ${describeSaved(review)}`,
    ...(review.restarts ? [`  Counted   ${describeRestarts(review.restarts)}`] : []),
    ...(review.verdict === 'paid' ? [] : [`  ${renderLines([action('undoChange', id)])}`]),
  ];
}

function describeRestarts({ compactions, clears, filesReadAgain, tokensReadAgain }: Restarts): string {
  const cleared = clears > 0 ? [count(clears, 'new conversation')] : [];
  if (compactions === 0) return cleared[0] ?? 'No compaction or new conversation came of it';
  const size = filesReadAgain > 0 ? ` (about ${formatNumber(tokensReadAgain)} tokens)` : '';
  return [
    ...cleared,
    `${count(compactions, 'compaction')}, and then ${count(filesReadAgain, 'file')} read again${size}`,
  ].join('; ');
}

export function renderQueueAdvice({ verdict, starts, actions }: QueueAdvice): string[] {
  const [best] = starts;
  const finding = {
    advised: `Start with ${best ? nameStart(best) : ''}. It has the lowest price for a merged task, though the tasks differed too.`,
    tooClose: 'The prices of a merged task are too close to tell where to start.',
    tooFew: `There are too few tasks to tell where to start. It takes ${MIN_TASKS} finished ones for each of two first models.`,
  };
  return [
    `The queue: ${finding[verdict]}`,
    ...starts.map((start) => {
      const price =
        start.usdPerMerged === null ? '' : `, at ${formatUsd(start.usdPerMerged)} each with the work that did not land`;
      return `  ${nameStart(start)}: ${start.merged} of ${start.tasks} merged${price}`;
    }),
    ...actions.map((each) => `  ${renderLines([each])}`),
  ];
}
