import * as z from 'zod';

/** What one conversation holds of one file. */
export interface Holding {
  path: string;
  /** The subagent's name or id, for a conversation that is not the main one. */
  subagent?: string;
  /** Null where a line is not held. Only given if asked for. */
  lines?: (string | null)[];
}

export type HoldingsQuestion = z.output<typeof holdingsQuestion>;

export const holdingsQuestion = z.object({ paths: z.array(z.string()), withLines: z.boolean().default(false) });
