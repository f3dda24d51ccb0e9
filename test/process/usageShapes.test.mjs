// What each client's logs can hold beyond a plain request, with the right price of each.
import { appendFileSync, rmSync } from 'node:fs';
import initSqlJs from 'sql.js';
import { describe, expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.mjs';
import { asLines, reply, START, writeTranscript } from '../support/transcripts.mjs';

const INPUT = 100_000;
const timestamp = new Date(START).toISOString();
const expectUsd = async (box, usd) => expect((await box.json(['cost'])).total.usd).toBeCloseTo(usd, 6);

describe('Claude Code', () => {
  const total = (modelUsage, more) => ({ type: 'cost-state', startTime: START, modelUsage, ...more });
  const advised = () =>
    reply({
      model: 'claude-sonnet-4-6',
      input: 2000,
      output: 500,
      iterations: [
        { type: 'message', input_tokens: 2000, output_tokens: 500 },
        { type: 'advisor_message', model: 'claude-opus-4-8', input_tokens: INPUT, output_tokens: 4000 },
      ],
    });
  const advisedTotal = total({
    'claude-sonnet-4-6': { inputTokens: 2000, outputTokens: 500 },
    'claude-opus-4-8': { inputTokens: INPUT, outputTokens: 4000 },
  });
  const large = () => reply({ model: 'claude-sonnet-4-5', input: 160_000, output: 2500 });
  const fable = (minutes) => reply({ model: 'claude-fable-5-2', input: INPUT, minutes });
  const fableTotal = total({ 'claude-fable-5-2': { inputTokens: INPUT, costUSD: 0.75 } });

  test.each([
    ['fast mode on Opus 4.6', [reply({ model: 'claude-opus-4-6', input: INPUT, output: 10_000, speed: 'fast' })], 4.5],
    ['fast mode on Opus 5.6', [reply({ model: 'claude-opus-5-6', input: INPUT, speed: 'fast' })], 0.8],
    ['a request that is kept in the US', [reply({ input: INPUT, inference_geo: 'us' })], 0.55],
    ['an advisor', [advised()], 0.6135],
    ['an advisor, once the client has ended', [advised(), advisedTotal], 0.6135],
    [
      'a compaction by the API',
      [reply({ input: 2000, iterations: [{ type: 'compaction', input_tokens: INPUT }] })],
      0.51,
    ],
    [
      'three compactions that are not in the log',
      [large(), large(), large(), total({ 'claude-sonnet-4-5': { inputTokens: 960_000, outputTokens: 15_000 } })],
      3.105,
    ],
    ["the client's own figure", [fable(0), fableTotal], 0.75],
    ['that figure, and a request since the session was resumed', [fable(0), fableTotal, fable(1)], 1.75],
    [
      'a figure that the client has only guessed',
      [
        reply({ model: 'odd', input: INPUT }),
        total({ odd: { inputTokens: INPUT, costUSD: 0.4 } }, { hasUnknownModelCost: true }),
      ],
      0,
    ],
  ])('%s', async (_, rows, usd) => {
    const box = sandbox();
    writeTranscript(box, 's1', rows);
    await expectUsd(box, usd);
  });

  test("the client's own figure is no estimate", async () => {
    const box = sandbox();
    writeTranscript(box, 's1', [fable(0), fableTotal]);
    expect((await box.json(['cost'])).estimatedModels).toEqual([]);
  });

  test("the user's price wins over it, and takes a surcharge", async () => {
    const box = sandbox();
    writeTranscript(box, 's1', [reply({ model: 'claude-fable-5-2', input: INPUT, speed: 'fast' }), fableTotal]);
    await box.ok(['config', 'set', 'prices', '{"claude-fable": {"input": 1, "output": 1}}']);
    await expectUsd(box, 0.2);
  });
});

describe('Codex', () => {
  const row = (type, payload) => ({ timestamp, type, payload });
  const start = (model, thread) => [
    row('session_meta', { id: 'a', cwd: '/shop', ...thread }),
    row('turn_context', { model }),
  ];
  const record = (id = 'r1', tokens = INPUT) =>
    row('token_usage_record', { response_id: id, usage: { input_tokens: tokens } });
  const tier = (service_tier) =>
    row('event_msg', { type: 'thread_settings_applied', thread_settings: { service_tier } });
  const totals = (all, last) =>
    row('event_msg', {
      type: 'token_count',
      info: { total_token_usage: { input_tokens: all }, last_token_usage: { input_tokens: last } },
    });
  const child = (id, parent_thread_id) =>
    start('gpt-5.5', { id, source: { subagent: { thread_spawn: { parent_thread_id } } } });
  const write = (box, name, rows) => box.write(`../home/.codex/sessions/rollout-${name}.jsonl`, asLines(rows));

  test.each([
    ['a model that only the turn names', [...start('gpt-5.5'), record()], 0.5],
    ['the priority tier', [...start('gpt-5.5'), tier('priority'), record()], 1.25],
    ['that tier switched off again', [...start('gpt-5.5'), tier('priority'), record(), tier(null), record('r2')], 1.75],
    ['the flex tier', [...start('gpt-5.5'), tier('flex'), record()], 0.25],
    ['a new model of the family astra', [...start('gpt-6.3-astra'), record()], 1],
    ['a new model of the family terra', [...start('gpt-6.3-terra'), record()], 0.25],
    ['a local model', [...start('gpt-oss-20b', { model_provider: 'ollama' }), record()], 0],
  ])('%s', async (_, rows, usd) => {
    const box = sandbox();
    write(box, 'a', rows);
    await expectUsd(box, usd);
  });

  const replayed = [totals(10_000, 10_000), totals(30_000, 20_000)];
  const own = totals(35_000, 5000);
  const parent = [...start('gpt-5.5'), ...replayed];
  const subagent = (id, of = 'a') => [...child(id, of), ...replayed, own];

  test.each([
    ['a subagent', { a: parent, b: subagent('b') }, 35_000],
    ['two that do the same', { a: parent, b: subagent('b'), c: subagent('c') }, 40_000],
    [
      'two whose parent is gone',
      { b: subagent('b'), c: [...child('c', 'a'), ...replayed, totals(31_000, 1000)] },
      36_000,
    ],
    [
      "a subagent's subagent",
      { a: parent, b: subagent('b'), c: [...subagent('c', 'b'), totals(36_000, 1000)] },
      36_000,
    ],
    [
      'a subagent of a parent that logs each request',
      {
        a: [...start('gpt-5.5'), record('r1', 10_000), replayed[0], record('r2', 20_000), replayed[1]],
        b: subagent('b'),
      },
      35_000,
    ],
  ])('what is replayed by %s counts once, in one session', async (_, rollouts, inputTokens) => {
    const box = sandbox();
    for (const [name, rows] of Object.entries(rollouts)) write(box, name, rows);
    expect((await box.json(['cost', '--by', 'session'])).rows).toMatchObject([{ key: 'a', inputTokens }]);
  });

  /** A zstd frame of two blocks that are stored as they are. */
  function zstd(text) {
    const block = (bytes, isLast) => [Buffer.from(new Uint32Array([bytes.length * 8 + isLast]).buffer, 0, 3), bytes];
    const bytes = Buffer.from(text);
    return Buffer.concat([
      Buffer.from('28b52ffd0058', 'hex'),
      ...block(bytes.subarray(0, 50), 0),
      ...block(bytes.subarray(50), 1),
    ]);
  }

  test('a rollout that is compressed counts, and only once if it was read before', async () => {
    const box = sandbox();
    const rows = [...start('gpt-5.5'), record()];
    const path = write(box, 'a', rows);
    await expectUsd(box, 0.5);
    rmSync(path);
    appendFileSync(`${path}.zst`, zstd(asLines([...rows, record('r2')])));
    await expectUsd(box, 1);
  });
});

describe('OpenCode', () => {
  const FOLDER = '../home/.local/share/opencode';
  const tokens = { input: INPUT, output: 0, reasoning: 0, cache: { read: 0, write: 0 } };
  const timeOf = (index) => ({ created: START + index, completed: START + index + 1 });
  const HAIKU = { providerID: 'anthropic', modelID: 'claude-haiku-4-5' };

  async function database(replies, newer) {
    const made = new (await initSqlJs()).Database();
    made.exec(`
      CREATE TABLE session (id, parent_id, directory);
      CREATE TABLE message (id, session_id, time_created, time_updated, data);
      CREATE TABLE part (message_id, data);
      INSERT INTO session VALUES ('s', NULL, '/shop')`);
    for (const [index, fields] of replies.entries()) {
      const data = JSON.stringify({ role: 'assistant', time: timeOf(index), tokens, cost: 0, ...fields });
      made.run("INSERT INTO message VALUES (?, 's', ?, ?, ?)", [`m${index}`, START + index, START + index, data]);
    }
    if (newer)
      made.exec(`
        CREATE TABLE session_v2 AS SELECT * FROM session;
        CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data)`);
    for (const [index, fields] of (newer ?? []).entries()) {
      const data = JSON.stringify({
        model: { id: HAIKU.modelID, providerID: 'anthropic' },
        time: timeOf(index),
        tokens,
        ...fields,
      });
      made.run("INSERT INTO session_message VALUES (?1, 's', 'assistant', ?2, ?2, ?2, ?3)", [
        `m${index}`,
        START + index,
        data,
      ]);
    }
    return made.export();
  }

  test.each([
    [
      "Bedrock's name",
      { providerID: 'amazon-bedrock', modelID: 'global.anthropic.claude-haiku-4-5-20251001-v1:0' },
      0.1,
    ],
    ["a router's name", { providerID: 'openrouter', modelID: 'anthropic/claude-haiku-4.5' }, 0.1],
    ['a local model', { providerID: 'ollama', modelID: 'gpt-oss-20b' }, 0],
    ['a free model', { providerID: 'openrouter', modelID: 'openai/gpt-oss-20b:free' }, 0],
    ['a free model of its own service', { providerID: 'opencode', modelID: 'big-pickle' }, 0],
    ['a subscription, which logs no cost', { providerID: 'anthropic', modelID: 'claude-opus-4-7' }, 0.5],
    ['its own figure', { providerID: 'other', modelID: 'odd', cost: 0.07 }, 0.07],
  ])('%s has a price', async (_, fields, usd) => {
    const box = sandbox();
    box.write(`${FOLDER}/opencode.db`, await database([fields]));
    expect(await box.json(['cost'])).toMatchObject({
      total: { usd: expect.closeTo(usd, 6), inputTokens: INPUT },
      estimatedModels: [],
      unpricedModels: [],
    });
  });

  test.each([
    [3000, 3000],
    [5000, 5000],
  ])('with %d tokens beyond the input in its total, the output is %d', async (beyond, outputTokens) => {
    const box = sandbox();
    const own = { ...tokens, output: 3000, reasoning: 2000, total: INPUT + beyond };
    box.write(`${FOLDER}/opencode.db`, await database([{ ...HAIKU, tokens: own }]));
    expect((await box.json(['cost'])).total).toMatchObject({ outputTokens });
  });

  test("version 2's replies count, and those that it has copied count once", async () => {
    const box = sandbox();
    box.write(`${FOLDER}/opencode.db`, await database([HAIKU]));
    await expectUsd(box, 0.1);
    const content = [{ type: 'tool', name: 'read', state: { content: [{ type: 'text', text: 'A file.' }] } }];
    box.write(`${FOLDER}/opencode.db`, await database([HAIKU], [{ content }, {}]));
    await expectUsd(box, 0.2);
  });

  test.each([
    ['work.db', { OPENCODE_DB: 'work.db' }],
    ['opencode-dev.db', {}],
  ])('%s is found', async (name, env) => {
    const box = sandbox(env);
    box.write(`${FOLDER}/${name}`, await database([HAIKU]));
    await expectUsd(box, 0.1);
  });

  test('sessions from before it had a database are said to be left out', async () => {
    const box = sandbox();
    box.write(`${FOLDER}/storage/message/s/m.json`, '{}');
    expect((await box.json(['cost'])).problems).toContainEqual(expect.stringMatching(/message is not counted/));
  });
});

test("Gemini CLI's chats are found where its macOS sandbox has them", async () => {
  const box = sandbox();
  const rows = [
    { sessionId: 'g1', projectHash: 'abc' },
    { id: '1', timestamp, type: 'gemini', model: 'gemini-2.5-pro', tokens: { input: INPUT } },
  ];
  box.write('../home/.cache/.gemini/tmp/abc/chats/session-g1.jsonl', asLines(rows));
  await expectUsd(box, 0.125);
});
