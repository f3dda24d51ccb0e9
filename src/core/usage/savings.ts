import type { Tally } from './tally';
import { estimateTokens } from './tokens';

/** What a model spends on making a call, apart from the result. */
export const CALL_TOKENS = 50;
/** The client cuts its own reads here, so no more than this can be saved on one. */
const MAX_READ_TOKENS = 25_000;

/** For one of our tools, which sent `reply` where a plain read would have cost `plainTokens`. */
export function tallyShortReply(plainTokens: number, reply: string): Tally {
  return { hits: 1, 'tokens.fileTools': Math.min(plainTokens, MAX_READ_TOKENS) - estimateTokens(reply) };
}

export const tallyGrouping = (output: string, grouped: string): Tally => ({
  'tokens.groupedSearches': estimateTokens(output) - estimateTokens(grouped),
});
