import * as z from 'zod';
import { Emitter } from '../base/emitter';
import { Refusal } from '../base/errors';
import { operationsOn } from '../base/operation';
import { isProcessRunning } from '../base/platform';
import { loadJsonOrDiscard, saveLazily } from '../storage/savedValue';

const windowSchema = z.object({ pid: z.number(), paths: z.array(z.string()) });

/** An agent has changed a file that has unsaved edits, with a tool that is not ours to refuse. */
export interface ChangedUnderEdits {
  type: 'changedUnderEdits';
  path: string;
  agent?: string;
}

type Listener = (event: ChangedUnderEdits) => void;

/** The files with unsaved edits in any editor window. A new hub reads them from disk, to cover the moment before the windows reconnect. */
export class UnsavedFiles {
  readonly changed = new Emitter();
  private readonly windows: Map<string, z.output<typeof windowSchema>>;
  private readonly listeners = new Map<string, Listener>();
  private readonly saving;

  constructor(path: string, log: (message: string) => void) {
    this.windows = new Map(Object.entries(loadJsonOrDiscard(path, z.record(z.string(), windowSchema), log) ?? {}));
    this.saving = saveLazily(path, () => Object.fromEntries(this.windows), log);
  }

  set(window: string, pid: number, paths: string[], listener?: Listener): void {
    if (listener) this.listeners.set(window, listener);
    else this.listeners.delete(window);
    if (paths.length > 0) this.windows.set(window, { pid, paths });
    else if (!this.windows.delete(window)) return;
    this.saving.request();
    this.saving.flush();
    this.changed.fire();
  }

  all(): string[] {
    for (const [window, { pid }] of this.windows) if (!isProcessRunning(pid)) this.windows.delete(window);
    return [...this.windows.values()].flatMap(({ paths }) => paths);
  }

  noteChange(path: string, agent: string | undefined): void {
    for (const [window, { paths }] of this.windows)
      if (paths.includes(path)) this.listeners.get(window)?.({ type: 'changedUnderEdits', path, agent });
  }

  assertSaved(path: string, name: string): void {
    if (!this.all().includes(path)) return;
    throw new Refusal(
      'unsaved',
      `${name} has unsaved edits in the user's editor, so it was not changed.`,
      'Ask the user to save or revert it.',
    );
  }
}

const operation = operationsOn<{ unsaved: UnsavedFiles; caller: { instance: string; push: Listener } }>();

export const unsavedOperations = {
  setUnsaved: operation({
    input: windowSchema,
    run: ({ unsaved, caller }, { pid, paths }) => unsaved.set(caller.instance, pid, paths, caller.push),
  }),

  /** Tells each window in which the file has unsaved edits. */
  warnIfUnsaved: operation({
    input: z.object({ path: z.string(), agent: z.string().optional() }),
    run: ({ unsaved }, { path, agent }) => unsaved.noteChange(path, agent),
  }),
};
