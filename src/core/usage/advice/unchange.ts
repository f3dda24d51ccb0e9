// The requests that a conversation would have sent had a change not been made. docs/tune.md gives the assumptions.
import { groupBy } from '../../base/groupBy';
import {
  CACHE_LIFETIME_MS,
  cacheLifetimeAfter,
  cacheWritesOf,
  contextOf,
  isSequence,
  NO_USAGE,
  type ApiRequest,
  type ConversationUsage,
} from '../requests';
import { without, type Guesses } from './reprice';

/** A request that began from a summary or from nothing, and the one before it. */
export interface Restart {
  previous: ApiRequest;
  request: ApiRequest;
  isClear: boolean;
  /** The cache had expired in between. */
  isCold: boolean;
}

/** A conversation, and those that the person went on with by clearing it. */
export interface Sitting extends ConversationUsage {
  /** The requests that came first after a clear. Each is marked as coming after a compaction. */
  clears: Set<ApiRequest>;
}

/** No log links a cleared conversation to the next, so that goes on from the one that was last active in its folder. */
export function joinSittings(conversations: ConversationUsage[]): Sitting[] {
  const timeOf = ({ requests }: ConversationUsage, index: number) => requests.at(index)?.at ?? 0;
  const inOrder = conversations.filter(isSequence).sort((a, b) => timeOf(a, 0) - timeOf(b, 0));
  return [...groupBy(inOrder, ({ folder }) => folder).values()].flatMap((own) => {
    const sittings: Sitting[] = [];
    for (const conversation of own) {
      const [first, ...rest] = conversation.requests;
      const [cleared] = (conversation.followsClear ? sittings : [])
        .filter((each) => !each.agent && timeOf(each, -1) <= timeOf(conversation, 0))
        .sort((a, b) => timeOf(b, -1) - timeOf(a, -1));
      if (cleared && first) {
        const marked: ApiRequest = { ...first, after: 'compaction' };
        cleared.clears.add(marked);
        cleared.requests = [...cleared.requests, marked, ...rest];
      } else sittings.push({ ...conversation, clears: new Set() });
    }
    return sittings;
  });
}

export interface Unchanged {
  requests: ApiRequest[];
  /** The restarts that they go without. */
  undone: Restart[];
  /** What was really read again after those, and what of `requests` only went on asking for it. */
  readAgain: { files: number; chars: number };
  spared: ApiRequest[];
}

/** Carries the context on over each restart that `isUndone`, and leaves out the calls that only read files again. */
export function withoutRestarts(
  sitting: Sitting,
  isUndone: (restart: Restart) => boolean,
  { charsPerToken, keptTokens, extraCalls }: Guesses,
): Unchanged {
  const result: Unchanged = { requests: [], undone: [], spared: [], readAgain: { files: 0, chars: 0 } };
  /** What the context would have held beyond the real one. */
  let carried = 0;
  let isAfterUndone = false;
  let lifetimeMs: number | undefined;
  let previous: ApiRequest | undefined;
  for (const [index, real] of sitting.requests.entries()) {
    const isCold = !!previous && real.at - previous.at > (lifetimeMs ?? 0);
    lifetimeMs = cacheLifetimeAfter(real, lifetimeMs);
    const write = lifetimeMs === CACHE_LIFETIME_MS.long ? 'cacheWrite1h' : 'cacheWrite5m';
    const last = result.requests.at(-1);
    let request = real;
    if (real.after === 'compaction') {
      const restart = previous && { previous, request: real, isClear: sitting.clears.has(real), isCold };
      isAfterUndone = !!restart && isUndone(restart);
      carried = 0;
      if (restart && last && isAfterUndone) {
        result.undone.push(restart);
        const size = Math.max(contextOf(last) + last.output, contextOf(real));
        const cacheRead = isCold ? real.cacheRead : contextOf(last) - last.input;
        request = { ...real, after: undefined, input: 0, cacheRead, cacheWrite5m: 0, cacheWrite1h: 0 };
        request[write] = size - cacheRead;
        carried = size - contextOf(real);
        if (restart.isClear) {
          // No log shows what a new conversation needed to find its place, so the guesses stand in for that.
          carried = Math.max(0, carried - keptTokens);
          const calls = sitting.requests.slice(index + 1, index + 1 + extraCalls);
          result.spared.push(...calls.map((call) => roundTripOf(call, call.cacheRead + carried)));
        }
      }
    } else if (isAfterUndone) {
      // It stands before all that is new, so it was in the cache only if the rest was.
      const part = previous && real.cacheRead < contextOf(previous) / 2 ? write : 'cacheRead';
      request = { ...real, [part]: real[part] + carried };
      if (real.readAgain && last) {
        const tokens = Math.min(real.readAgain.chars / charsPerToken, contextOf(real) - real.cacheRead, carried);
        request = without(request, contextOf(request) - tokens, tokens);
        carried -= tokens;
        result.readAgain.files += real.readAgain.files;
        result.readAgain.chars += real.readAgain.chars;
        if (previous?.calls?.length === 1) result.spared.push(roundTripOf(last, last.cacheRead));
      }
    }
    result.requests.push(request);
    previous = real;
  }
  return result;
}

/** What is spared with a request that is not made. The next one would write what it wrote to the cache. */
const roundTripOf = (request: ApiRequest, cacheRead: number): ApiRequest => ({
  ...request,
  ...NO_USAGE,
  cacheRead,
  output: request.output,
});

/** Every write is cheaper, and a pause of over five minutes loses the whole context. */
export const withShortCache = (requests: ApiRequest[]): ApiRequest[] =>
  requests.map((request, index) => {
    const pauseMs = request.at - (requests[index - 1]?.at ?? request.at);
    const lost = pauseMs > CACHE_LIFETIME_MS.short && pauseMs <= CACHE_LIFETIME_MS.long ? request.cacheRead : 0;
    return {
      ...request,
      cacheRead: request.cacheRead - lost,
      cacheWrite5m: cacheWritesOf(request) + lost,
      cacheWrite1h: 0,
    };
  });

/** The added tokens come first in each request, so they are read from the cache if anything is. */
export const withLargerOpening = (requests: ApiRequest[], tokens: number): ApiRequest[] =>
  requests.map((request) => {
    const part = (['cacheRead', 'cacheWrite1h', 'cacheWrite5m'] as const).find((each) => request[each] > 0) ?? 'input';
    return { ...request, [part]: request[part] + tokens };
  });
