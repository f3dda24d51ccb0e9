// What a change has saved, from a replay of the sessions since then as if it had not been made.
import { DAY_MS } from '../../base/clock';
import { COMMITTED_CONTEXT_TOKENS } from '../commits';
import { isBilledIn, spendIn } from '../costReport';
import { compactionOf } from '../liveRequests';
import type { Prices } from '../prices';
import { COLD_CONTEXT_TOKENS, contextOf, isSequence, type ApiRequest, type ConversationUsage } from '../requests';
import { estimateTokensOfBytes } from '../tokens';
import { MIN_REQUESTS, type ChangeId } from './changes';
import type { Range } from './ranges';
import { CAUTIOUS, HOPEFUL, reprice, type Guesses, type Scenario } from './reprice';
import {
  joinSittings,
  withLargerOpening,
  withoutRestarts,
  withShortCache,
  type Restart,
  type Sitting,
  type Unchanged,
} from './unchange';

const REVIEW_AFTER_MS = 7 * DAY_MS;
/** A compaction of a context that is further than this below the window was the person's own. */
const NEAR_THE_WINDOW = 0.75;
/** Half a cent, which is shown as nothing. */
const NOTHING_USD = 0.005;

/** A change that is still in force. */
export interface AppliedChange {
  id: ChangeId;
  at: string;
  /** The share of the bill that it was to save. Earlier releases did not record it. */
  promised?: Range;
  /** The settings as they are, and as they would be without it. */
  now: Scenario;
  before: Scenario;
}

/** What a change that drops context has led to. These are counted, and not modelled. */
export interface Restarts {
  compactions: number;
  clears: number;
  filesReadAgain: number;
  tokensReadAgain: number;
}

export type Review = { id: ChangeId; appliedAt: string; promisedShare?: Range; requests: number } & (
  | { verdict: 'notDue'; dueAt: string }
  | { verdict: 'tooFew' }
  | {
      verdict: 'paid' | 'unclear' | 'didNotPay';
      /** What the requests since then really cost, and what they would have cost more. */
      usd: number;
      savedUsd: Range;
      restarts?: Restarts;
    }
);

export function review(conversations: ConversationUsage[], prices: Prices, change: AppliedChange, now: number): Review {
  const since = Date.parse(change.at);
  const { usd, requests } = spendIn(conversations, prices, { since });
  const facts = { id: change.id, appliedAt: change.at, promisedShare: change.promised, requests };
  if (now < since + REVIEW_AFTER_MS)
    return { ...facts, verdict: 'notDue', dueAt: new Date(since + REVIEW_AFTER_MS).toISOString() };
  if (requests < MIN_REQUESTS) return { ...facts, verdict: 'tooFew' };

  const counts = isBilledIn({ since });
  const usdOf = (some: ApiRequest[]) => some.filter(counts).reduce((sum, request) => sum + prices.usdOf(request), 0);
  const sittings = joinSittings(conversations);
  const earlier = conversations.filter(({ requests }) => (requests[0]?.at ?? Infinity) < since);
  const active = sittings.filter(({ requests }) => requests.some(counts));
  const replays = (guesses: Guesses) =>
    active.map((sitting) => ({ sitting, ...unchange(sitting, change, earlier, guesses) }));
  const ends = [CAUTIOUS, HOPEFUL].map((guesses) =>
    replays(guesses).reduce((saved, { sitting, requests, undone = [] }) => {
      // Only a context that is larger than the real one can reach the earlier window where the real one did not.
      const scenario = undone.length > 0 ? { compactAtTokens: change.before.compactAtTokens } : {};
      const without = reprice([{ ...sitting, requests }], prices, counts, scenario, guesses);
      const summaries = undone.flatMap(({ previous, request, isClear, isCold }) =>
        isClear ? [] : compactionOf(previous, request, isCold),
      );
      return saved + without - usdOf([...sitting.requests, ...summaries]);
    }, 0),
  );
  const savedUsd = { low: Math.min(...ends), high: Math.max(...ends) };
  const verdict = savedUsd.low >= NOTHING_USD ? 'paid' : savedUsd.high >= NOTHING_USD ? 'unclear' : 'didNotPay';
  return { ...facts, verdict, usd, savedUsd, restarts: CAUSES[change.id] && countRestarts(replays(CAUTIOUS)) };
}

/** For each change that drops context, the restarts that are taken to be its doing. */
const CAUSES: Partial<Record<ChangeId, (restart: Restart, sitting: Sitting, change: AppliedChange) => boolean>> = {
  window({ previous, isClear }, sitting, { now, before }) {
    const [limit = Infinity, earlier = Infinity] = [now, before].map((each) =>
      each.compactAtTokens?.(sitting, previous.model),
    );
    return (
      !isClear && limit < earlier && contextOf(previous) >= NEAR_THE_WINDOW * limit && contextOf(previous) < earlier
    );
  },
  coldPrompt: ({ previous, isCold }) => isCold && contextOf(previous) >= COLD_CONTEXT_TOKENS,
  afterCommit: ({ previous, isClear }) =>
    isClear && !!previous.isCommitted && contextOf(previous) >= COMMITTED_CONTEXT_TOKENS,
};

/** `earlier` are the conversations that began before the change. */
function unchange(
  sitting: Sitting,
  change: AppliedChange,
  earlier: ConversationUsage[],
  guesses: Guesses,
): Partial<Unchanged> & Pick<Unchanged, 'requests'> {
  const since = Date.parse(change.at);
  const isCaused = CAUSES[change.id];
  if (isCaused) {
    const isUndone = (restart: Restart) =>
      !sitting.agent && restart.request.at >= since && isCaused(restart, sitting, change);
    return withoutRestarts(sitting, isUndone, guesses);
  }
  // A session takes these two from the settings as it starts.
  if ((sitting.requests[0]?.at ?? 0) < since) return { requests: sitting.requests };
  if (change.id === 'cacheLifetime')
    return {
      requests: sitting.requests.some(({ cacheWrite1h }) => cacheWrite1h > 0)
        ? withShortCache(sitting.requests)
        : sitting.requests,
    };
  // What was switched off is no longer in any log, so its size is from the last conversation of its kind that carried it.
  const alike = earlier.filter((each) => isSequence(each) && !each.agent === !sitting.agent);
  const model = alike.findLast(({ project }) => project === sitting.project) ?? alike.at(-1);
  const chars = model ? (change.now.trimmedChars?.(model) ?? 0) - (change.before.trimmedChars?.(model) ?? 0) : 0;
  return { requests: withLargerOpening(sitting.requests, chars / guesses.charsPerToken) };
}

function countRestarts(replays: Partial<Unchanged>[]): Restarts {
  const undone = replays.flatMap((each) => each.undone ?? []);
  const clears = undone.filter(({ isClear }) => isClear).length;
  const sum = (field: 'files' | 'chars') =>
    replays.reduce((total, { readAgain }) => total + (readAgain?.[field] ?? 0), 0);
  return {
    compactions: undone.length - clears,
    clears,
    filesReadAgain: sum('files'),
    tokensReadAgain: estimateTokensOfBytes(sum('chars')),
  };
}
