import { expect, test } from 'vitest';
import { compactsAt } from '../../src/clients/claude/tune/window';
import { hasLongCacheNow } from '../../src/clients/claude/tune/cacheLifetime';
import { SettingsInForce } from '../../src/clients/claude/tune/settingsInForce';
import { LONG, SHORT_PAUSES, work } from '../support/histories.mjs';
import { writeTranscript } from '../support/transcripts.mjs';
import { connectedClaude, ours } from './support/claude.mjs';

const apply = (box, id) => box.ok(['tune', '--yes', '--apply', id]);
const lastRequestOf = ({ requests }) => JSON.stringify(requests.findLast(({ kind }) => kind === 'turn').body);

const MCP_SERVER = `
import { createInterface } from 'node:readline';
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const serverInfo = { name: 'example', version: '1' };
  const result = {
    initialize: { ...params, serverInfo, capabilities: { tools: {}, resources: {} }, instructions: 'Look things up.' },
    'resources/list': { resources: [{ uri: 'page://home', name: 'home' }] },
    'resources/read': { contents: [{ uri: 'page://home', text: 'Welcome.' }] },
    'tools/list': { tools: [{ name: 'look', inputSchema: { type: 'object' } }] },
  }[method];
  const outcome = result ? { result } : { error: { code: -32601, message: 'No such method.' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
}`;

const MODEL = 'claude-opus-5-6';
const WINDOW = { autoCompactWindow: 250_000 };
const perModel = (model, autoCompactWindow) => ({ modelSettings: { [model]: { autoCompactWindow } } });

/** `user` and `project` are settings files, and `state` is the client's own `.claude.json`. */
async function clientWith({ user, project, state, env }) {
  const { box, play } = await connectedClaude(user);
  if (project) box.write('.claude/settings.json', JSON.stringify(project));
  if (state) box.write('../home/.claude/.claude.json', JSON.stringify(state));
  return {
    box,
    client: new SettingsInForce({ ...box.env, ...env }, box.project),
    play: (script) => play(script, { env }),
  };
}

test.each([
  {},
  { user: { ...WINDOW, ...perModel(MODEL, 600_000) } },
  { user: { ...WINDOW, ...perModel(MODEL, 'auto') } },
  { user: { ...WINDOW, ...perModel('opus', 300_000) } },
  { user: perModel(MODEL, 600_000), project: WINDOW },
  { user: { autoCompactWindow: '300000' } },
  { user: perModel(MODEL, 600_000), env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: '500k' } },
  { user: WINDOW, env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: 'auto' } },
  { user: WINDOW, env: { CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: '50' } },
  { env: { CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: '50' } },
  { user: WINDOW, env: { CLAUDE_CODE_DISABLE_1M_CONTEXT: '1' } },
  { user: { ...WINDOW, model: 'claude-sonnet-4-6' } },
  { user: WINDOW, env: { DISABLE_AUTO_COMPACT: '1' } },
  { user: WINDOW, env: { DISABLE_COMPACT: '1' } },
  { user: WINDOW, state: { autoCompactEnabled: false } },
])('with %j, the client compacts where we say', async (setUp) => {
  const { client, play } = await clientWith(setUp);
  const limit = compactsAt(client, setUp.user?.model ?? MODEL);
  const sizes = limit === Infinity ? [100, 500_000] : [limit - 2000, limit + 1000];
  // The default window does not act in a session's first turns.
  const script = [100, 100, ...sizes, 100].flatMap((inputTokens) => [{ user: 'More.' }, { say: 'Ok.', inputTokens }]);
  const kinds = (await play(script.slice(1))).requests.map(({ kind }) => kind);
  expect(kinds).toEqual([...Array(4).fill('turn'), ...(limit === Infinity ? [] : ['compaction']), 'turn']);
});

const HOUR = { env: { ENABLE_PROMPT_CACHING_1H: '1' } };

test.each([
  { user: { ...HOUR, promptCacheTtl: '5m' } },
  { user: { promptCacheTtl: '1h' } },
  { user: { ...HOUR, subagentPromptCacheTtl: '5m' } },
  { user: { promptCacheTtl: '5m' }, env: { CLAUDE_CODE_PROMPT_CACHE_TTL: '1h' } },
  { user: HOUR, env: { CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL: '5m' } },
  { user: HOUR, env: { DISABLE_PROMPT_CACHING: '1' } },
  { user: HOUR, env: { DISABLE_PROMPT_CACHING_OPUS: '1' } },
  { user: HOUR, env: { DISABLE_PROMPT_CACHING_HAIKU: '1' } },
  { user: HOUR, project: { env: { ENABLE_PROMPT_CACHING_1H: '0' } } },
  { user: HOUR, state: { env: { FORCE_PROMPT_CACHING_5M: '1' } } },
])("with %j, the client asks for an hour's cache where we say", async (setUp) => {
  const { client, play } = await clientWith(setUp);
  const input = { description: 'Look', prompt: 'Look.', run_in_background: false };
  const { requests } = await play([{ tool: 'Agent', input, script: [{ say: 'Seen.' }] }]);
  const isLong = hasLongCacheNow({ client, conversations: [] });
  expect(requests.map(({ body }) => JSON.stringify(body).includes('"ttl":"1h"'))).toEqual(
    ['', 'a1', ''].map((agent) => isLong({ agent, folder: '', project: '', requests: [{ model: MODEL }] })),
  );
});

test.each([
  ['CLAUDE_CODE_DISABLE_WORKFLOWS', '"name":"Workflow"'],
  ['CLAUDE_CODE_DISABLE_BUNDLED_SKILLS', '- dataviz:'],
])('%s takes %s out of the opening context', async (name, text) => {
  const { play } = await clientWith({ env: { [name]: '1' } });
  expect(lastRequestOf(await play([{ say: 'Ok.' }]))).not.toContain(text);
});

test('a server whose resource the person has mentioned is not switched off', async () => {
  const { box, play } = await connectedClaude({ permissions: { allow: ['mcp__plugin_oracle_hub'] } });
  const mcpServers = { wiki: { command: process.execPath, args: [box.write('wiki.mjs', MCP_SERVER)] } };
  box.write('../home/.claude/.claude.json', JSON.stringify({ mcpServers }));
  const calls = Array.from({ length: 30 }, () => ({ ...ours('oracle_msg_agents'), inputTokens: 20_000 }));
  await play([...calls, { user: 'See @wiki:page://home' }, { say: 'Ok.' }]);
  const { edits } = (await box.json(['tune'])).advice.find(({ id }) => id === 'opening');
  expect(JSON.stringify(edits)).not.toContain('wiki');
});

test.each([[[]], [['/autocompact 600k']]])(
  'with the window applied after %j, the client compacts where the model says',
  async (commands) => {
    const { box, play } = await connectedClaude();
    for (const user of commands) await play([{ user }]);
    writeTranscript(box, 'earlier', work(LONG));
    const grow = async () => {
      const script = [215_000, 218_000, 100].flatMap((inputTokens) => [{ user: 'More.' }, { say: 'Ok.', inputTokens }]);
      return (await play(script.slice(1))).requests.map(({ kind }) => kind);
    };
    await apply(box, 'window');
    expect(await grow()).toEqual(['turn', 'turn', 'compaction', 'turn']);
    await box.ok(['tune', '--undo']);
    expect(await grow()).toEqual(['turn', 'turn', 'turn']);
  },
);

test("with an hour's cache applied, the client asks for it, in subagents too", async () => {
  const { box, play } = await connectedClaude();
  writeTranscript(box, 'earlier', work(SHORT_PAUSES));
  const threadsWithAnHour = async () => {
    const input = { description: 'Look', prompt: 'Look.', run_in_background: false };
    const { requests } = await play([{ tool: 'Agent', input, script: [{ say: 'Seen.' }] }]);
    return requests.filter(({ body }) => JSON.stringify(body).includes('"ttl":"1h"')).map(({ thread }) => thread);
  };
  await apply(box, 'cacheLifetime');
  expect(await threadsWithAnHour()).toEqual(['main', 'subagent-1', 'main']);
  await box.ok(['tune', '--undo']);
  expect(await threadsWithAnHour()).toEqual([]);
});

test('what a real session carried and never used is gone from the next one, and the rest stays', async () => {
  const { box, play } = await connectedClaude({ permissions: { allow: ['Skill', 'mcp__plugin_oracle_hub'] } });
  const server = (name) => [name, { command: process.execPath, args: [box.write(`${name}.mjs`, MCP_SERVER)] }];
  const mcpServers = Object.fromEntries(['wiki', 'my.mail'].map(server));
  box.write('../home/.claude/.claude.json', JSON.stringify({ mcpServers }));
  for (const name of ['pdf', 'deploy'])
    box.write(`../home/.claude/skills/${name}/SKILL.md`, `---\ndescription: All about ${name}.\n---\nDo it.\n`);
  box.write('CLAUDE.md', 'Keep every function short.\n'.repeat(1000));
  const calls = [
    { tool: 'Skill', input: { skill: 'deploy' } },
    ours('oracle_msg_inbox'),
    ...Array.from({ length: 30 }, () => ours('oracle_msg_agents')),
  ];
  const before = lastRequestOf(await play(calls.map((call) => ({ ...call, inputTokens: 20_000 }))));

  expect(await box.ok(['tune'])).toContain(`${box.path('CLAUDE.md')} is about`);
  await apply(box, 'opening');
  const after = lastRequestOf(await play([ours('oracle_msg_inbox')]));
  const unused = [
    ...['Workflow', 'ScheduleWakeup', 'ReportFindings'].map((tool) => `"name":"${tool}"`),
    ...['mcp__wiki__', '## wiki', 'mcp__my_mail__', 'All about pdf.', '- dataviz:', ours('batch_read').tool],
  ];
  const used = ['All about deploy.', ours('oracle_task_list').tool, 'Keep every function short.'];
  const carriedBy = (request) => [...unused, ...used].filter((text) => request.includes(text));
  expect(carriedBy(before)).toEqual([...unused, ...used]);
  expect(carriedBy(after)).toEqual(used);
  expect((await box.json(['tune'])).advice).toEqual([]);
});
