import * as z from 'zod';

export const recordSchema = z.object({
  v: z.literal([1, 2]),
  sequence: z.int().min(1),
  at: z.number(),
  /** The client's id for this write. A resend carries the same one. */
  request: z.string().optional(),
  /** The last id of each kind that was given out before this record, so that ids outlive damage to earlier records. */
  lastIds: z.record(z.string(), z.int()),
  type: z.string(),
  change: z.unknown().optional(),
});

/** A change with all that is needed to apply it again, on any machine, with the same outcome. */
export type StoredRecord = z.output<typeof recordSchema>;
