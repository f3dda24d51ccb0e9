import * as z from 'zod';

const text = (limit: number) => z.string().min(1).max(limit);

/** A room's records have these since version 2, so the limits never change. */
export const reviewComments = z
  .array(z.object({ path: text(1000), line: z.int().min(1).optional(), text: text(2000) }))
  .max(100);
