import { expect, test } from 'vitest';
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
    initialize: { ...params, serverInfo, capabilities: { tools: {} }, instructions: 'Look things up.' },
    'tools/list': { tools: [{ name: 'look', inputSchema: { type: 'object' } }] },
  }[method];
  const outcome = result ? { result } : { error: { code: -32601, message: 'No such method.' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
}`;

test('with the window applied, the client compacts where the model says that it does', async () => {
  const { box, play } = await connectedClaude();
  writeTranscript(box, 'earlier', work(LONG));
  const grow = async () => {
    const script = [215_000, 218_000, 100].flatMap((inputTokens) => [{ user: 'More.' }, { say: 'Ok.', inputTokens }]);
    return (await play(script.slice(1))).requests.map(({ kind }) => kind);
  };
  await apply(box, 'window');
  expect(await grow()).toEqual(['turn', 'turn', 'compaction', 'turn']);
  await box.ok(['tune', '--undo']);
  expect(await grow()).toEqual(['turn', 'turn', 'turn']);
});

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
