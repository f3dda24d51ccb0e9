// The same work is played with a change and without it. What the review makes of the first must be the real difference.
import { expect, test } from 'vitest';
import { review } from '../../src/core/usage/advice/review';
import { liveRequests } from '../../src/core/usage/liveRequests';
import { usdAt } from '../../src/core/usage/prices';
import { NO_USAGE } from '../../src/core/usage/requests';

const MINUTE = 60_000;
const APPLIED = Date.parse('2026-06-01T00:00Z');
const WEEK_LATER = APPLIED + 7 * 24 * 60 * MINUTE;
const RATES = {
  input: 5e-6,
  output: 25e-6,
  cacheRead: 5e-7,
  cacheWrite5m: 6.25e-6,
  cacheWrite1h: 1e-5,
  webSearches: 0,
};
const prices = { usdOf: (request) => usdAt(RATES, request) };
const STEP = 2000;

/** A compaction keeps 5,000 tokens, and is followed by 5 calls that read 4,000 again. A clear is followed by 8 that read 4,000. */
function play({
  steps,
  opening = 20_000,
  limit = Infinity,
  lifetime = 60,
  pauses = {},
  restarts = {},
  from = APPLIED,
}) {
  const conversations = [];
  let [at, size, cached] = [from, opening, 0];
  const begin = (more) => conversations.push({ session: `s${conversations.length}`, agent: '', requests: [], ...more });
  function send(tokens, more) {
    size += tokens;
    const usage = {
      cacheRead: cached,
      [lifetime === 60 ? 'cacheWrite1h' : 'cacheWrite5m']: size - cached,
      output: 200,
    };
    conversations.at(-1).requests.push({ ...NO_USAGE, model: 'm', at: ++at, calls: ['Read'], ...usage, ...more });
    cached = size;
  }
  begin();
  for (let step = 0; step < steps; step++) {
    at += (pauses[step] ?? 1) * MINUTE;
    if (pauses[step] > lifetime) cached = 0;
    if (restarts[step] === 'clear') {
      conversations.at(-1).requests.at(-1).isCommitted = true;
      begin({ followsClear: true });
      [size, cached] = [opening, 0];
      send(0);
      for (let call = 0; call < 8; call++) send(4000);
    } else if (size + STEP > limit || restarts[step] === 'compact') {
      [size, cached] = [opening, Math.min(cached, opening)];
      send(5000, { after: 'compaction', added: { '@summary': 20_000 } });
      for (let call = 0; call < 5; call++) send(4000, { readAgain: { files: 1, chars: 14_000 } });
    } else send(STEP);
  }
  return conversations;
}

const usdOf = (conversations) =>
  liveRequests({ conversations }, true).reduce((sum, request) => sum + prices.usdOf(request), 0);

const reviewOf = (id, conversations, { now = {}, before = {} } = {}, time = WEEK_LATER) =>
  review(conversations, prices, { id, at: new Date(APPLIED).toISOString(), now, before }, time);

const WINDOWS = { now: { compactAtTokens: () => 217_000 }, before: { compactAtTokens: () => 367_000 } };
const EVERY_FIFTH = Object.fromEntries([5, 10, 15, 20, 25, 30, 35].map((step) => [step, 20]));

test.each([
  ['a window', 'window', { steps: 170 }, { limit: 217_000 }, {}],
  ['a window, where the larger one compacts too', 'window', { steps: 500 }, { limit: 217_000 }, { limit: 367_000 }],
  ['a window, with pauses', 'window', { steps: 170, pauses: { 130: 90, 150: 90 } }, { limit: 217_000 }, {}],
  ['a held prompt', 'coldPrompt', { steps: 160, pauses: { 90: 90 } }, { restarts: { 90: 'compact' } }, {}],
  ['a clear after a commit', 'afterCommit', { steps: 170 }, { restarts: { 60: 'clear', 110: 'clear' } }, {}],
  ["an hour's cache", 'cacheLifetime', { steps: 40, pauses: EVERY_FIFTH }, {}, { lifetime: 5 }],
])('the range for %s is within a twentieth of what it really saved', (_, id, work, changed, unchanged) => {
  const history = play({ ...work, ...changed });
  const saved = usdOf(play({ ...work, ...unchanged })) - usdOf(history);
  const { verdict, savedUsd } = reviewOf(id, history, WINDOWS);
  expect(verdict).toBe('paid');
  expect(savedUsd.low).toBeLessThan(1.05 * saved);
  expect(savedUsd.high).toBeGreaterThan(0.95 * saved);
  expect(savedUsd.high - savedUsd.low).toBeLessThan(0.7 * saved);
});

test('what was switched off is priced at its size in the last session before the change', () => {
  const [carrier] = play({ steps: 1, from: APPLIED - 60 * MINUTE });
  const trimmedChars = (conversation) => (conversation === carrier ? 44_000 : 0);
  const history = play({ steps: 40 });
  const { savedUsd } = reviewOf('opening', [carrier, ...history], { now: { trimmedChars } });
  const savedAt = (tokens) => expect.closeTo(usdOf(play({ steps: 40, opening: 20_000 + tokens })) - usdOf(history), 6);
  expect(savedUsd).toEqual({ low: savedAt(44_000 / 4.4), high: savedAt(44_000 / 2.5) });
});

test("the window's compactions and what they had read again are counted, and the person's own are not", () => {
  const history = play({ steps: 230, limit: 217_000, restarts: { 10: 'compact' } });
  expect(reviewOf('window', history, WINDOWS).restarts).toMatchObject({ compactions: 2, filesReadAgain: 10 });
});

test.each([
  ['a window that is reached just before the work ends', 'window', { steps: 101, limit: 217_000 }, true],
  ['a window that is never reached', 'window', { steps: 50 }, false],
  ["an hour's cache with no pauses", 'cacheLifetime', { steps: 50 }, true],
])('%s did not pay', (_, id, work, isLoss) => {
  const { verdict, savedUsd } = reviewOf(id, play(work), WINDOWS);
  expect({ verdict, isLoss: savedUsd.high < -0.01 }).toEqual({ verdict: 'didNotPay', isLoss });
});

test('nothing is said of a change before a week has passed', () => {
  expect(reviewOf('window', play({ steps: 50 }), WINDOWS, WEEK_LATER - 1).verdict).toBe('notDue');
});

test('nothing is said of a change that few requests have followed', () => {
  expect(reviewOf('window', play({ steps: 29 }), WINDOWS).verdict).toBe('tooFew');
});
