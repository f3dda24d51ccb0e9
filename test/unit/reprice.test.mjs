import { expect, test } from 'vitest';
import { reprice } from '../../src/core/usage/advice/reprice';
import { usdAt } from '../../src/core/usage/prices';
import { NO_USAGE } from '../../src/core/usage/requests';

// A token of input costs 1, so that each figure below can be worked out by hand.
const RATES = { input: 1, output: 5, cacheRead: 0.1, cacheWrite5m: 1.25, cacheWrite1h: 2, webSearches: 0 };
const GUESSES = { keptTokens: 30_000, extraCalls: 2, clearsWhenHeld: false, keptOverPause: 1, charsPerToken: 4 };
const SUMMARY = 6000 * 5;
/** At the compacted size: 20,000 of opening context, and the 30,000 that are kept. */
const EXTRA_CALLS = 2 * (50_000 * 0.1 + 200 * 5);

/** The cost of all requests but the first, which sets the scene. */
function costOf(requests, scenario, { guesses, ...conversation } = {}) {
  const all = requests.map(({ minutes = 0, ...request }, index) => ({
    ...NO_USAGE,
    id: index,
    model: 'm',
    at: minutes * 60_000,
    ...request,
  }));
  const prices = { usdOf: (request) => usdAt(RATES, request) };
  const counts = ({ id, isRepeat }) => id > 0 && !isRepeat;
  return reprice([{ agent: '', requests: all, ...conversation }], prices, counts, scenario, { ...GUESSES, ...guesses });
}

const FIRST = { cacheWrite1h: 20_000 };
const GROWN = { cacheRead: 20_000, cacheWrite1h: 180_000 };
const GROWN_COST = 2000 + 360_000;

test('a compaction pays for its summary, a new cache and the extra calls, and later requests read less', () => {
  const requests = [
    FIRST,
    GROWN,
    { cacheRead: 200_000, cacheWrite1h: 20_000 },
    { cacheRead: 220_000, cacheWrite1h: 1000 },
  ];
  const summary = 20_000 + 40_000 + SUMMARY;
  const [compacted, next] = [2000 + 60_000, 5000 + 2000];
  expect(costOf(requests, { compactAtTokens: () => 217_000 })).toBe(
    GROWN_COST + summary + EXTRA_CALLS + compacted + next,
  );
});

test("a subagent's context is left as it was", () => {
  expect(costOf([FIRST, GROWN], { compactAtTokens: () => 100_000 }, { agent: 'a1' })).toBe(GROWN_COST);
});

test('a compaction among the repeated requests of a resumed session is not paid for again, but still counts', () => {
  const requests = [FIRST, { ...GROWN, isRepeat: true }, { cacheRead: 200_000 }];
  expect(costOf(requests, { compactAtTokens: () => 100_000 })).toBe(5000);
});

test('after a real compaction the context is the real one', () => {
  const requests = [FIRST, { ...GROWN, isRepeat: true }, { after: 'compaction', cacheWrite1h: 70_000 }];
  expect(costOf(requests, { compactAtTokens: () => 100_000 })).toBe(140_000);
});

test.each([
  ['a summary sends the expired context once more', { after: 'prompt' }, {}, 400_000 + SUMMARY + EXTRA_CALLS + 100_000],
  ['a fresh start does not', { after: 'prompt' }, { clearsWhenHeld: true }, EXTRA_CALLS + 100_000],
  ["a tool's late result is not held", {}, {}, 400_000],
  ['nor is a prompt within the hour', { after: 'prompt', minutes: 59 }, {}, 400_000],
])('the hold: %s', (_, request, guesses, cost) => {
  const requests = [FIRST, GROWN, { minutes: 61, cacheWrite1h: 200_000, ...request }];
  expect(costOf(requests, { compactsWhenCold: true }, { guesses })).toBe(GROWN_COST + cost);
});

test.each([
  ['reads what a pause had lost', { minutes: 20 }, 2000 + 2000],
  ['does not outlast an hour', { minutes: 61 }, 42_000],
  ['does not survive a change of model', { minutes: 20, model: 'other' }, 42_000],
  ['does not mend a loss that no pause caused', { minutes: 1 }, 42_000],
])("an hour's cache %s", (_, request, cost) => {
  expect(costOf([{ cacheWrite5m: 20_000 }, { cacheWrite5m: 21_000, ...request }], { hasLongCache: () => true })).toBe(
    cost,
  );
});

test.each([
  ['read', { cacheRead: 20_000 }, 1900],
  ['written', { cacheWrite1h: 20_000 }, 38_000],
  ['not cached', { input: 20_000 }, 19_000],
])('a smaller opening context saves at the price of what was %s', (_, request, cost) => {
  expect(costOf([FIRST, request], { trimmedChars: () => 4000 })).toBe(cost);
});
