import { explain } from './explain';
import type { Prices } from './prices';
import { cacheWritesOf, contextOf, type ApiRequest, type ConversationUsage, type TokenUsage } from './requests';
import { localDay } from './tally';

export interface Totals {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  usd: number;
  requests: number;
}

interface SessionTotals extends Totals {
  session: string;
  project: string;
  startedAt: number;
  largestContext: number;
}

/** Names the row that a request is counted in. */
export type Grouping = (request: ApiRequest, conversation: ConversationUsage) => string;

export const GROUPINGS = {
  day: ({ at }) => localDay(new Date(at)),
  project: (_, { project }) => project || 'unknown',
  session: (_, { session }) => session,
  agent: (_, { session }) => session,
  model: ({ model }) => model,
} satisfies Record<string, Grouping>;

export interface Period {
  since?: number;
  until?: number;
}

export type CostReport = ReturnType<typeof costReport>;

const DEAREST_SESSIONS = 5;

/** Whether a request was paid for in this conversation, and within the period. */
export const isBilledIn =
  ({ since = -Infinity, until = Infinity }: Period) =>
  ({ at, isRepeat }: ApiRequest): boolean =>
    !isRepeat && at >= since && at <= until;

/** The bill alone, for those that need no report. */
export function spendIn(conversations: ConversationUsage[], prices: Prices, period: Period): Totals {
  const total = noTotals();
  for (const { requests, isUnlogged } of conversations)
    for (const request of requests.filter(isBilledIn(period))) add(total, request, prices.usdOf(request), !isUnlogged);
  return total;
}

/** Dollars by row. */
export function spendBy(conversations: ConversationUsage[], prices: Prices, period: Period, by: Grouping) {
  const rows = new Map<string, number>();
  for (const conversation of conversations) {
    for (const request of conversation.requests.filter(isBilledIn(period))) {
      const key = by(request, conversation);
      rows.set(key, (rows.get(key) ?? 0) + prices.usdOf(request));
    }
  }
  return rows;
}

export function costReport(conversations: ConversationUsage[], prices: Prices, period: Period, by?: Grouping) {
  const counts = isBilledIn(period);
  const total = noTotals();
  const rows = new Map<string, Totals>();
  const sessions = new Map<string, SessionTotals>();
  let first = Infinity;
  let last = -Infinity;
  for (const conversation of conversations) {
    const { session, project, isUnlogged } = conversation;
    for (const request of conversation.requests) {
      if (!counts(request)) continue;
      const usd = prices.usdOf(request);
      const own = sessions.get(session) ?? {
        session,
        project,
        startedAt: request.at,
        largestContext: 0,
        ...noTotals(),
      };
      sessions.set(session, own);
      if (!isUnlogged) own.largestContext = Math.max(own.largestContext, contextOf(request));
      add(total, request, usd, !isUnlogged);
      add(own, request, usd, !isUnlogged);
      if (by) {
        const key = by(request, conversation);
        const row = rows.get(key) ?? noTotals();
        rows.set(key, row);
        add(row, request, usd, !isUnlogged);
      }
      first = Math.min(first, request.at);
      last = Math.max(last, request.at);
    }
  }
  const { byKind, bySource } = explain(conversations, prices, counts);
  const dearestFirst = (a: { usd: number }, b: { usd: number }) => b.usd - a.usd;
  const iso = (at: number) => (Number.isFinite(at) ? new Date(at).toISOString() : undefined);
  return {
    total,
    sessions: sessions.size,
    first: iso(first),
    last: iso(last),
    rows:
      by &&
      [...rows]
        .map(([key, totals]) => ({ key, ...totals }))
        .sort(by === GROUPINGS.day ? (a, b) => a.key.localeCompare(b.key) : dearestFirst),
    byKind,
    /** Apportioned, where all else is reported. */
    byContext: [...bySource]
      .flatMap(([source, usd]) =>
        usd > 0 ? [{ source: source.replace(/^@/, ''), isTool: !source.startsWith('@'), usd }] : [],
      )
      .sort(dearestFirst),
    dearestSessions: [...sessions.values()]
      .sort(dearestFirst)
      .slice(0, DEAREST_SESSIONS)
      .map((own) => ({ ...own, startedAt: new Date(own.startedAt).toISOString() })),
    ...prices.doubts(),
  };
}

const noTotals = (): Totals => ({
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  usd: 0,
  requests: 0,
});

function add(totals: Totals, usage: TokenUsage, usd: number, isOneRequest: boolean): void {
  totals.inputTokens += usage.input;
  totals.outputTokens += usage.output;
  totals.cacheReadTokens += usage.cacheRead;
  totals.cacheWriteTokens += cacheWritesOf(usage);
  totals.usd += usd;
  totals.requests += Number(isOneRequest);
}
