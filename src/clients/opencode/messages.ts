import * as z from 'zod';
import { nameModel } from '../../core/usage/modelNames';
import { contextOf, NO_USAGE, type ApiRequest } from '../../core/usage/requests';
import { loggedName, moment, tokenCount } from '../usageLog';

/** Version 2 has no role in a message, and gives it tokens only when it is finished. */
const finishedSchema = z.union([
  z.object({ role: z.literal('assistant'), time: z.object({ completed: z.number() }) }),
  z.object({ role: z.undefined().optional(), tokens: z.object({}) }),
]);

/** Its input leaves out what was cached. */
const replySchema = z.object({
  modelID: loggedName,
  providerID: loggedName,
  model: z.object({ id: loggedName, providerID: loggedName }).optional().catch(undefined),
  cost: z.number().min(0).optional().catch(undefined),
  time: z.object({ created: moment, completed: moment.optional() }),
  tokens: z.object({
    total: tokenCount,
    input: tokenCount,
    output: tokenCount,
    reasoning: tokenCount,
    cache: z.object({ read: tokenCount, write: tokenCount }),
  }),
});

/** OpenCode's own service, which has no subscription. Any other provider's cost of 0 may only mean that there is one. */
const PAY_AS_YOU_GO = 'opencode';

/** A finished reply whose usage makes no sense. */
export const isDamagedReply = (message: unknown): boolean =>
  finishedSchema.safeParse(message).success && !replySchema.safeParse(message).success;

/** A finished reply that was paid for. */
export const requestSchema = z
  .unknown()
  .refine((message) => finishedSchema.safeParse(message).success)
  .pipe(replySchema)
  .transform(
    ({ model, modelID = model?.id, providerID: provider = model?.providerID, cost, time, tokens }): ApiRequest => {
      const usage = {
        ...NO_USAGE,
        input: tokens.input,
        cacheRead: tokens.cache.read,
        cacheWrite5m: tokens.cache.write,
      };
      // Some versions have the reasoning in the output too, and then charge for it twice.
      const isInOutput = tokens.reasoning > 0 && tokens.total === contextOf(usage) + tokens.output;
      return {
        // A forked session copies its messages under new ids, but keeps their times.
        id: `opencode ${time.created} ${time.completed ?? ''} ${contextOf(usage)}`,
        at: time.created,
        model: nameModel(modelID ?? '', { provider }),
        ...usage,
        output: tokens.output + (isInOutput ? 0 : tokens.reasoning),
        clientUsd: (cost ? !isInOutput : provider === PAY_AS_YOU_GO) ? cost : undefined,
      };
    },
  )
  .refine((request) => contextOf(request) + request.output > 0);
