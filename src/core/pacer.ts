import { setImmediate as letOthersRun } from 'node:timers/promises';

const SLICE_MS = 10;

/** Cuts a long loop into slices, so that hooks and other calls are answered in between. */
export function pacer() {
  let restedAt = performance.now();
  return {
    isDue: () => performance.now() - restedAt > SLICE_MS,
    async rest() {
      await letOthersRun();
      restedAt = performance.now();
    },
  };
}

/** What `work` gives, or undefined if it takes longer than `milliseconds`. The work goes on either way. */
export function within<Result>(milliseconds: number, work: Promise<Result>): Promise<Result | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, milliseconds, undefined);
    work.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}
