// The payloads here follow Cursor's and VS Code's documentation. The e2e suite runs the clients that can be run.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DIST } from '../../scripts/sandbox.mjs';
import { eventually, sampleText, sandbox, STRUCTURED } from '../support/sandbox.mjs';

/** A server as `client` would start it, a way to run its hooks, and a peer. This process stands for the client. */
async function session(client) {
  const box = sandbox();
  const agent = await box.agent({ env: { ORACLE_CLIENT: client, ORACLE_AGENT_NAME: 'coder' } });
  const lead = await box.agent({ env: { ORACLE_AGENT_NAME: 'lead', ...STRUCTURED } });
  const hook = async (payload, ...args) => {
    const input = typeof payload === 'string' ? payload : JSON.stringify(payload);
    const { code, stdout } = await box.run(process.execPath, [join(DIST, 'hook.js'), client, ...args], { input });
    expect(code, "the hook's exit code").toBe(0);
    return JSON.parse(stdout);
  };
  const send = (body) => lead.text('oracle_msg_send', { to: 'coder', body });
  return { box, agent, lead, hook, send };
}

test('Cursor joins, is shown mail once between calls, and is given it again at the end of its turn', async () => {
  const { box, lead, hook, send } = await session('cursor');
  const fire = (name, more) =>
    hook({ hook_event_name: name, conversation_id: 'c1', workspace_roots: [box.project], ...more }, '1');
  expect(await fire('beforeSubmitPrompt')).toEqual({ continue: true });
  await eventually(async () => expect(await lead.text('oracle_msg_agents')).toMatch(/coder: working/));
  await send('See @secrets.txt');
  const afterTool = () => fire('postToolUse', { tool_name: 'Shell', tool_input: { command: 'ls' }, tool_output: '' });
  await eventually(async () => expect((await afterTool()).additional_context).toContain('See @secrets.txt'));
  expect(await afterTool()).toEqual({});
  expect(await fire('stop', { status: 'aborted' })).toEqual({});
  expect((await fire('stop', { status: 'completed' })).followup_message).toContain('See \\@secrets.txt');
});

test("VS Code's chat is told of a collision, and gets no mail while a subagent runs", async () => {
  const { box, lead, hook, send } = await session('vscode');
  const fire = async (name, more) =>
    (await hook({ hook_event_name: name, session_id: 's1', cwd: box.project, ...more })).hookSpecificOutput;
  await fire('UserPromptSubmit');
  await lead.text('oracle_claim', { paths: ['a.ts'] });
  const edit = { tool_name: 'replace_string_in_file', tool_input: { filePath: box.write('a.ts', '') } };
  await eventually(async () => expect((await fire('PostToolUse', edit))?.additionalContext).toMatch(/lead/));
  await fire('SubagentStart');
  await send('Hello.');
  expect((await fire('PostToolUse', { tool_name: 'list_dir' }))?.additionalContext).toBeUndefined();
  await fire('SubagentStop');
  await eventually(async () =>
    expect(await fire('Stop')).toMatchObject({ decision: 'block', reason: expect.stringContaining('Hello.') }),
  );
});

test("another session's hook gets none of this one's mail, and bad input does no harm", async () => {
  const { box, agent, lead, hook, send } = await session('gemini');
  const end = { hook_event_name: 'AfterAgent', session_id: 's1', cwd: box.project };
  await hook(end);
  await eventually(async () => expect(await lead.text('oracle_msg_agents')).toMatch(/coder: idle/));
  await send('Hello.');
  expect(await hook(end, '1'), 'from another client process').toEqual({});
  for (const input of ['', 'null', '{"session_id": 5}']) expect(await hook(input)).toEqual({});
  await eventually(async () => expect((await hook(end)).reason).toContain('Hello.'));
  await agent.close();
  await eventually(() => expect(readdirSync(join(box.state, 'relays'))).toEqual([]));
  expect(await hook(end), 'with no server').toEqual({});
});

test.each([
  ['codex', 'a short file', { isHeld: true }],
  ['codex', 'a reply that the client would cut', { lines: 700 }],
  ['codex', "a subagent's call", { _meta: { threadId: 'child', sessionId: 's1' } }],
  ['codex', 'hooks that are not trusted', { hasHooks: false }],
  ['cursor', 'any chat of a window', { hasHooks: false }],
])(
  'whether a second read is shortened, with %s and %s',
  async (client, _, { lines = 50, _meta, hasHooks = true, isHeld = false }) => {
    const box = sandbox();
    const agent = await box.agent({ env: { ORACLE_CLIENT: client, ORACLE_TOOL_GROUPS: 'project' } });
    const where = { session_id: 's1', cwd: box.project, transcript_path: box.write('../rollout.jsonl', '') };
    if (hasHooks) await agent.text('hook', { hook_event_name: 'UserPromptSubmit', ...where });
    const path = box.write('a.ts', sampleText(lines));
    await agent.text('oracle_read', { path });
    expect(!(await agent.text('oracle_read', { path }, { _meta })).includes('const value42 =')).toBe(isHeld);
  },
);

test.each([
  ['Cursor', { hook_event_name: 'stop', conversation_id: 'c1', cursor_version: '2.4.0', transcript_path: null }],
  ["VS Code's chat", { hook_event_name: 'Stop', session_id: 's1', timestamp: '2026-01-01T00:00:00Z' }],
])("Claude Code's hooks take no mail when %s runs them", async (_, payload) => {
  const box = sandbox({ ORACLE_AGENT_NAME: 'coder', ORACLE_WAKE: '1' });
  await box.ok(['msg', 'send', '-f', 'lead', '-t', 'coder', '-b', 'Hello.']);
  for (const name of ['stop', 'wake'])
    expect(await box.oracle(['hook', name], { input: JSON.stringify(payload) })).toEqual({
      code: 0,
      stdout: '',
      stderr: '',
    });
  expect(await box.ok(['hook', 'stop'], { input: '{"session_id": "s1"}' })).toContain('Hello.');
});
