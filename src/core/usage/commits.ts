// A commit ends a piece of work, so the next prompt often needs little of what the conversation carries.
import { formatNumber } from '../base/text';
import type { CachedContext } from './contextGauge';
import { formatUsd, type Prices } from './prices';

/** Below this, a new conversation would soon carry as much again. */
export const COMMITTED_CONTEXT_TOKENS = 100_000;

const GIT_COMMIT =
  /(?:^|[;&|(\n])[ \t]*(?:\w+=\S*[ \t]+)*git(?:[ \t]+(?:-[cC][ \t]+\S+|--\S+))*[ \t]+commit(?![\w-])(.*)/;

/** Whether a line for a shell makes a commit, if it succeeds. */
export function isCommit(command: string): boolean {
  const rest = GIT_COMMIT.exec(command)?.[1];
  return rest !== undefined && !/\s(--dry-run|--help)\b/.test(rest);
}

/** `freshTokens` is what a new conversation would carry once it had found its place. */
export function describeClearing({ tokens, model }: CachedContext, freshTokens: number, prices: Prices, now: number) {
  const costOf = (size: number) => size * prices.ratesFor(model, now, size).cacheRead;
  const usd = 100 * (costOf(tokens) - costOf(freshTokens));
  const worth = usd > 0 ? `, or ${formatUsd(usd)} in 100 requests` : '';
  const saved = formatNumber(Math.round((tokens - freshTokens) / 1000) * 1000);
  return `every request still sends ${formatNumber(tokens)} tokens. If this is new work, /clear would save about ${saved} of them${worth}.`;
}
