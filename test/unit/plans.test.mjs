import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { planInEvent, planInStatusLine } from '../../src/clients/claude/planLimits';
import { codexPlan } from '../../src/clients/codex/loggedPlan';
import { readPlans } from '../../src/clients/plans';
import { plansAsJson, presentWindows, renderPlans } from '../../src/core/usage/plans';
import { weekRates } from '../../src/core/usage/weekShare';
import { endAtLimit, limitsRow, planWindow, turnStart, writeRollout } from '../support/rollouts.mjs';
import { sandbox } from '../support/sandbox.mjs';

const HOUR = 3_600_000;
const WEEK = 10_080;
const NOW = Date.parse('2026-06-01T12:00Z');
const inHours = (hours) => NOW + hours * HOUR;

describe('a window of five hours', () => {
  /** Each reading is its percentage, its age and the time to its reset, in hours. */
  const linesOf = (...readings) =>
    renderPlans(
      presentWindows(
        readings.map(([usedPercent, age, left]) => ({
          ...{ client: 'one', windowMinutes: 300, usedPercent },
          ...{ at: inHours(-age), resetsAt: inHours(left) },
        })),
        NOW,
      ),
      NOW,
    )
      .slice(1)
      .join('\n');

  test.each([
    ['lasts', [[30, 0.5, 3]], '30% used, resets in 3h, lasts at this pace (read 30m ago)'],
    ['runs out', [[60, 0, 3]], '60% used, resets in 3h, runs out in 1h 20m at this pace (read 0s ago)'],
    ['has only just begun', [[9, 0, 4.9]], '9% used, resets in 4h 54m, too early to tell the pace (read 0s ago)'],
    ['is used up', [[100, 0, 1]], '100% used, resets in 1h, nothing is left (read 0s ago)'],
    ['is nearly used up', [[99.6, 0, 0.01]], '99% used, resets in 36s, lasts at this pace (read 0s ago)'],
    ['is hardly used', [[0.2, 0, 3]], '<1% used, resets in 3h, lasts at this pace (read 0s ago)'],
  ])('that %s says so', (_, readings, line) => {
    expect(linesOf(...readings)).toBe(`  one, 5 hours: ${line}`);
  });

  test('goes by its newest reading, whichever was reported last', () => {
    expect(linesOf([40, 0, 3], [20, 1, 3])).toContain('40% used');
  });

  test('whose counter fell takes its pace from then', () => {
    expect(linesOf([80, 1, 2], [0, 0.5, 2], [30, 0, 2])).toContain('30% used, resets in 2h, runs out in 1h 10m');
  });

  test('whose reset has passed is unknown', () => {
    expect(linesOf([80, 3, -1])).toBe('');
  });
});

test('the JSON of a window has its times in ISO form', () => {
  const reading = { client: 'one', windowMinutes: 300, usedPercent: 50, at: NOW, resetsAt: inHours(3) };
  expect(plansAsJson(presentWindows([reading], NOW))).toEqual([
    {
      ...{ client: 'one', windowMinutes: 300, usedPercent: 50, willLast: false },
      ...{ readAt: '2026-06-01T12:00:00.000Z', resetsAt: '2026-06-01T15:00:00.000Z' },
      runsOutAt: '2026-06-01T14:00:00.000Z',
    },
  ]);
});

describe("Claude Code's limits", () => {
  const resetsAt = inHours(2) / 1000;
  const percents = (readings) => readings.map(({ windowMinutes, usedPercent }) => [windowMinutes, usedPercent]);

  test('are percentages, where an event has shares', () => {
    const unifiedWindows = { five_hour: { utilization: 0.57, resetsAt }, seven_day: { utilization: 0, resetsAt } };
    const { readings, limit } = planInEvent({ status: 'allowed', resetsAt, unifiedWindows }, NOW);
    expect(percents(readings)).toEqual([
      [300, 57],
      [WEEK, 0],
    ]);
    expect(limit).toBeUndefined();
  });

  test('have a full window where an event with no windows is a rejection', () => {
    const report = planInEvent({ status: 'rejected', rateLimitType: 'seven_day', resetsAt, isUsingOverage: true }, NOW);
    expect(report).toMatchObject({ limit: { resetsAt: inHours(2) }, isOverage: true });
    expect(percents(report.readings)).toEqual([[WEEK, 100]]);
  });

  test.each([
    null,
    'full',
    { five_hour: null },
    { five_hour: { resets_at: resetsAt } },
    { five_hour: { used_percentage: null, resets_at: resetsAt } },
    { five_hour: { used_percentage: '40', resets_at: resetsAt } },
    { five_hour: { used_percentage: -1, resets_at: resetsAt } },
    { five_hour: { used_percentage: 4000, resets_at: resetsAt } },
    { five_hour: { used_percentage: 40 } },
    { five_hour: { used_percentage: 40, resets_at: resetsAt * 1000 } },
  ])('are unknown from %j', (limits) => {
    expect(planInStatusLine(limits, NOW)).toEqual([]);
    expect(planInEvent(limits, NOW).readings).toEqual([]);
  });
});

describe("Codex's rollouts", () => {
  const limits = (percent, resetsAt = inHours(2)) => ({ primary: planWindow(percent, 300, resetsAt), secondary: null });
  const envOf = (box) => ({ CODEX_HOME: join(box.home, '.codex') });
  function reportOf(...rows) {
    const box = sandbox();
    writeRollout(box, 'other', [limitsRow(NOW, limits(1))]);
    writeRollout(box, 'ours', rows);
    return codexPlan.ofSession(envOf(box), 'ours');
  }

  test('give the reading before a long result, a row with no windows and the limit of one model', () => {
    const others = [limitsRow(NOW, { primary: null }), limitsRow(NOW, { ...limits(9), limit_id: 'codex_spark' })];
    expect(reportOf(limitsRow(NOW, limits(40)), ...others, { text: 'x'.repeat(200_000) })).toEqual({
      readings: [{ client: 'codex', windowMinutes: 300, usedPercent: 40, resetsAt: inHours(2), at: NOW }],
    });
  });

  test('give the reset of the last window that is full', () => {
    const both = { ...limits(100), secondary: planWindow(100, WEEK, inHours(50)) };
    expect(reportOf(limitsRow(NOW, both), endAtLimit(NOW)).limit).toEqual({ resetsAt: inHours(50) });
  });

  test.each([
    ['Try again at 11:37 PM.', new Date(2026, 5, 1, 23, 38).getTime()],
    ['Try again at Jun 3rd, 2026 9:05 AM.', new Date(2026, 5, 3, 9, 6).getTime()],
    ['Try again later.', undefined],
  ])('with no full window take the reset from "%s"', (words, resetsAt) => {
    expect(reportOf(endAtLimit(new Date(2026, 5, 1, 12).getTime(), words)).limit).toEqual({ resetsAt });
  });

  test('have no limit once another turn has begun', () => {
    expect(reportOf(endAtLimit(NOW), turnStart(NOW + 1)).limit).toBeUndefined();
  });

  test('give the present windows from an old session that was resumed, though the hub fails', async () => {
    const box = sandbox();
    const now = Date.now();
    for (const day of [1, 2, 3, 4, 5, 6]) {
      const path = writeRollout(box, `s${day}`, [limitsRow(now - HOUR, limits(5, now + HOUR))], `2026/06/0${day}`);
      utimesSync(path, day, day);
    }
    writeRollout(box, 'resumed', [limitsRow(now, limits(70, now + HOUR))], '2026/01/01');
    const hub = { call: () => Promise.reject(new Error('Frozen.')) };
    expect(await readPlans(hub, envOf(box))).toMatchObject([{ client: 'codex', usedPercent: 70 }]);
  });
});

describe('the dollars that take 1% of a week', () => {
  /** Each step is an hour: what this machine spent in it, and the counter at its end. */
  function rateOf(steps) {
    const at = (index) => inHours(index - steps.length);
    const requests = steps.map(([usd], index) => ({ at: at(index) - 1, usd }));
    const readings = steps.map(([, usedPercent], index) => ({
      ...{ client: 'one', windowMinutes: WEEK, usedPercent },
      ...{ at: at(index), resetsAt: inHours(24) },
    }));
    const conversations = [
      { client: 'one', requests },
      { client: 'other', requests },
    ];
    const options = { prices: { usdOf: ({ usd }) => usd }, clientOf: ({ client }) => client, now: NOW };
    return weekRates(readings, conversations, options).get('one');
  }
  /** At $5 for a point. */
  const steady = (from, points) => Array.from({ length: points }, (_, index) => [5, from + index + 1]);

  test.each([
    ['steady use', steady(0, 9)],
    ['another device, while this one rests', [1, 2, 3, 4, 5].flatMap((n) => [[0, 10 * n], ...steady(10 * n, 2)])],
    ['another device at the same time, now and then', [...steady(0, 7), [5, 30], ...steady(30, 4), [5, 60]]],
    ['a counter that falls before its reset', [...steady(60, 5), [500, 0], ...steady(0, 4)]],
    ['paid use beyond the limit', [...steady(90, 9), ...Array(20).fill([50, 100])]],
  ])('are found under %s', (_, steps) => {
    expect(rateOf(steps)).toBe(5);
  });

  test.each([
    ['a few readings', steady(0, 8)],
    ['a counter that only others move', steady(0, 50).map(([, percent]) => [0, percent])],
  ])('are unknown from %s', (_, steps) => {
    expect(rateOf(steps)).toBeUndefined();
  });
});
