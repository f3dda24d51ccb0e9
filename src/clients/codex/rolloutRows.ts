// Codex calls its transcripts rollouts. Each line has a `type` and a `payload`.
import * as z from 'zod';
import { NO_USAGE, type TokenUsage } from '../../core/usage/requests';
import type { Rewrite } from '../rewriteWatch';
import { tokenCount } from '../usageLog';

/** The input includes what was cached, and the output includes the reasoning. */
export const usageSchema = z
  .object({
    input_tokens: tokenCount,
    cached_input_tokens: tokenCount,
    cache_write_input_tokens: tokenCount,
    output_tokens: tokenCount,
  })
  .transform((usage): TokenUsage => ({
    ...NO_USAGE,
    input: Math.max(0, usage.input_tokens - usage.cached_input_tokens - usage.cache_write_input_tokens),
    output: usage.output_tokens,
    cacheRead: usage.cached_input_tokens,
    cacheWrite5m: usage.cache_write_input_tokens,
  }));

/** Codex takes a token for 4 bytes, and logs its limit with a fifth added. Older versions log none, and may cut at 10,000 bytes. */
const BYTES_PER_LOGGED_TOKEN = 3;
const UNLOGGED_LIMIT_BYTES = 8000;

/** A rollout has each result whole, and beside it the limit to which the model's copy is cut. */
export function rewriteIn(line: Buffer): Rewrite | undefined {
  if (!line.includes('"function_call_output"')) return undefined;
  const tokens = /"fallback_token_limit_override":(\d+)/.exec(
    line.toString('latin1', Math.max(0, line.length - 200)),
  )?.[1];
  return line.length > (tokens ? Number(tokens) * BYTES_PER_LOGGED_TOKEN : UNLOGGED_LIMIT_BYTES)
    ? 'trimmed'
    : undefined;
}
