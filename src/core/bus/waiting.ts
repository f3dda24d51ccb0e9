import type { BusContext } from './context';
import { MAX_WAIT_SECONDS } from './messages/limits';

/** Resolves when `isMet` holds, the time is up or the caller has gone. It is checked on each change, never polled. */
export function waitUntil(
  { bus, registry, rooms, signal }: BusContext,
  isMet: () => boolean,
  timeoutMs: number,
): Promise<void> {
  return new Promise((resolve) => {
    const finish = () => {
      clearTimeout(timer);
      for (const listener of listeners) listener.dispose();
      signal.removeEventListener('abort', finish);
      resolve();
    };
    const check = () => {
      if (signal.aborted || isMet()) finish();
    };
    const timer = setTimeout(finish, timeoutMs);
    const listeners = [bus.changed.on(check), registry.changed.on(check), rooms.changed.on(check)];
    signal.addEventListener('abort', finish);
    check();
  });
}

/** The same for a wait that the caller asked for, which a resend does not start afresh. */
export const waitAsRequested = (context: BusContext, isMet: () => boolean, seconds = MAX_WAIT_SECONDS): Promise<void> =>
  waitUntil(context, isMet, seconds * 1000 - context.ageMs);
