// What a rollout's rows say of the plan. `codex exec --json` has none of it.
import * as z from 'zod';
import { soundReadings, type PlanReading } from '../../core/usage/plans';
import { timestamp } from '../usageLog';

const windowSchema = z
  .object({ used_percent: z.number(), window_minutes: z.number(), resets_at: z.number() })
  .optional()
  .catch(undefined);

const limitsRowSchema = z.object({
  timestamp,
  payload: z.object({
    type: z.literal('token_count'),
    // A limit with another id is that of one model.
    rate_limits: z.object({ limit_id: z.literal('codex').nullish(), primary: windowSchema, secondary: windowSchema }),
  }),
});

export function readingsInRow(row: unknown): PlanReading[] {
  const { data } = limitsRowSchema.safeParse(row);
  if (!data) return [];
  const { primary, secondary } = data.payload.rate_limits;
  return soundReadings(
    [primary, secondary].map((window) => ({
      client: 'codex',
      windowMinutes: window?.window_minutes,
      usedPercent: window?.used_percent,
      resetsAt: window && window.resets_at * 1000,
      at: data.timestamp,
    })),
  );
}

/** The start or the end of a turn. */
export const turnRowSchema = z.object({
  timestamp,
  payload: z.object({
    type: z.enum(['task_started', 'task_complete']),
    error: z
      .object({ codex_error_info: z.literal('usage_limit_exceeded'), message: z.string().catch('') })
      .optional()
      .catch(undefined),
  }),
});

/** With no windows in the reply, the reset is only in the error's words: a local time, cut to the minute, and a day if not today. */
export function resetInWords(message: string, at: number): number | undefined {
  const [, day, clock] = /try again at (\w{3} \d+\w\w, \d{4} )?(\d+:\d\d [AP]M)/i.exec(message) ?? [];
  const minute = Date.parse(`${day?.replace(/\w\w,/, ',') ?? new Date(at).toDateString()} ${clock}`);
  return clock && minute ? minute + 60_000 : undefined;
}
