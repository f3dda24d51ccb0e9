import type { DeliveredRead } from '../cache/heldLines/deliveryTracker';
import { numbered } from '../cache/heldLines/shorten';
import type { Tally } from './tally';
import { estimateTokens } from './tokens';

/** What a model spends on making a call, apart from the result. */
export const CALL_TOKENS = 50;
/** Claude Code cuts a Read here, so no more than this can be saved on one. */
const MAX_READ_TOKENS = 25_000;

/** What one of Claude Code's own Reads saved or cost. */
export function tallyClientRead({ event, plan }: DeliveredRead): Tally {
  const fullTokens = () => estimateTokens(numbered(event.read.excerpt));
  if (plan.kind === 'shortened') {
    return { 'files.read': 1, hits: 1, 'tokens.heldLines': fullTokens() - estimateTokens(numbered(plan.excerpt)) };
  }
  return { 'files.read': 1, misses: 1, ...(plan.wentBack && { 'tokens.repeats': -fullTokens() - CALL_TOKENS }) };
}

/** For one of our tools, which sent `reply` where a plain read would have cost `plainTokens`. */
export function tallyShortReply(plainTokens: number, reply: string): Tally {
  return { hits: 1, 'tokens.fileTools': Math.min(plainTokens, MAX_READ_TOKENS) - estimateTokens(reply) };
}

export const tallyGrouping = (output: string, grouped: string): Tally => ({
  'tokens.groupedSearches': estimateTokens(output) - estimateTokens(grouped),
});
