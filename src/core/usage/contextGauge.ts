import { statSync } from 'node:fs';
import { ignoreFailure } from '../base/errors';
import { readLines } from '../base/readLines';
import { formatAge, formatNumber } from '../base/text';
import { formatUsd, type Prices } from './prices';
import {
  CACHE_LIFETIME_MS,
  cacheLifetimeAfter,
  cacheWritesOf,
  COLD_CONTEXT_TOKENS,
  contextOf,
  type ApiRequest,
} from './requests';

/** What a conversation's latest request sent, and how long that stays in the prompt cache. */
export interface CachedContext {
  tokens: number;
  model: string;
  at: number;
  lifetimeMs: number;
}

/** What one line of a transcript tells of cost. `isNested` is for a subagent's line in its parent's transcript. */
export type LoggedStep = { isNested: boolean } & (
  { request: ApiRequest } | { compactedAt: number } | { sentAt: number }
);

/** Undefined for a line that tells nothing. */
export type StepParser = (line: Buffer) => LoggedStep | undefined;

/** How much of a transcript's end is read, and how much more if that was not enough. */
const TAIL_BYTES = [2 ** 18, 2 ** 21, 2 ** 24];
const HEAD_BYTES = 2 ** 21;

/** Follows the size of one conversation's context. It has none before its first request, or just after a compaction. */
export class ContextGauge {
  context: CachedContext | undefined;
  /** Whether earlier lines could change nothing. */
  isSettled = false;
  private compactedAt = -Infinity;
  /** The cache's time runs from when a request is sent, and its reply is logged when that has ended. */
  private sent: { at: number; id?: string } | undefined;

  add(step: LoggedStep): void {
    if (step.isNested) return;
    if ('sentAt' in step) {
      this.sent = { at: step.sentAt };
      return;
    }
    if ('compactedAt' in step) {
      this.context = undefined;
      this.compactedAt = step.compactedAt;
      this.isSettled = true;
      return;
    }
    const { request } = step;
    // The replies that a compaction keeps may be logged again after it.
    if (request.at < this.compactedAt) return;
    const lifetimeMs = cacheLifetimeAfter(request, this.context?.lifetimeMs);
    if (this.sent) this.sent.id ??= request.id;
    const at = this.sent?.id === request.id ? Math.min(this.sent.at, request.at) : request.at;
    this.context = { tokens: contextOf(request), model: request.model, at, lifetimeMs };
    this.isSettled ||= cacheWritesOf(request) > 0;
  }
}

/** A conversation's context, from the end of its transcript alone. Undefined if that cannot be read. */
export function readContext(path: string, parse: StepParser): CachedContext | undefined {
  let gauge = new ContextGauge();
  try {
    const stats = statSync(path);
    for (const length of stats.isFile() ? TAIL_BYTES : []) {
      gauge = new ContextGauge();
      for (const { bytes } of readLines(path, Math.max(0, stats.size - length), 2 * length)) {
        const step = parse(bytes);
        if (step) gauge.add(step);
      }
      if (gauge.isSettled || stats.size <= length) break;
    }
    return gauge.context;
  } catch {
    return undefined;
  }
}

/** What a conversation's first request sent, from the start of its transcript alone. 0 if that has none. */
export function readOpeningTokens(path: string, parse: StepParser): number {
  const read = () => {
    for (const { bytes, end = 0 } of readLines(path, 0, HEAD_BYTES)) {
      const step = parse(bytes);
      if (step && !step.isNested && 'request' in step) return contextOf(step.request);
      if (end > HEAD_BYTES) break;
    }
    return 0;
  };
  return ignoreFailure(read) ?? 0;
}

const cacheLeftMs = ({ at, lifetimeMs }: CachedContext, now: number): number =>
  Math.max(0, Math.min(lifetimeMs, at + lifetimeMs - now));

/** Whether the next request would write a large context to the cache again. */
export const isCold = (context: CachedContext | undefined, now: number): context is CachedContext =>
  context !== undefined && context.tokens >= COLD_CONTEXT_TOKENS && cacheLeftMs(context, now) === 0;

export function rewriteUsd({ tokens, model, lifetimeMs }: CachedContext, prices: Prices, now: number): number {
  const rates = prices.ratesFor(model, now, tokens);
  return tokens * (lifetimeMs === CACHE_LIFETIME_MS.long ? rates.cacheWrite1h : rates.cacheWrite5m);
}

/** Such as "200,000 tokens to the cache again, for about $1.25". */
export const describeRewrite = (context: CachedContext, prices: Prices, now: number): string =>
  `${formatNumber(context.tokens)} tokens to the cache again, for about ${formatUsd(rewriteUsd(context, prices, now))}`;

/** An agent's figures, as the roster and the status line give them. */
export interface LiveUsage {
  spentUsd?: number;
  contextTokens?: number;
  /** 0 once it has expired. */
  cacheSecondsLeft?: number;
  /** For a view that counts down by itself. */
  cacheExpiresAt?: string;
  isCold?: boolean;
}

export const liveUsage = (
  context: CachedContext | undefined,
  spentUsd: number | undefined,
  now: number,
): LiveUsage => ({
  spentUsd,
  ...(context && {
    contextTokens: context.tokens,
    cacheSecondsLeft: Math.ceil(cacheLeftMs(context, now) / 1000),
    cacheExpiresAt: new Date(context.at + context.lifetimeMs).toISOString(),
    isCold: isCold(context, now),
  }),
});

export function renderLiveUsage({ contextTokens: tokens, spentUsd, cacheSecondsLeft: seconds }: LiveUsage): string {
  const facts = [
    tokens !== undefined && `context ${tokens < 1000 ? tokens : `${formatNumber(tokens / 1000)}k`}`,
    spentUsd !== undefined && `spent ${formatUsd(spentUsd)}`,
    seconds !== undefined && (seconds > 0 ? `cache ${formatAge(seconds * 1000)} left` : 'cache expired'),
  ];
  return facts.filter(Boolean).join(', ');
}
