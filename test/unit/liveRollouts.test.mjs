import { expect, test } from 'vitest';
import { rolloutOf } from '../../src/clients/codex/liveRollouts';
import { sandbox } from '../support/sandbox.mjs';
import { asLines } from '../support/transcripts.mjs';

test("a Codex session's subagents are followed, and theirs, but no other session", () => {
  const box = sandbox();
  const write = (id, parent_thread_id) => {
    const source = parent_thread_id && { subagent: { thread_spawn: { parent_thread_id } } };
    return box.write(
      `sessions/2026/06/01/rollout-${id}.jsonl`,
      asLines([{ type: 'session_meta', payload: { id, source } }]),
    );
  };
  const { subagents } = rolloutOf(write('a'), 'a');
  write('b', 'a');
  write('other');
  expect(subagents().map(({ agent }) => agent)).toEqual(['b']);
  write('c', 'b');
  expect(subagents().map(({ agent }) => agent)).toEqual(['b', 'c']);
});
