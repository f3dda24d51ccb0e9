import * as z from 'zod';
import { NO_USAGE, type ApiRequest } from '../../core/usage/requests';
import { modelName, moment, tokenCount } from '../usageLog';

const finishedSchema = z.object({ role: z.literal('assistant'), time: z.object({ completed: z.number() }) });

/** Its input leaves out what was cached, and its output the reasoning. */
const replySchema = finishedSchema.extend({
  modelID: modelName,
  time: z.object({ created: moment, completed: moment }),
  tokens: z.object({
    input: tokenCount,
    output: tokenCount,
    reasoning: tokenCount,
    cache: z.object({ read: tokenCount, write: tokenCount }),
  }),
});

/** A finished reply whose usage makes no sense. */
export const isDamagedReply = (message: unknown): boolean =>
  finishedSchema.safeParse(message).success && !replySchema.safeParse(message).success;

/** A finished reply that was paid for. */
export const requestSchema = replySchema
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
