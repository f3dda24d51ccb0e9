import { groupBy } from '../base/groupBy';
import { baseModel } from './modelNames';
import {
  contextOf,
  isSequence,
  NO_USAGE,
  raiseUsage,
  threadOf,
  USAGE_FIELDS,
  type ApiRequest,
  type ConversationUsage,
  type TokenUsage,
} from './requests';

export interface Run {
  startedAt: number;
  session: string;
  models: Record<string, TokenUsage & { usd?: number }>;
  /** When the session went on, with requests that these totals lack. */
  resumedAt?: number;
}

/** What has been read of one transcript. It is kept after the client has deleted that. */
export interface TranscriptUsage {
  conversations: ConversationUsage[];
  /** The client's own totals, by model, for each run that it has ended. A resumed or forked session goes on with its run. */
  runs: Run[];
  /** Lines that were no row of a transcript. */
  skippedLines: number;
  /** When the file was made. Of two that hold a request, the older is the one that paid for it. */
  createdAt: number;
}

export const noUsageYet = (createdAt: number): TranscriptUsage => ({
  conversations: [],
  runs: [],
  skippedLines: 0,
  createdAt,
});

/** All conversations, with each request paid for in exactly one of them. */
export function mergeTranscripts(transcripts: TranscriptUsage[]): ConversationUsage[] {
  const timeOf = ({ conversations: [main] }: TranscriptUsage, index: number) => main?.requests.at(index)?.at ?? 0;
  const ordered = transcripts.toSorted(
    (a, b) => timeOf(a, 0) - timeOf(b, 0) || a.createdAt - b.createdAt || timeOf(a, -1) - timeOf(b, -1),
  );
  const conversations = ordered
    .flatMap((transcript) => transcript.conversations)
    .filter(({ requests }) => requests.length > 0);
  const paid = new Map<string, ApiRequest>();
  for (const { requests } of conversations) {
    for (const request of requests) {
      const first = paid.get(request.id);
      request.isRepeat = first !== undefined;
      if (first) raiseUsage(first, request);
      else paid.set(request.id, request);
    }
  }
  followForks(conversations);
  return [...conversations, ...unloggedOf(transcripts, conversations)];
}

/** Marks the requests that a fork's log begins by repeating, and gives a subagent's subagent the session at the top. */
function followForks(conversations: ConversationUsage[]): void {
  const threads = groupBy(conversations.filter(isSequence), threadOf);
  const markOf = (request: ApiRequest) => `${request.runningTotal} ${contextOf(request)} ${request.output}`;
  for (const [origin, forks] of groupBy(conversations, ({ forkedFrom }) => forkedFrom)) {
    if (origin === undefined) continue;
    // Where the origin's log is gone, its first fork stands for it.
    const payers: ConversationUsage[] = threads.get(origin) ?? threads.get(threadOf(forks[0])) ?? [];
    const paid = new Set(payers.flatMap(({ requests }) => requests.map(markOf)));
    for (const { requests } of forks.filter((fork) => !payers.includes(fork))) {
      for (const request of requests) {
        if (!request.hasNoId || !paid.has(markOf(request))) break;
        request.isRepeat = true;
      }
    }
  }
  for (const conversation of conversations) {
    const seen = new Set<string>();
    while (conversation.agent && !seen.has(conversation.session)) {
      seen.add(conversation.session);
      conversation.session = threads.get(conversation.session)?.[0]?.session ?? conversation.session;
    }
  }
}

const sum = (usages: TokenUsage[], field: keyof TokenUsage) => usages.reduce((total, usage) => total + usage[field], 0);

/**
 * A client logs no usage for some requests, such as those that compact. They show only in its total for the run. That also has
 * its own price for each model, which the run's requests are given here.
 */
function unloggedOf(transcripts: TranscriptUsage[], conversations: ConversationUsage[]): ConversationUsage[] {
  const bySession = groupBy(conversations, ({ session }) => session);
  const runs = groupBy(
    transcripts.flatMap((transcript) => transcript.runs),
    ({ startedAt }) => startedAt,
  );
  const sizeOf = ({ models }: Run) => Object.values(models).reduce((size, usage) => size + contextOf(usage), 0);
  return [...runs].flatMap(([startedAt, endings]) => {
    const [last] = endings.toSorted((a, b) => sizeOf(b) - sizeOf(a));
    const home = last && bySession.get(last.session)?.find((each) => !each.agent && isSequence(each));
    if (!home) return [];
    const ends = new Map(endings.map(({ session, resumedAt = Infinity }) => [session, resumedAt]));
    const logged = [...ends].flatMap(([session, end]) =>
      (bySession.get(session) ?? []).flatMap(({ requests }) =>
        requests.filter(({ at, isRepeat }) => at >= startedAt && at < end && !isRepeat),
      ),
    );
    const at = home.requests.findLast((request) => request.at < (last.resumedAt ?? Infinity))?.at ?? startedAt;
    const missing = settle(last, logged, at);
    return missing.length > 0 ? [{ ...home, opening: undefined, requests: missing, isUnlogged: true }] : [];
  });
}

/** Gives what the run has beyond `logged`, as one request for each model. */
function settle({ startedAt, models }: Run, logged: ApiRequest[], at: number): ApiRequest[] {
  const byModel = groupBy(logged, ({ model }) => baseModel(model));
  // The whole bounds the parts, so that a model which the two name differently is not counted twice.
  const left = { ...NO_USAGE };
  for (const field of USAGE_FIELDS) left[field] = sum(Object.values(models), field) - sum(logged, field);

  return [...groupBy(Object.entries(models), ([name]) => baseModel(name))].flatMap(([base, entries]) => {
    const totals = entries.map(([, total]) => total);
    const own = byModel.get(base) ?? [];
    const [model] = entries[0];
    // None of them sent much more than the largest that was logged.
    const largest = own.reduce((tokens, request) => Math.max(tokens, contextOf(request)), 0);
    const rest: ApiRequest = { ...NO_USAGE, id: `${startedAt} ${model}`, at, model };
    for (const field of USAGE_FIELDS) {
      rest[field] = Math.max(0, Math.min(sum(totals, field) - sum(own, field), left[field]));
      left[field] -= rest[field];
    }
    rest.pricedAtTokens = Math.min(largest, contextOf(rest));

    const requests = [...own, rest];
    const isOfThese = (['input', 'output', 'cacheRead'] as const).every(
      (field) => sum(requests, field) === sum(totals, field),
    );
    if (isOfThese && totals.every(({ usd }) => usd)) {
      const clientTotal = { usd: totals.reduce((all, { usd = 0 }) => all + usd, 0), requests };
      for (const request of requests) request.clientTotal = clientTotal;
    }
    return contextOf(rest) + rest.output > 0 ? [rest] : [];
  });
}
