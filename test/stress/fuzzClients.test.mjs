import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readRollout } from '../../src/clients/codex/usageReader';
import { readChat } from '../../src/clients/gemini/usageReader';
import { requestSchema } from '../../src/clients/opencode/messages';
import { costReport } from '../../src/core/usage/costReport';
import { loadHistory } from '../../src/core/usage/historyStore';
import { Prices } from '../../src/core/usage/prices';
import * as priceTable from '../../src/core/usage/priceTable';
import { usageReportSchema } from '../../src/core/usage/spending';
import { sampleText, sandbox } from '../support/sandbox.mjs';
import { acceptance } from './support/acceptance.mjs';
import { mutationsOf, mutationsOfAny } from './support/mutations.mjs';
import { fuzzing } from './support/seed.mjs';

const timestamp = '2026-01-01T00:00:00Z';
const usage = { input_tokens: 900, cached_input_tokens: 400, cache_write_input_tokens: 9, output_tokens: 30 };

const ROLLOUT = [
  ['session_meta', { id: 'a', session_id: 'root', forked_from_id: 'root', cwd: '/' }],
  ['turn_context', { model: 'gpt-5' }],
  ['response_item', { type: 'message', role: 'user', content: [{ text: 'Go on.' }] }],
  ['event_msg', { type: 'token_count', info: { total_token_usage: usage, last_token_usage: usage } }],
  ['response_item', { type: 'function_call', call_id: '1', name: 'exec_command' }],
  ['response_item', { type: 'function_call_output', call_id: '1', output: 'Done.' }],
  ['token_usage_record', { response_id: 'r1', model: 'gpt-5', usage: { ...usage, input_tokens: 2000 } }],
  ['compacted', {}],
  ['token_usage_record', { response_id: 'r2', model: 'gpt-5', usage }],
].map(([type, payload]) => ({ timestamp, type, payload }));

const geminiReply = (id, input) => ({
  id,
  timestamp,
  type: 'gemini',
  model: 'gemini-2.5-pro',
  tokens: { input, cached: 400, output: 30, thoughts: 5, tool: 1 },
});
const CHAT = [
  { sessionId: 's', projectHash: 'h' },
  { type: 'user', content: [{ text: 'Go on.' }] },
  geminiReply('1', 900),
  { type: 'user', content: [{ functionResponse: { name: 'glob', response: { output: 'a.ts' } } }] },
  geminiReply('2', 2000),
  { $patch: { removeIds: ['1'] } },
  geminiReply('3', 800),
];

const MESSAGE = {
  role: 'assistant',
  modelID: 'claude-sonnet-4-5',
  time: { created: 1, completed: 2 },
  tokens: { input: 5, output: 5, reasoning: 1, cache: { read: 5, write: 5 } },
};

test.each([
  ["Codex's rollouts", ROLLOUT, readRollout],
  ["Gemini CLI's chats", CHAT, readChat],
])('%s: the cost is a sum of parts that are numbers', (_, rows, reader) => {
  const [box, prices] = [sandbox(), new Prices(priceTable)];
  let counted = 0;
  fc.assert(
    fc.property(mutationsOf(rows), (mutated) => {
      const path = box.write(
        'a.jsonl',
        [mutated]
          .flat()
          .map((row) => JSON.stringify(row) ?? '')
          .join('\n'),
      );
      const { conversations, problems } = loadHistory({ sources: [{ path, reader }] });
      const { total, byKind, byContext } = costReport(conversations, prices, {});
      expect(problems).toEqual([]);
      expect([total, byKind].flatMap(Object.values).filter((figure) => !(figure >= 0 && figure < Infinity))).toEqual(
        [],
      );
      expect(byContext.reduce((sum, { usd }) => sum + usd, 0)).toBeCloseTo(total.usd, 5);
      counted += total.requests;
    }),
    fuzzing(5000),
  );
  expect(counted).toBeGreaterThan(100);
});

test("OpenCode's messages: one that is taken for a request is one that the hub accepts", () => {
  const inputs = acceptance();
  fc.assert(
    fc.property(mutationsOf(MESSAGE), (message) => {
      const requests = [requestSchema.safeParse(message).data].filter(Boolean);
      inputs.note(requests.length > 0);
      expect(usageReportSchema.safeParse({ session: 's', requests }).error).toBeUndefined();
    }),
    fuzzing(5000),
  );
  inputs.expectSome();
});

const CALLS = [
  { tool_name: 'apply_patch', tool_input: { command: '*** Update File: a.ts' } },
  { tool_name: 'read_file', tool_input: { file_path: 'a.ts' } },
  { tool_name: 'Write', tool_input: { path: 'a.ts', replacements: [{ filePath: 'b.ts' }] } },
  { tool_name: 'invoke_agent' },
];
const hooksNamed = (names) => (cwd) =>
  names.split(' ').flatMap((hook_event_name) =>
    CALLS.map((call) => ({
      ...{
        hook_event_name,
        cwd,
        session_id: 's',
        conversation_id: 's',
        workspace_roots: [cwd],
        transcript_path: `${cwd}/a.ts`,
      },
      ...{ source: 'clear', status: 'completed', tool_response: { llmContent: 'Done.' }, ...call },
    })),
  );
const reportsIn = (cwd) =>
  ['request', 'tool', 'reply', 'session.idle', 'permission.asked', 'message', 'compaction'].map((event) => ({
    ...{ event, id: 's', session: 's', cwd },
    details: { ...MESSAGE, tool: 'edit', input: { filePath: 'a.ts' }, text: '', permission: 'bash', patterns: ['ls'] },
  }));

test.each([
  ['codex', hooksNamed('UserPromptSubmit PermissionRequest PostToolUse PreCompact SessionStart Stop')],
  ['gemini', hooksNamed('SessionStart BeforeAgent BeforeTool Notification AfterTool AfterAgent')],
  ['cursor', hooksNamed('beforeSubmitPrompt postToolUse stop')],
  ['vscode', hooksNamed('UserPromptSubmit PostToolUse SubagentStart SubagentStop Stop')],
  ['opencode', reportsIn],
])(
  "%s's payloads: with no mail, no hook holds or approves anything, and the server goes on",
  async (client, payloadsIn) => {
    const box = sandbox();
    const agent = await box.agent({
      env: { ORACLE_CLIENT: client, ORACLE_AGENT_NAME: 'coder', ORACLE_TOOL_GROUPS: 'project,bus' },
    });
    const path = box.write('a.ts', sampleText(60));
    const payloads = mutationsOfAny(...payloadsIn(box.project)).filter((value) => value?.constructor === Object);
    await fc.assert(
      fc.asyncProperty(payloads, async (payload) => {
        expect(await agent.text('hook', payload)).not.toMatch(/"(decision|permissionDecision|followup_message)"/);
      }),
      fuzzing(3000),
    );
    // Silence is also what a server that takes in no payload would give. With mail waiting, some must bring it.
    await box.ok(['msg', 'send', '-f', 'lead', '-t', 'coder', '-b', 'Waiting mail']);
    let answers = '';
    for (const payload of fc.sample(payloads, fuzzing(3000))) answers += await agent.text('hook', payload);
    expect(answers).toContain('Waiting mail');
    expect(await agent.text('oracle_read', { path })).toContain('value42 =');
  },
);
