import type { BusContext } from './context';

/** Resolves when `isMet` holds, the time is up or the caller has gone. It is checked on each change, never polled. */
export function untilMet(
  { bus, directory, signal }: BusContext,
  isMet: () => boolean,
  timeoutMs: number,
): Promise<void> {
  return new Promise((resolve) => {
    const finish = () => {
      clearTimeout(timer);
      for (const listener of listeners) listener.dispose();
      signal().removeEventListener('abort', finish);
      resolve();
    };
    const check = () => {
      if (signal().aborted || isMet()) finish();
    };
    const timer = setTimeout(finish, timeoutMs);
    const listeners = [bus.changed.on(check), directory.changed.on(check)];
    signal().addEventListener('abort', finish);
    check();
  });
}
