import { oneLine } from '../../base/text';
import { listPaths } from './renderWork';
import type { Evidence, ReviewView } from './reviews';
import { describeComment, shortCommit, type ReviewComment } from './task';

/** A sentence for each of the two questions. */
export function describeEvidence(evidence: Evidence | undefined): string[] {
  if (!evidence) return [];
  const { newTestsFailWithoutChange: fail, oldTestsPassWithChange: pass, reasons, target, changedTests } = evidence;
  const asOf = target ? `, as of ${shortCommit(target)},` : '';
  const where = changedTests.length > 0 ? ` It has changed ${listPaths(changedTests)}.` : '';
  const ofNew = fail
    ? 'Its new tests fail without its change, as they should.'
    : 'Its checks pass with its new tests even without its change, so those show nothing.';
  const ofOld = pass
    ? `With the target's own tests${asOf} its checks still pass.`
    : `The target's own tests${asOf} fail with its change.${where}`;
  return [
    fail === null ? `Nothing shows that its change is tested: ${reasons.newTests ?? ''}.` : ofNew,
    pass === null
      ? `It is not known whether the target's own tests still pass: ${reasons.oldTests ?? ''}.${where}`
      : ofOld,
  ];
}

/** The first line is ours. The rest are the reviewer's words. */
export function describeReview(review: ReviewView | undefined): string[] {
  if (!review) return [];
  const { client, model, verdict, summary, comments, mended, notMended } = review;
  const who = `A second agent (${[client, model].filter(Boolean).join(', ')})`;
  const list = (label: string, all: ReviewComment[]) =>
    all.map((each) => `${label}: ${oneLine(describeComment(each))}`);
  const isApproved = verdict === 'approve';
  return [
    `${who} ${{ approve: 'approves it', changes: 'asks for changes', failed: 'gave no verdict' }[verdict]}:`,
    oneLine(summary),
    ...list(isApproved ? 'Remarks' : 'Asks', comments),
    ...list(isApproved ? 'Not mended, and let pass' : 'Still in dispute', notMended),
    ...list('Mended', mended),
  ];
}
