import * as z from 'zod';
import { operationsOn } from '../base/operation';
import type { Caller } from './agents/caller';

/** Lets callers take turns at something, such as merging into one repository. A turn ends with its caller's connection. */
export class Turns {
  private readonly queues = new Map<string, { caller: Caller; begin: () => void }[]>();

  take(key: string, caller: Caller, closed: AbortSignal): Promise<void> {
    closed.addEventListener('abort', () => this.end(key, caller), { once: true });
    return new Promise((begin) => {
      const queue = [...(this.queues.get(key) ?? []), { caller, begin }];
      this.queues.set(key, queue);
      queue[0]?.begin();
    });
  }

  /** Ends the caller's first turn, or its wait for one. */
  end(key: string, caller: Caller): void {
    const queue = this.queues.get(key) ?? [];
    const index = queue.findIndex((entry) => entry.caller === caller);
    if (index >= 0) queue.splice(index, 1)[0]?.begin();
    if (queue.length === 0) this.queues.delete(key);
    queue[0]?.begin();
  }
}

const operation = operationsOn<{ turns: Turns; caller: Caller; closed: AbortSignal }>();
const input = z.object({ key: z.string() });

export const turnOperations = {
  takeTurn: operation({ input, run: ({ turns, caller, closed }, { key }) => turns.take(key, caller, closed) }),
  endTurn: operation({ input, run: ({ turns, caller }, { key }) => turns.end(key, caller) }),
};
