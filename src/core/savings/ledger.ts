import * as z from 'zod';
import { Emitter } from '../emitter';
import { operationsOn } from '../operation';
import { loadDisposable, saveLazily } from '../storage/savedValue';
import { addTally, type Tally } from './tally';

const tallySchema = z.record(z.string(), z.number().optional());
const ledgerSchema = z.object({
  /** By local date. */
  days: z.record(z.string(), tallySchema),
});

/** What all agents have saved and cost. */
export class Ledger {
  readonly changed = new Emitter();
  private readonly data: z.output<typeof ledgerSchema>;
  private readonly saving;

  constructor(path: string, log: (message: string) => void) {
    this.data = loadDisposable(path, ledgerSchema, log) ?? { days: {} };
    this.saving = saveLazily(path, () => this.data, log);
  }

  add(day: string, tally: Tally): void {
    addTally((this.data.days[day] ??= {}), tally);
    this.saving.request();
    this.changed.fire();
  }

  lifetime(): Tally {
    return Object.values(this.data.days).reduce<Tally>(addTally, {});
  }

  flush(): void {
    this.saving.flush();
  }
}

const operation = operationsOn<{ ledger: Ledger }>();

export const savingsOperations = {
  addSavings: operation({
    input: z.object({ day: z.iso.date(), tally: tallySchema }),
    run: ({ ledger }, { day, tally }) => ledger.add(day, tally),
  }),
  savings: operation({ input: z.object({}), run: ({ ledger }) => ({ lifetime: ledger.lifetime() }) }),
};
