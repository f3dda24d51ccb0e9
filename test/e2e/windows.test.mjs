import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Sandbox } from '../../scripts/sandbox.mjs';
import { whyNotRun } from './support/provideTools.mjs';
import { runUnderWine, WINE_PROGRAMS } from './support/wine.mjs';
import { CHECKS } from './windowsChecks.mjs';

const obstacle = whyNotRun('Windows', WINE_PROGRAMS, 'wine wine64 binutils-mingw-w64-x86-64');
const box = new Sandbox();
const outcomes = new Map();

beforeAll(async () => {
  if (obstacle) return;
  const output = await runUnderWine(box, join(import.meta.dirname, 'support', 'runWindowsChecks.mjs'));
  for (const { name, outcome } of output.match(/^\{"name".*/gm).map((line) => JSON.parse(line)))
    outcomes.set(name, outcome);
}, 480_000);
afterAll(() => box.close());

for (const name of Object.keys(CHECKS))
  test.skipIf(obstacle)(name, () => expect(outcomes.get(name), outcomes.get(name)).toBe('passed'));
