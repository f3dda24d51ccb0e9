import * as z from 'zod';
import { introductionSchema, placeSchema } from '../core/bus/agents/caller';

export const callSchema = z.object({
  /** The same for each resend of one call. */
  request: z.string(),
  ageMs: z.number().default(0),
  input: z.unknown(),
  place: placeSchema.optional(),
});

/** The input of `prove`, which comes before `hello` where the owner's claim has a secret. */
export const proveSchema = z.object({ challenge: z.string().max(200) });

/** The input of `hello`, which comes before any operation. */
export const helloSchema = introductionSchema.extend({
  version: z.string(),
  proof: z.string().optional(),
  cacheFolder: z.string(),
  /** Its `TZ`. */
  timeZone: z.string().max(200).optional(),
  /** Where its environment overrides the setting. */
  mostCacheEntries: z.int().min(1).optional(),
  /** Whether it wants to hear of every change, as an editor does. */
  watches: z.boolean().default(false),
  /** It only looks, so an older hub need not step down for it. */
  passive: z.boolean().default(false),
});
