import { busOperation } from '../bus/context';
import { holdingsQuestion, type Holding } from '../cache/heldLines/holdings';

export const heldOperations = {
  /** Held lines live in each agent's own process, so the hub asks those. One that is slow is left out. */
  holdings: busOperation({
    input: holdingsQuestion,
    async run({ registry }, input) {
      const answers = registry.agents().map(async ({ name = 'an unnamed agent', ask }) =>
        (((await ask?.('holdings', input)) ?? []) as Holding[]).map((holding) => ({
          ...holding,
          agent: holding.subagent ? `${name} › ${holding.subagent}` : name,
        })),
      );
      return (await Promise.all(answers)).flat();
    },
  }),
};
