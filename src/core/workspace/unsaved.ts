import * as z from 'zod';
import { Emitter } from '../base/emitter';
import { errorCode, Refusal } from '../base/errors';
import { operationsOn } from '../base/operation';
import { loadJsonOrDiscard, saveLazily } from '../storage/savedValue';

const windowSchema = z.object({ pid: z.number(), paths: z.array(z.string()) });

/** The files with unsaved edits in any editor window. A new hub reads them from disk, to cover the moment before the windows reconnect. */
export class UnsavedFiles {
  readonly changed = new Emitter();
  private readonly windows: Map<string, z.output<typeof windowSchema>>;
  private readonly saving;

  constructor(path: string, log: (message: string) => void) {
    this.windows = new Map(Object.entries(loadJsonOrDiscard(path, z.record(z.string(), windowSchema), log) ?? {}));
    this.saving = saveLazily(path, () => Object.fromEntries(this.windows), log);
  }

  set(window: string, pid: number, paths: string[]): void {
    if (paths.length > 0) this.windows.set(window, { pid, paths });
    else if (!this.windows.delete(window)) return;
    this.saving.request();
    this.saving.flush();
    this.changed.fire();
  }

  all(): string[] {
    for (const [window, { pid }] of this.windows) if (!isRunning(pid)) this.windows.delete(window);
    return [...this.windows.values()].flatMap(({ paths }) => paths);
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

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== 'ESRCH';
  }
}

const operation = operationsOn<{ unsaved: UnsavedFiles; caller: { instance: string } }>();

export const unsavedOperations = {
  setUnsaved: operation({
    input: windowSchema,
    run: ({ unsaved, caller }, { pid, paths }) => unsaved.set(caller.instance, pid, paths),
  }),
};
