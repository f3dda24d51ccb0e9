import { setImmediate as yieldToEventLoop } from 'node:timers/promises';

const SLICE_MS = 10;

/** Cuts a long loop into slices, so that hooks and other calls are answered in between. */
export function timeSlicer() {
  let restedAt = performance.now();
  return {
    isDue: () => performance.now() - restedAt > SLICE_MS,
    async rest() {
      await yieldToEventLoop();
      restedAt = performance.now();
    },
  };
}
