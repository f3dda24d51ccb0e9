import * as z from 'zod';
import { Emitter } from '../base/emitter';
import { operationsOn } from '../base/operation';
import { loadJsonOrDiscard, saveLazily } from '../storage/savedValue';
import { addTally, type Tally } from './tally';

const tallySchema = z.record(z.string(), z.number().optional());
const ledgerSchema = z.object({
  /** By local date. */
  days: z.record(z.string(), tallySchema),
  /** The latest first. */
  sessions: z.array(z.object({ id: z.string(), tally: tallySchema })).default([]),
  /** Net tokens by path, for the files that matter most. */
  files: tallySchema.default({}),
});
const entrySchema = z.object({ day: z.iso.date(), tally: tallySchema, files: tallySchema.default({}) });

const SESSIONS_KEPT = 11;
const FILES_KEPT = 500;

/** What all agents have saved and cost. */
export class Ledger {
  readonly changed = new Emitter();
  readonly data: z.output<typeof ledgerSchema>;
  private readonly saving;

  constructor(path: string, log: (message: string) => void) {
    this.data = loadJsonOrDiscard(path, ledgerSchema, log) ?? { days: {}, sessions: [], files: {} };
    this.saving = saveLazily(
      path,
      () => Object.assign(this.data, { files: Object.fromEntries(this.topFiles(FILES_KEPT)) }),
      log,
    );
  }

  add({ day, tally, files }: z.output<typeof entrySchema>, session: string | undefined): void {
    const { data } = this;
    addTally((data.days[day] ??= {}), tally);
    addTally(data.files, files);
    if (session) {
      const own = data.sessions.find(({ id }) => id === session) ?? { id: session, tally: {} };
      addTally(own.tally, tally);
      data.sessions = [own, ...data.sessions.filter((other) => other !== own)].slice(0, SESSIONS_KEPT);
    }
    this.saving.request();
    this.changed.fire();
  }

  private topFiles(limit: number): [string, number][] {
    const entries = Object.entries(this.data.files).map(([path, tokens = 0]): [string, number] => [path, tokens]);
    return entries.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])).slice(0, limit);
  }

  flush(): void {
    this.saving.flush();
  }
}

const operation = operationsOn<{ ledger: Ledger; caller: { role: string; instance: string } }>();

export const savingsOperations = {
  addSavings: operation({
    input: entrySchema,
    run: ({ ledger, caller }, entry) => ledger.add(entry, caller.role === 'agent' ? caller.instance : undefined),
  }),

  /** `sessions` leaves out the caller's own. */
  savings: operation({
    input: z.object({}),
    run: ({ ledger: { data }, caller }) => ({
      lifetime: Object.values(data.days).reduce<Tally>(addTally, {}),
      sessions: data.sessions.filter(({ id }) => id !== caller.instance),
    }),
  }),
};
