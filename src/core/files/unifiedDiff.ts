import { createPatch, OMIT_HEADERS } from 'diff';
import { estimateTokens } from '../savings/tokens';
import { countLines } from './lines';

/** Bounds the work without making the outcome depend on the machine's load. */
const MOST_EDITS = 1000;
const LEAST_TOKENS_WORTH_A_DIFF = 200;

/** The hunks that turn `before` into `after`, or undefined if they differ too much to work out. */
export function unifiedDiff(before: string, after: string): string | undefined {
  const context = countLines(after) < 100 ? 2 : 3;
  return createPatch('', before, after, '', '', { context, maxEditLength: MOST_EDITS, headerOptions: OMIT_HEADERS });
}

/** The same, but only where a reader is better off with it than with the whole text. */
export function worthwhileDiff(before: string, after: string): string | undefined {
  if (after.length < 4000 && estimateTokens(after) < LEAST_TOKENS_WORTH_A_DIFF) return undefined;
  const diff = unifiedDiff(before, after);
  return diff && diff.length < 0.9 * after.length ? diff : undefined;
}
