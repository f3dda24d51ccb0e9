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

/** As `flatMap`, with a rest whenever one is due. What `convert` reads may have changed since the item before. */
export async function flatMapInSlices<Item, Result>(
  items: Iterable<Item>,
  convert: (item: Item) => Result[],
): Promise<Result[]> {
  const slicer = timeSlicer();
  const results: Result[] = [];
  for (const item of items) {
    results.push(...convert(item));
    if (slicer.isDue()) await slicer.rest();
  }
  return results;
}
