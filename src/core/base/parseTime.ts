import * as z from 'zod';
import { DAY_MS } from './clock';
import { Refusal } from './errors';

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS, w: 7 * DAY_MS };

/** An ISO time, a bare day or an age such as 2h. With no zone it is local. A day means all of it, so `edge` picks its first or last moment. */
export function parseTime(argument: string, given: string, now: number, edge: 'start' | 'end' = 'start'): number {
  const text = given.trim().replace(' ', 'T');
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)([smhdw])$/.exec(text) ?? [];
  if (amount) return Math.max(0, now - Number(amount) * (UNIT_MS[unit] ?? 0));
  if (z.iso.date().safeParse(text).success)
    return edge === 'end' ? Date.parse(`${text}T24:00`) - 1 : Date.parse(`${text}T00:00`);
  const withSeconds = text.replace(/(T\d\d:\d\d)(?!:)/, '$1:00');
  if (z.iso.datetime({ offset: true, local: true }).safeParse(withSeconds).success) return Date.parse(withSeconds);
  throw new Refusal(
    'invalid_argument',
    `${argument} "${given}" is not a date.`,
    'Use 2026-03-31, 2026-03-31T09:00Z or an age such as 2h.',
  );
}
