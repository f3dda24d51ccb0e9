import { expect, onTestFinished, vi } from 'vitest';
import { Sandbox } from '../../scripts/sandbox.mjs';

export const STRUCTURED = { SCMCP_STRUCTURED_CONTENT: '1' };

/** A sandbox that is closed when the test ends. */
export function sandbox(env) {
  const box = new Sandbox(env);
  onTestFinished(() => box.close());
  return box;
}

export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 50 });

/** Distinct lines of about 50 characters. */
export const sampleLines = (count, word = 'value') =>
  Array.from(
    { length: count },
    (_, index) => `const ${word}${index + 1} = compute(${index + 1}, 'some padding text');`,
  );

export const sampleText = (count, word) => `${sampleLines(count, word).join('\n')}\n`;

export async function expectRefusal(result, pattern) {
  const { isError, text } = await result;
  expect({ isError, text }).toEqual({ isError: true, text: expect.stringMatching(pattern) });
}

export async function expectFailure(outcome, pattern) {
  const { code, stderr } = await outcome;
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(pattern) });
}
