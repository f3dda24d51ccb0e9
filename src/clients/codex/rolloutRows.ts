// Codex calls its transcripts rollouts. Each line has a `type` and a `payload`.
import * as z from 'zod';
import type { StepParser } from '../../core/usage/contextGauge';
import { NO_USAGE, type TokenUsage } from '../../core/usage/requests';
import { modelName, parseJsonLine, timestamp, tokenCount } from '../usageLog';

/** The input includes what was cached, and the output includes the reasoning. */
export const usageSchema = z
  .object({
    input_tokens: tokenCount,
    cached_input_tokens: tokenCount,
    cache_write_input_tokens: tokenCount,
    output_tokens: tokenCount,
  })
  .transform(
    ({
      input_tokens,
      cached_input_tokens: cacheRead,
      cache_write_input_tokens: cacheWrite5m,
      output_tokens,
    }): TokenUsage => ({
      ...NO_USAGE,
      input: Math.max(0, input_tokens - cacheRead - cacheWrite5m),
      output: output_tokens,
      cacheRead,
      cacheWrite5m,
    }),
  );

export const requestRowSchema = z
  .object({
    type: z.literal('token_usage_record'),
    timestamp,
    payload: z.object({ response_id: z.string(), model: modelName, usage: usageSchema }),
  })
  .transform(({ timestamp: at, payload }) => ({ id: payload.response_id, at, model: payload.model, ...payload.usage }));

export const parseStep: StepParser = (line) => {
  const request = line.includes('"token_usage_record"') && requestRowSchema.safeParse(parseJsonLine(line)).data;
  return request ? { isNested: false, request } : undefined;
};
