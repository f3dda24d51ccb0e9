import { expect, test, vi } from 'vitest';
import { claudeCode } from '../../src/clients/claude/client';
import { runHook } from '../../src/mcp/hooks/runHook';

/** What Claude Code is told when these handlers answer its `event`. */
async function answer(event, ...handlers) {
  const endpoint = {
    env: {},
    client: () => claudeCode,
    places: { note() {} },
    reporter: { count() {} },
    conversations: { noteHook() {}, forgetAll: vi.fn() },
  };
  const table = { promptSubmitted: handlers, toolStarting: handlers, compacting: handlers };
  return { output: await runHook(endpoint, { event, session: 's1' }, { handlers: table }), endpoint };
}

test('a hook that the client has given up on runs no handler, which might take mail', async () => {
  const handler = vi.fn();
  const { endpoint } = await answer('UserPromptSubmit');
  const options = { handlers: { promptSubmitted: [handler] }, signal: AbortSignal.abort() };
  await runHook(endpoint, { event: 'UserPromptSubmit', session: 's1' }, options);
  expect(handler).not.toHaveBeenCalled();
});

const inPrompt = (fields) => ({ hookSpecificOutput: { hookEventName: 'UserPromptSubmit', ...fields } });

test.each([
  ['a notice', 'UserPromptSubmit', { notice: 'Dear.' }, { systemMessage: 'Dear.' }],
  ['a blocked prompt', 'UserPromptSubmit', { block: 'Wait.' }, { decision: 'block', reason: 'Wait.' }],
  [
    'a blocked call',
    'PreToolUse',
    { block: 'No.', ask: 'Sure?' },
    {
      hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: 'No.' },
    },
  ],
  ['added context', 'UserPromptSubmit', { context: 'a' }, inPrompt({ additionalContext: 'a' })],
])('%s is said as Claude Code expects', async (_, event, given, expected) => {
  expect(JSON.parse((await answer(event, () => given)).output)).toEqual(expected);
});

test('nothing to say is an empty answer', async () => {
  expect((await answer('UserPromptSubmit', () => ({ context: '' }))).output).toBe('');
});

test('a handler that fails costs only its own answer, and what the conversations were thought to hold', async () => {
  const { output, endpoint } = await answer(
    'UserPromptSubmit',
    () => ({ context: 'Mail from lead.' }),
    () => JSON.parse('{'),
    () => Promise.reject(new Error('late')),
    () => ({ notice: 'Dear.' }),
  );
  expect(JSON.parse(output)).toEqual({ systemMessage: 'Dear.', ...inPrompt({ additionalContext: 'Mail from lead.' }) });
  expect(endpoint.conversations.forgetAll).toHaveBeenCalled();
});
