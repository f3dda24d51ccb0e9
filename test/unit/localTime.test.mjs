import { afterEach, expect, test, vi } from 'vitest';
import { parseTime } from '../../src/core/base/parseTime';

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['2026-11-02T00:00', 'start', '2026-11-02T05:00:00.000Z'],
  ['2026-11-02 00:00:30', 'start', '2026-11-02T05:00:30.000Z'],
  ['2026-11-02T00:00Z', 'start', '2026-11-02T00:00:00.000Z'],
  // The clocks go back on this day, so it has 25 hours.
  ['2026-11-01', 'start', '2026-11-01T04:00:00.000Z'],
  ['2026-11-01', 'end', '2026-11-02T04:59:59.999Z'],
])('in New York, %s has its %s at %s', (text, edge, expected) => {
  vi.stubEnv('TZ', 'America/New_York');
  expect(new Date(parseTime('since', text, 0, edge)).toISOString()).toBe(expected);
});
