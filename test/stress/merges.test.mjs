import { expect, test } from 'vitest';
import { mergeAtRandom } from '../support/randomMerges.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { randomBelow } from './support/seed.mjs';

const [REPOSITORIES, ROUNDS] = [5, 30];

test('in many random merges, a fresh clone of main always passes and no file is lost', async () => {
  const random = randomBelow();
  for (let count = 0; count < REPOSITORIES; count++) {
    const outcomes = await mergeAtRandom(sandbox(), random, ROUNDS);
    console.log(outcomes);
    expect(Math.min(outcomes.merged, outcomes.sentBack)).toBeGreaterThan(2);
  }
}, 1_800_000);
