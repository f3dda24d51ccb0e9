import * as z from 'zod';
import { busOperation } from '../bus/context';

/** What one conversation holds of one file. */
export interface Holding {
  path: string;
  /** The subagent's name or id, for a conversation that is not the main one. */
  subagent?: string;
  /** Null where a line is not held. Only given if asked for. */
  lines?: (string | null)[];
}

export type HoldingsQuestion = z.output<typeof question>;

const question = z.object({ paths: z.array(z.string()), withLines: z.boolean().default(false) });

export const heldOperations = {
  /** Held lines live in each agent's own process, so the hub asks those. One that is slow is left out. */
  holdings: busOperation({
    input: question,
    async run({ directory }, input) {
      const answers = directory.agents().map(async ({ name = 'an unnamed agent', askHoldings }) =>
        ((await askHoldings?.(input)) ?? []).map((holding) => ({
          ...holding,
          agent: holding.subagent ? `${name} › ${holding.subagent}` : name,
        })),
      );
      return (await Promise.all(answers)).flat();
    },
  }),
};
