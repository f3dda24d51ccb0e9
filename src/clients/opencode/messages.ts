import * as z from 'zod';
import { NO_USAGE, type ApiRequest } from '../../core/usage/requests';
import { modelName, moment, tokenCount } from '../usageLog';

/** A finished reply. Its input leaves out what was cached, and its output the reasoning. */
export const requestSchema = z
  .object({
    role: z.literal('assistant'),
    modelID: modelName,
    time: z.object({ created: moment, completed: moment }),
    tokens: z.object({
      input: tokenCount,
      output: tokenCount,
      reasoning: tokenCount,
      cache: z.object({ read: tokenCount, write: tokenCount }),
    }),
  })
  .refine(({ tokens }) => tokens.input + tokens.output + tokens.cache.read > 0)
  .transform(({ modelID: model, time, tokens }): ApiRequest => ({
    // A forked session copies its messages under new ids, but keeps their times.
    id: `opencode ${time.created} ${time.completed}`,
    at: time.created,
    model,
    ...NO_USAGE,
    input: tokens.input,
    output: tokens.output + tokens.reasoning,
    cacheRead: tokens.cache.read,
    cacheWrite5m: tokens.cache.write,
  }));
