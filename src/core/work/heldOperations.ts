import { busOperation } from '../bus/context';
import { holdingsQuestion } from '../cache/heldLines/holdings';

export const heldOperations = {
  /** Held lines live in each agent's own process, so the hub asks those. One that is slow is left out. */
  holdings: busOperation({
    input: holdingsQuestion,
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
