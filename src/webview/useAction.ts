import { useRef, useState } from 'preact/hooks';
import { ActionError } from './channel';
import type { Advice } from './contract';

/** Runs one action at a time, so that a double click acts once, and keeps what went wrong with the last. */
export function useAction() {
  // A second click can come before the page is drawn again.
  const isRunning = useRef(false);
  const [state, setState] = useState<{ isBusy: boolean; problem?: Advice }>({ isBusy: false });
  const run = (action: () => Promise<unknown>): void => {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    const finish = (problem?: Advice) => {
      isRunning.current = false;
      setState({ isBusy: false, problem });
    };
    action().then(
      () => finish(),
      (error: unknown) => finish(error instanceof ActionError ? error.problem : { text: String(error), buttons: [] }),
    );
  };
  return { ...state, run };
}
