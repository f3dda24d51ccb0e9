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
  protocol: z.int().optional(),
  proof: z.string().optional(),
  cacheFolder: z.string(),
  /** Its `TZ`. */
  timeZone: z.string().max(200).optional(),
  /** Where its environment overrides the setting. */
  mostCacheEntries: z.int().min(1).optional(),
  /** Whether it wants to hear of every change, as an editor does. */
  watches: z.boolean().default(false),
  /** It only asks for the status or a stop, which a hub of any release answers. */
  passive: z.boolean().default(false),
});
