import { createPatch, OMIT_HEADERS } from 'diff';
import { countLines } from '../../base/lines';
import { estimateTokens } from '../../usage/tokens';

/** Bounds the work without making the outcome depend on the machine's load. */
const MAX_EDITS = 1000;
const MAX_TOKENS_WITH_FULL_CONTEXT = 130;
const MIN_TOKENS_WORTH_A_DIFF = 200;

/** The hunks that turn `before` into `after`, or undefined if they differ too much to work out. */
export function unifiedDiff(
  before: string,
  after: string,
  context = countLines(after) < 100 ? 2 : 3,
): string | undefined {
  return createPatch('', before, after, '', '', { context, maxEditLength: MAX_EDITS, headerOptions: OMIT_HEADERS });
}

/** The same, but only where a reader is better off with it than with the whole text. */
export function worthwhileDiff(before: string, after: string): string | undefined {
  if (after.length < 4000 && estimateTokens(after) < MIN_TOKENS_WORTH_A_DIFF) return undefined;
  const roomy = unifiedDiff(before, after);
  // The reader holds the rest of the file, and a larger change is easy to place by its own lines.
  const diff = roomy && estimateTokens(roomy) > MAX_TOKENS_WITH_FULL_CONTEXT ? unifiedDiff(before, after, 1) : roomy;
  return diff && diff.length < 0.9 * after.length ? diff : undefined;
}
