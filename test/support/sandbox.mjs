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

// A refusal is matched by its code, which is a string. Add a RegExp only for a fact in its words, such as a path or a limit,
// or where no code is given out, as by a command that has no --json.
function toMatchRefusal(expected) {
  const code = expected.find((each) => typeof each === 'string');
  const words = expected.find((each) => each instanceof RegExp);
  if (!code && !words) throw new Error('Say which refusal is expected.');
  return { ...(code && { code }), ...(words && { text: expect.stringMatching(words) }) };
}

/** Of a tool call. For a code, its agent must have been started with STRUCTURED. */
export async function expectRefusal(result, ...expected) {
  const { isError, data, text } = await result;
  expect({ isError, code: data?.code, text }, text).toMatchObject({ isError: true, ...toMatchRefusal(expected) });
}

/** Of a command. For a code, it must have been run with --json. */
export async function expectFailure(outcome, ...expected) {
  const { code: exitCode, stdout, stderr: text } = await outcome;
  const code = JSON.parse(/^\{"error":.*/m.exec(stdout)?.[0] ?? '{}').error?.code;
  expect({ exitCode, code, text }, text).toMatchObject({ exitCode: 1, ...toMatchRefusal(expected) });
}

/** For `toThrow`: a refusal that is thrown in this process, or by `agent.text` and `agent.data` with STRUCTURED. */
export const refusal = (code, words) =>
  expect.objectContaining({
    code,
    ...(words && { message: words instanceof RegExp ? expect.stringMatching(words) : expect.stringContaining(words) }),
  });
