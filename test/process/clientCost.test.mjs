// Shapes that older versions wrote, and damage. The e2e suite counts what today's clients write.
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import initSqlJs from 'sql.js';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/sandbox.mjs';
import { sandbox } from '../support/sandbox.mjs';

const timestamp = '2026-06-01T10:00:00.000Z';
const lines = (rows, end = '\n') => rows.map((row) => JSON.stringify(row) + end).join('');

const usage = (requests) => ({
  input_tokens: 1000 * requests,
  cached_input_tokens: 400 * requests,
  output_tokens: 50 * requests,
});
const totalsRow = (requests) => ({
  timestamp,
  type: 'event_msg',
  payload: { type: 'token_count', info: { total_token_usage: usage(requests), last_token_usage: usage(1) } },
});
const rollout = (thread, counts, model = 'gpt-5') => [
  { timestamp, type: 'session_meta', payload: { ...thread, cwd: '/shop' } },
  { timestamp, type: 'turn_context', payload: { model } },
  ...counts.map(totalsRow),
];

const chatHead = { sessionId: 'g1', projectHash: 'abc' };
const reply = (id) => ({
  id,
  timestamp,
  type: 'gemini',
  model: 'gemini-2.5-pro',
  tokens: { input: 1000, cached: 400, output: 30, thoughts: 20 },
});

const totalOf = (requests) => ({
  requests,
  inputTokens: 600 * requests,
  cacheReadTokens: 400 * requests,
  outputTokens: 50 * requests,
});

test("an older Codex's running totals count once, across repeats, a fork and a second reading", async () => {
  const box = sandbox();
  const path = box.write('../home/.codex/sessions/2026/06/01/rollout-a.jsonl', lines(rollout({ id: 'a' }, [1, 1, 2])));
  box.write(
    '../home/.codex/archived_sessions/rollout-b.jsonl',
    lines(rollout({ id: 'b', forked_from_id: 'a' }, [1, 2])),
  );
  expect((await box.json(['cost'])).total).toMatchObject(totalOf(2));
  appendFileSync(path, lines([totalsRow(2), totalsRow(3)]));
  const { total, problems } = await box.json(['cost']);
  expect(total).toMatchObject(totalOf(3));
  expect(total.usd).toBeCloseTo((3 * (600 * 1.25 + 400 * 0.125 + 50 * 10)) / 1e6, 8);
  expect(problems).toEqual([]);
  expect((await box.json(['tune'])).usd, "advice is on Claude Code's requests alone").toBe(0);
});

test("the editor's cost page names the clients that it has counted", async () => {
  const box = sandbox();
  box.write('../home/.codex/sessions/rollout-a.jsonl', lines(rollout({ id: 'a' }, [1, 2])));
  box.write('../home/.gemini/tmp/abc/chats/session-g1.jsonl', lines([chatHead, reply('1')]));
  // A thread's home folder is its process's, whatever its own variables say.
  const env = { ...box.env, CODEX_HOME: join(box.home, '.codex'), GEMINI_CLI_HOME: box.home };
  const worker = new Worker(join(ROOT, 'dist', 'extension.cost.js'), { workerData: {}, env });
  const [{ figures }] = await once(worker, 'message');
  await worker.terminate();
  expect(figures.covers).toContain('3 requests in 2 sessions of Codex and Gemini CLI, ');
});

test.each([
  ['rollout.jsonl', `\uFEFF${lines(rollout({ id: 'a' }, [1, 2]), '\r\n').trimEnd()}`],
  ['chat.jsonl', `\uFEFF${lines([chatHead, reply('1'), reply('1'), reply('2')], '\r\n').trimEnd()}`],
  ['session-2025-10-01T10-00-g1.json', JSON.stringify({ ...chatHead, messages: [reply('1'), reply('2')] }, null, 2)],
])('%s is recognised when it is named, however it was saved', async (name, text) => {
  const box = sandbox();
  const { total, skippedLines } = await box.json(['cost', box.write(name, text)]);
  expect(total).toMatchObject(totalOf(2));
  expect(skippedLines).toBe(0);
});

const countAsText = (text) => text.replace(/"(input|input_tokens)":1000\b/, '"$1":"1000"');

test.each([
  ['rollout.jsonl', lines(rollout({ id: 'a' }, [1, 2]))],
  ['chat.jsonl', lines([chatHead, reply('1'), reply('2')])],
  ['session-2025-10-01T10-00-g1.json', JSON.stringify({ ...chatHead, messages: [reply('1'), reply('2')] })],
])('in %s, a count that is no number is reported, and does not pass for none', async (name, text) => {
  const box = sandbox();
  const { total, skippedLines } = await box.json(['cost', box.write(name, countAsText(text))]);
  expect(total).toMatchObject(totalOf(1));
  expect(skippedLines).toBe(1);
});

/** One session, whose replies have these counts of input tokens. */
async function openCodeDatabase(inputs) {
  const database = new (await initSqlJs()).Database();
  database.exec(`
    CREATE TABLE session (id, parent_id, directory);
    CREATE TABLE message (id, session_id, time_created, time_updated, data);
    CREATE TABLE part (message_id, data);
    INSERT INTO session VALUES ('s', NULL, '/shop')`);
  for (const [index, input] of inputs.entries()) {
    const at = Date.parse(timestamp) + index;
    const tokens = { input, output: 50, cache: { read: 400 } };
    const data = { role: 'assistant', modelID: 'gpt-5', time: { created: at, completed: at }, tokens };
    database.run("INSERT INTO message VALUES (?, 's', ?, ?, ?)", [`m${index}`, at, at, JSON.stringify(data)]);
  }
  return database.export();
}

test("in OpenCode's database, such a count is reported once, however often its session is read", async () => {
  const box = sandbox();
  const path = '../home/.local/share/opencode/opencode.db';
  box.write(path, await openCodeDatabase([600, '600']));
  expect(await box.json(['cost'])).toMatchObject({ total: totalOf(1), skippedLines: 1 });
  box.write(path, await openCodeDatabase([600, '600', 600]));
  expect(await box.json(['cost'])).toMatchObject({ total: totalOf(2), skippedLines: 1 });
});

test("a model that the table lacks is priced as its own maker's, and a broken database is named", async () => {
  const box = sandbox();
  box.write('../home/.codex/sessions/rollout-a.jsonl', lines(rollout({ id: 'a' }, [1], 'gpt-99-mini')));
  box.write('../home/.local/share/opencode/opencode.db', 'Not a database. '.repeat(100));
  const { estimatedModels, problems } = await box.json(['cost']);
  expect(estimatedModels).toEqual([{ model: 'gpt-99-mini', pricedAs: expect.stringMatching(/^gpt-[\d.]+-mini$/) }]);
  expect(problems).toEqual([expect.stringMatching(/opencode\.db could not be read/)]);
});
