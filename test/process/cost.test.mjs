import * as fs from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { expect, test } from 'vitest';
import { npmProject } from '../support/npmProject.mjs';
import { expectFailure, sandbox } from '../support/sandbox.mjs';
import { asLines, minutesAgo, reply, START, toolRows, writeTranscript } from '../support/transcripts.mjs';

const M = 1_000_000;
const usdByKey = ({ rows }) => Object.fromEntries(rows.map(({ key, usd }) => [key, Number(usd.toFixed(6))]));

test('each request counts once: across repeated rows, a fork, and both forms of a subagent', async () => {
  const box = sandbox();
  const first = reply({ input: 1, output: 2, read: 1000, write1h: 100 });
  const finished = { ...first, message: { ...first.message, usage: { ...first.message.usage, output_tokens: 20 } } };
  const [ofSubagent, onlyNested] = [reply({ input: 10, minutes: 1 }), reply({ input: 100, minutes: 1 })];
  const nested = (message) => ({ type: 'progress', data: { type: 'agent_progress', agentId: 'a1', message } });
  writeTranscript(box, 's1', [
    first,
    finished,
    first,
    nested(ofSubagent),
    nested(onlyNested),
    reply({ model: '<synthetic>' }),
  ]);
  writeTranscript(box, 's1', [ofSubagent], { file: 's1/subagents/agent-a1.jsonl', agentId: 'a1', isSidechain: true });
  writeTranscript(box, 'fork', [first, reply({ input: 1000, minutes: 2 })]);
  const report = await box.json(['cost', '--by', 'session']);
  expect(report.total).toMatchObject({
    inputTokens: 1111,
    outputTokens: 20,
    cacheReadTokens: 1000,
    cacheWriteTokens: 100,
    requests: 4,
  });
  expect(usdByKey(report)).toEqual({ s1: 0.002555, fork: 0.005 });
  expect(box.hubPid()).toBeUndefined();
});

test("what the client's own total has beyond its log counts too, once for a run that was resumed and forked", async () => {
  const box = sandbox();
  const total = (inputTokens) => ({
    type: 'cost-state',
    startTime: START,
    modelUsage: { 'claude-opus-4-7[1m]': { inputTokens } },
  });
  const first = reply({ input: 100 });
  writeTranscript(box, 's1', [first, total(150), reply({ input: 100 }), total(250)]);
  writeTranscript(box, 'fork', [first, reply({ input: 100 }), total(350)]);
  expect((await box.json(['cost'])).total).toMatchObject({ inputTokens: 350, requests: 3 });
});

test('prices follow the cache lifetime, the size of the context and the user, and a model of no known family is unpriced', async () => {
  const box = sandbox();
  const usages = {
    'claude-opus-4-7': { write5m: M, write1h: M, read: M, output: M },
    'claude-sonnet-4-5-20250929': { input: 200_000 },
    'claude-sonnet-4-5': { input: 400_000 },
    'us.anthropic.claude-haiku-4-5-20251001-v1:0': { input: M },
    'claude-opus-4@20250514': { input: M },
    'claude-opus-99': { input: M },
    'from-a-proxy': { input: 1000 },
    mine: { input: M, read: M },
  };
  writeTranscript(
    box,
    's1',
    Object.entries(usages).map(([model, usage]) => reply({ model, ...usage })),
  );
  await box.ok(['config', 'set', 'prices', '{"mine": {"input": 7, "output": 9}}']);
  const report = await box.json(['cost', '--by', 'model']);
  const { 'claude-opus-99': unknown, 'from-a-proxy': foreign, ...listed } = usdByKey(report);
  expect(listed).toEqual({
    'claude-opus-4-7': 6.25 + 10 + 0.5 + 25,
    'claude-sonnet-4-5-20250929': 0.6,
    'claude-sonnet-4-5': 2.4,
    'claude-haiku-4-5-20251001-regional': 1.1,
    'claude-opus-4-20250514': 15,
    mine: 7.7,
  });
  expect(unknown).toBeGreaterThan(1);
  expect(foreign).toBe(0);
  expect(report.unpricedModels).toEqual(['from-a-proxy']);
  expect(report.estimatedModels).toMatchObject([
    { model: 'claude-opus-99', pricedAs: expect.stringContaining('opus') },
  ]);
  const text = await box.ok(['cost']);
  expect(text).toContain('Estimate: claude-opus-99');
  expect(text).toContain('Unpriced: from-a-proxy');
  expect(text.match(/subscription/g)).toHaveLength(1);
});

test('the bill is split by kind and by what the context held, and both add up', async () => {
  const box = sandbox();
  writeTranscript(box, 's1', [
    ...toolRows({ tool: 'Read', input: {}, text: 'x'.repeat(400_000) }, { write1h: 20_000 }),
    reply({ minutes: 1, read: 20_000, write1h: 100_000 }),
    reply({ minutes: 2, read: 120_000 }),
    reply({ minutes: 70, write1h: 120_000, output: 1000 }),
  ]);
  const { total, byKind, byContext, dearestSessions } = await box.json(['cost']);
  const near = (usd) => expect.closeTo(usd, 3);
  expect(byKind).toMatchObject({
    cacheReads: near(0.07),
    firstWrites: near(1.2),
    writesAfterPause: near(1.2),
    output: near(0.025),
  });
  expect(byContext).toMatchObject([
    { source: 'Read', usd: near(2.05) },
    { source: 'opening', usd: near(0.42) },
    { source: 'replies', usd: near(0.025) },
  ]);
  expect(total.usd).toBeCloseTo(2.495);
  expect(dearestSessions).toMatchObject([{ session: 's1', largestContext: 120_000 }]);
  const text = await box.ok(['cost']);
  expect(text).toMatch(/again after a pause +\$1.20 +48%[^]*apportioned[^]*Read results +\$2.05/);
  expect(text.split('\n').length).toBeLessThan(26);
});

test('--since, --until and --project narrow it, and worktrees belong to their repository', async () => {
  const box = sandbox({ TZ: 'Pacific/Auckland' });
  npmProject(box).git('worktree', 'add', '../beside');
  writeTranscript(box, 'main', [reply({ input: 1, minutes: -1 }), reply({ input: 10 })]);
  writeTranscript(box, 'beside', [reply({ input: 100, minutes: 1440 })], { cwd: join(box.root, 'beside') });
  writeTranscript(box, 'removed', [reply({ input: 1000 })], { cwd: box.path('.claude/worktrees/gone') });
  writeTranscript(box, 'other', [reply({ input: 10_000 })], { cwd: '/elsewhere' });
  const inputOf = async (...flags) => (await box.json(['cost', ...flags])).total.inputTokens;
  expect(await inputOf('--project')).toBe(1111);
  expect(await inputOf('--since', '2026-06-02', '--until', '2026-06-02')).toBe(11_010);
  expect((await box.json(['cost', '--by', 'day'])).rows.map(({ key }) => key)).toEqual([
    '2026-06-01',
    '2026-06-02',
    '2026-06-03',
  ]);
  await expectFailure(
    box.oracle(['cost', '--since', 'May', '--json']),
    'invalid_argument',
    /--since "May" is not a date/,
  );
});

test('the sums outlive the transcripts and hold no text, and a later run reads only what is new', async () => {
  const box = sandbox();
  const rows = toolRows(
    { tool: 'Bash', input: { command: 'a private command' }, text: 'a private result'.repeat(1000) },
    { input: 1 },
  );
  const path = writeTranscript(box, 's1', rows);
  const next = asLines([reply({ input: 10 })], { sessionId: 's1' });
  const inputNow = async () => (await box.json(['cost'])).total.inputTokens;
  fs.appendFileSync(path, next.slice(0, 50));
  expect(await box.json(['cost'])).toMatchObject({ total: { inputTokens: 1 }, skippedLines: 1 });
  // Were the start read again, this change to it would show.
  fs.writeFileSync(
    path,
    fs.readFileSync(path, 'utf8').replace('"input_tokens":1,', '"input_tokens":5,') + next.slice(50),
  );
  expect(await box.json(['cost'])).toMatchObject({ total: { inputTokens: 11 }, skippedLines: 0 });
  writeTranscript(box, 's1', [reply({ input: 100 })]);
  expect(await inputNow(), 'once it was written anew').toBe(111);
  fs.rmSync(path);
  expect(await inputNow(), 'once it was deleted').toBe(111);
  const [name] = fs.readdirSync(join(box.state, 'usage'));
  expect(fs.readFileSync(join(box.state, 'usage', name), 'utf8')).not.toContain('private');
});

test('named transcripts are counted alone, and not kept', async () => {
  const box = sandbox();
  writeTranscript(box, 's1', [reply({ input: 1 })]);
  const path = box.write('theirs/s2.jsonl', asLines([reply({ input: 10 })]));
  expect((await box.json(['cost', path, 'theirs'])).total.inputTokens).toBe(10);
  expect((await box.json(['cost'])).total.inputTokens).toBe(1);
  await expectFailure(box.oracle(['cost', 'gone', '--json']), 'not_found', /gone does not exist/);
});

test.each(['usage-1', 'usage-2'])(
  'sums in the format %s count, and damaged ones are named and read again',
  async (format) => {
    const box = sandbox();
    const folder = join(box.state, 'usage');
    fs.cpSync(join(import.meta.dirname, '../fixtures', format), folder, { recursive: true });
    const kept = fs.readdirSync(folder);
    expect((await box.json(['cost'])).total).toMatchObject({ inputTokens: 800, outputTokens: 80 });
    writeTranscript(box, 's1', [reply({ input: 1 })]);
    await box.ok(['cost']);
    const fresh = fs.readdirSync(folder).find((name) => !kept.includes(name));
    fs.truncateSync(join(folder, fresh), 100);
    expect(await box.json(['cost'])).toMatchObject({
      total: { inputTokens: 801 },
      problems: [expect.stringContaining('was damaged')],
    });
  },
);

test('bad input is counted or named, and the rest is read', async () => {
  const box = sandbox();
  expect(await box.oracle(['cost'])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^No requests/),
    stderr: expect.stringMatching(/projects does not exist/),
  });
  const odd = [
    { type: 'new-kind' },
    { type: 'assistant', message: { usage: { input_tokens: -5, output_tokens: 'x' }, content: 7 } },
  ];
  const good = reply({
    input: 1,
    content: [
      { type: 'text', text: 'a\u2028b' },
      { type: 'tool_use', name: '__proto__' },
    ],
  });
  const text = `\uFEFF${asLines([good, ...odd])}\n[1]\nnull\n${JSON.stringify(reply({ input: 10 }))}`;
  box.write('../home/.claude/projects/p/a.jsonl', text.replaceAll('\n', '\r\n'));
  const endless = box.write('../home/.claude/projects/p/b.jsonl', '');
  fs.truncateSync(endless, process.platform === 'win32' ? 2 ** 30 + 2 ** 27 : 20 * 2 ** 30);
  const { code, stdout, stderr } = await box.oracle(['cost', '--json']);
  expect({ code, inputTokens: JSON.parse(stdout).total.inputTokens }).toEqual({ code: 0, inputTokens: 11 });
  expect(stderr).toBe(
    `${endless} was not read to its end: it has a line of over 1 GiB.\nSkipped 3 lines that could not be parsed.\n`,
  );
});

/** Turns the sums that are kept into what the last release would have kept: all at the standard price. */
function keepAsBefore(box) {
  const folder = join(box.state, 'usage');
  for (const name of fs.readdirSync(folder)) {
    const json = fs.readFileSync(join(folder, name), 'utf8').split('\n')[1].replaceAll('-regional', '');
    fs.writeFileSync(join(folder, name), `usage-1 ${crc32(json)}\n${json}`);
  }
}

test('sums of an earlier release are read again where the transcript is, and keep what it no longer has', async () => {
  const box = sandbox();
  writeTranscript(box, 's1', [reply({ input: 100_000 })]);
  await box.ok(['cost']);
  writeTranscript(box, 's1', [reply({ input: 200_000, minutes: 1, inference_geo: 'us' })]);
  await box.ok(['cost']);
  keepAsBefore(box);
  const expected = { 'claude-opus-4-7': 0.5, 'claude-opus-4-7-regional': 1.1 };
  expect(usdByKey(await box.json(['cost', '--by', 'model']))).toEqual(expected);
  expect(usdByKey(await box.json(['cost', '--by', 'model'])), 'once they are stored anew').toEqual(expected);
});

test('a request after a line of 65 MiB counts, and the line is said to be skipped', async () => {
  const box = sandbox();
  const huge = { type: 'user', message: { content: 'x'.repeat(65 * 2 ** 20) } };
  writeTranscript(box, 's1', [reply({ input: 1 }), huge, reply({ input: 10 })]);
  expect(await box.json(['cost'])).toMatchObject({ total: { inputTokens: 11 }, skippedLines: 1, problems: [] });
});

test('--project has the sessions of a removed worktree that we ran in', async () => {
  const box = sandbox();
  const { git } = npmProject(box);
  const cwd = join(box.root, 'beside');
  git('worktree', 'add', cwd);
  await box.ok(['task', 'list'], { cwd });
  writeTranscript(box, 's1', [reply({ input: 1 })], { cwd: join(cwd, 'src') });
  git('worktree', 'remove', '--force', cwd);
  expect((await box.json(['cost', '--project'])).total.inputTokens).toBe(1);
});

test('--project has the sessions of a removed worktree in worktreeFolder', async () => {
  const box = sandbox();
  npmProject(box);
  await box.ok(['config', 'set', 'worktreeFolder', join(box.root, 'trees')]);
  writeTranscript(box, 'ours', [reply({ input: 1 })], { cwd: join(box.root, 'trees', 'shop', 't1-tax') });
  writeTranscript(box, 'other', [reply({ input: 10 })], { cwd: join(box.root, 'trees', 'blog', 't2-tags') });
  expect((await box.json(['cost', '--project'])).total.inputTokens).toBe(1);
});

test.each(['2026-06-01', '2026-06-01T00:00'])('--since %s is midnight where the user is', async (since) => {
  const box = sandbox({ TZ: 'Pacific/Honolulu' });
  writeTranscript(box, 's1', [reply({ input: 1, minutes: -121 }), reply({ input: 10, minutes: -120 })]);
  expect((await box.json(['cost', '--since', since])).total.inputTokens).toBe(10);
});

test('a transcript that is packed in a way that we cannot read is named', async () => {
  const box = sandbox();
  const path = box.write('../home/.claude/projects/p/a.jsonl.gz', 'packed');
  expect((await box.json(['cost'])).problems).toEqual([`${path} is not counted: unpack it first.`]);
});

const costing = (usd, more) => reply({ output: usd * 40_000, ...more });
const DAY = 24 * 60;

test('a period is compared with the one of the same length before it', async () => {
  const box = sandbox();
  writeTranscript(
    box,
    's1',
    [64, 4, 6, 7, 8, 32].map((usd, day) => costing(usd, { minutes: day * DAY })),
  );
  expect(await box.ok(['cost', '--since', '2026-06-04', '--until', '2026-06-05'], { env: { TZ: 'UTC' } })).toContain(
    'The last 2 days cost $15.00, 50% more than the $10.00 of the 2 days before.\n',
  );
});

test('with no period, the last week is compared with the one before', async () => {
  const box = sandbox();
  writeTranscript(
    box,
    's1',
    [20, 10, 1].map((days) => costing(days, { minutes: minutesAgo(days * DAY) })),
  );
  expect((await box.json(['cost'])).comparison).toMatchObject({ latest: { usd: 1 }, before: { usd: 10 } });
});

test('a comparison says so if the history begins within the earlier period', async () => {
  const box = sandbox();
  writeTranscript(box, 's1', [costing(1, { minutes: minutesAgo(8 * DAY) }), costing(1, { minutes: minutesAgo(1) })]);
  expect(await box.ok(['cost'])).toContain(
    'about as much as the $1.00 of the 7 days before. The history begins only on',
  );
});

test('the bill is split by model', async () => {
  const box = sandbox();
  writeTranscript(box, 's1', [costing(3), reply({ model: 'claude-haiku-4-5', output: 200_000 })]);
  expect(await box.ok(['cost'])).toMatch(/By model\n {2}claude-opus-4-7 +\$3\.00 +75%\n {2}claude-haiku-4-5 +\$1\.00/);
});

test("a session is named by the person's title, or else by the client's, and the title steers no terminal", async () => {
  const box = sandbox();
  const byClient = (aiTitle) => ({ type: 'ai-title', aiTitle });
  const path = writeTranscript(box, 's1', [{ type: 'custom-title', customTitle: 'Fix\n\x1b[2Jit' }, costing(3)]);
  writeTranscript(box, 's2', [byClient('Add tax'), costing(2)]);
  writeTranscript(box, 's3', [costing(1)]);
  await box.ok(['cost']);
  fs.appendFileSync(path, asLines([byClient('A guess')], { sessionId: 's1' }));
  expect(await box.ok(['cost'])).toMatch(/ {2}Fix \\u001b\[2Jit, .*\n {2}Add tax, .*\n {2}s3, /);
});

test('--csv has a row for each day, project, client and model, and keeps a title as text', async () => {
  const box = sandbox({ TZ: 'UTC' });
  const title = { type: 'custom-title', customTitle: '=HYPERLINK("x", "y")' };
  writeTranscript(box, 's1', [title, costing(1), costing(2), costing(4, { minutes: DAY })], { cwd: 'shop' });
  const counts = 'requests,inputTokens,outputTokens,cacheReadTokens,cacheWriteTokens,usd';
  expect((await box.ok(['cost', '--csv'])).split('\n')).toEqual([
    `day,project,client,model,${counts}`,
    '2026-06-01,shop,claude,claude-opus-4-7,2,0,120000,0,0,3.000000',
    '2026-06-02,shop,claude,claude-opus-4-7,1,0,160000,0,0,4.000000',
    '',
  ]);
  expect(await box.ok(['cost', '--csv', '--by', 'session'])).toBe(
    `session,name,${counts}\ns1,"'=HYPERLINK(""x"", ""y"")",3,0,280000,0,0,7.000000\n`,
  );
});
