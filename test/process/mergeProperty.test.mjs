import { expect, test } from 'vitest';
import { randomBelow } from '../stress/support/seed.mjs';
import { mergeAtRandom } from '../support/randomMerges.mjs';
import { sandbox } from '../support/sandbox.mjs';

test("whatever a worker and main do, a merge leaves a main whose fresh clone passes, and loses none of the worker's files", async () => {
  const { merged, sentBack } = await mergeAtRandom(sandbox(), randomBelow(2), 14);
  expect(Math.min(merged, sentBack)).toBeGreaterThan(1);
}, 300_000);
