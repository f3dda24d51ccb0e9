// A chat's file has a line for the session, one for each state of each message, and lines that change earlier ones.
import * as z from 'zod';
import { nameModel } from '../../core/usage/modelNames';
import { NO_USAGE, type ApiRequest } from '../../core/usage/requests';
import type { Rewrite } from '../rewriteWatch';
import { loggedName, timestamp, tokenCount } from '../usageLog';

export const sessionRowSchema = z.object({ sessionId: z.string(), projectHash: z.string() });

/** The input includes what was cached, and the output leaves out the thoughts. */
export const requestRowSchema = z
  .object({
    type: z.literal('gemini'),
    id: z.string(),
    timestamp,
    model: loggedName,
    tokens: z.object({
      input: tokenCount,
      cached: tokenCount,
      output: tokenCount,
      thoughts: tokenCount,
      tool: tokenCount,
    }),
  })
  .transform(({ id, timestamp: at, model, tokens }): ApiRequest => ({
    id,
    at,
    model: nameModel(model ?? ''),
    ...NO_USAGE,
    input: Math.max(0, tokens.input - tokens.cached) + tokens.tool,
    cacheRead: tokens.cached,
    output: tokens.output + tokens.thoughts,
  }));

export function rewriteIn(line: Buffer): Rewrite | undefined {
  const start = line.toString('latin1', 0, 24);
  if (start.startsWith('{"$set":{"messages"')) return 'compacted';
  if (start.startsWith('{"$patch"')) return line.includes('"removeIds"') ? 'compacted' : 'trimmed';
  return start.startsWith('{"$rewindTo"') || line.includes('Output too large') ? 'trimmed' : undefined;
}
