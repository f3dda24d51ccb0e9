import * as z from 'zod';
import { ignoreFailure } from '../../core/base/errors';
import { liveUsage, readContext, type LiveUsage } from '../../core/usage/contextGauge';
import type { PlanReading } from '../../core/usage/plans';
import { stepParser } from './liveTranscripts';
import { planInStatusLine } from './planLimits';

const tokens = z.number().min(0).catch(0);
const orNothing = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);

const inputSchema = z
  .object({
    transcript_path: orNothing(z.string()),
    rate_limits: z.unknown().optional(),
    cost: orNothing(z.object({ total_cost_usd: z.number().min(0) })),
    prompt_cache: orNothing(z.object({ warm: z.boolean(), expires_at: orNothing(z.number()) })),
    context_window: orNothing(
      z.object({
        current_usage: z.object({
          input_tokens: tokens,
          cache_creation_input_tokens: tokens,
          cache_read_input_tokens: tokens,
        }),
      }),
    ),
  })
  .catch({});

/** From what Claude Code gives a status line's command. It runs that once more as the cache expires, by its own clock. */
export function readStatusLine(input: string, now: number): { usage: LiveUsage; readings: PlanReading[] } {
  const given = inputSchema.parse(ignoreFailure((): unknown => JSON.parse(input)));
  const { transcript_path: path, cost, context_window: window, prompt_cache: cache } = given;
  const context = path ? readContext(path, stepParser()) : undefined;
  const usage = liveUsage(context, cost?.total_cost_usd, now);
  // The transcript may be a reply behind.
  const reported = Object.values(window?.current_usage ?? {}).reduce((sum, part) => sum + part, 0);
  const contextTokens = reported || usage.contextTokens;
  let { cacheSecondsLeft } = usage;
  if (cache?.expires_at !== undefined) cacheSecondsLeft = Math.max(0, Math.floor(cache.expires_at - now / 1000));
  if (cache?.warm === false) cacheSecondsLeft &&= 0;
  // An idle session goes on repeating the limits of its last reply, and does not say how old they are.
  const readAt = context && context.tokens === contextTokens ? Math.min(context.at, now) : now;
  return {
    usage: { ...usage, cacheSecondsLeft, contextTokens },
    readings: planInStatusLine(given.rate_limits, readAt),
  };
}
