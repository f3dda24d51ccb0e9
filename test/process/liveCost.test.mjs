import { appendFileSync, copyFileSync, cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../scripts/sandbox.mjs';
import { hooksOf, writeCall } from '../support/clientTools.mjs';
import { freePort } from '../support/roomHost.mjs';
import { eventually, expectFailure, sandbox } from '../support/sandbox.mjs';
import { team } from '../support/taskProject.mjs';
import { asLines, minutesAgo, reply, writeTranscript } from '../support/transcripts.mjs';

// The model of `reply` costs $5 for a million tokens in, $25 out, and $6.25 or $10 written to the cache.
const ago = (minutes, usage) => reply({ minutes: minutesAgo(minutes), ...usage });
const costing = (usd, more) => ago(0, { output: usd * 40_000, ...more });
const coldReply = () => ago(30, { write5m: 200_000 });
const compaction = (minutes) => ({ type: 'system', subtype: 'compact_boundary', timestamp: ago(minutes).timestamp });

/** An endpoint whose hooks name a transcript that starts with `rows`. */
async function session(box, { id = 's1', name = 'coder', rows = [], env } = {}) {
  const transcript = writeTranscript(box, id, rows);
  const agent = await box.agent({ env: { ORACLE_PLUGIN: '1', ORACLE_AGENT_NAME: name, ...env } });
  const fire = async (event, fields) =>
    JSON.parse((await agent.text('hook', { event, session: id, transcript, ...fields })) || '{}');
  return {
    agent,
    transcript,
    fire,
    prompt: (prompt = 'Fix the cart.') => fire('UserPromptSubmit', { prompt }),
    /** Logs replies, and ends the turn. */
    log(...replies) {
      appendFileSync(transcript, asLines(replies, { sessionId: id }));
      return fire('Stop');
    },
  };
}

const listed = async (box, wanted = 'coder') => (await box.json(['msg', 'agents'])).find(({ name }) => name === wanted);
const expectUsage = (box, usage, name) =>
  eventually(async () => expect((await listed(box, name))?.usage).toMatchObject(usage));
const createTask = (box, ...more) =>
  box.ok(['task', 'create', '--title', 'Cart', '--created-by', 'lead', '--assignee', 'coder', ...more]);
const costBy = async (box, group) =>
  Object.fromEntries((await box.json(['cost', '--by', group])).rows.map(({ key, usd }) => [key, +usd.toFixed(2)]));

describe('the figures of an agent', () => {
  test("are its context, its spend with its subagents', and the time left on its cache", async () => {
    const box = sandbox();
    const rows = [ago(20, { write1h: 100_000 }), ago(9.5, { read: 100_000, input: 10_000 })];
    const { agent, fire } = await session(box, { rows });
    writeTranscript(box, 's1', [costing(2, { input: 200 })], { file: 's1/subagents/agent-a1.jsonl', agentId: 'a1' });
    await fire('Stop');
    await fire('SubagentStop', { agent: 'a1' });
    await expectUsage(box, { contextTokens: 110_000, spentUsd: expect.closeTo(3.101), isCold: false });
    expect(await box.ok(['msg', 'agents'])).toMatch(/context 110k, spent \$3\.10, cache (49|50)m left/);
    expect(await agent.text('oracle_msg_agents')).toBe('You are coder.\ncoder: idle, shop, cannot be woken');
  });

  test('count a request once, through repeated rows, a killed hub, a resume and a fork', async () => {
    const box = sandbox();
    const rows = [costing(0.25, { id: 'first' }), costing(1, { id: 'first' })];
    const first = await session(box);
    await first.log(rows[0]);
    await expectUsage(box, { spentUsd: 0.25 });
    await first.log(rows[1]);
    await expectUsage(box, { spentUsd: 1 });
    box.signalHub('SIGKILL');
    await expectUsage(box, { spentUsd: 1 });
    await first.agent.close();

    await (await session(box, { rows })).log(costing(2));
    await (await session(box, { id: 's2', name: 'fork', rows })).log(costing(4));
    await expectUsage(box, { spentUsd: 3 });
    await expectUsage(box, { spentUsd: 4 }, 'fork');
  });

  test('are read from a stored file in format 1', async () => {
    const box = sandbox();
    mkdirSync(box.state, { recursive: true });
    copyFileSync(join(ROOT, 'test', 'fixtures', 'spending-1.json'), join(box.state, 'spending.json'));
    writeTranscript(box, 's1', [reply({ output: 40_000 }), reply({ minutes: 10, output: 80_000 })]);
    expect(await costBy(box, 'agent')).toEqual({ coder: 3 });
    expect(await costBy(box, 'task')).toEqual({ '(no task)': 1, t1: 2 });
    expect(await createTask(box, '--budget', '10')).toContain('$2.00 of $10.00');
  });
});

describe('oracle statusline', () => {
  test('gives the same figures, with no hub', async () => {
    const box = sandbox();
    const transcript_path = writeTranscript(box, 's1', [coldReply()]);
    const input = JSON.stringify({ transcript_path, cost: { total_cost_usd: 3.5 }, context_window: {} });
    expect(await box.ok(['statusline'], { input })).toBe('context 200k, spent $3.50, cache expired\n');
    expect(box.hubPid()).toBeUndefined();
  });

  test.each([
    ['{"cost', 'no usage yet'],
    ['{"transcript_path": "/", "cost": 7}', 'no usage yet'],
    ['{"context_window": {"current_usage": {"input_tokens": 5, "cache_read_input_tokens": 2000}}}', 'context 2k'],
  ])('makes what it can of %s', async (input, line) => {
    expect(await sandbox().oracle(['statusline'], { input })).toEqual({ code: 0, stdout: `${line}\n`, stderr: '' });
  });
});

describe('a cold prompt', () => {
  test('gets a notice only if the context is large and has expired', async () => {
    const box = sandbox();
    const { fire } = await session(box);
    const answerAfter = (...rows) => fire('UserPromptSubmit', { transcript: writeTranscript(box, 's1', rows) });
    const notice = (pattern) => ({ systemMessage: expect.stringMatching(pattern) });
    const padding = { type: 'user', message: { content: 'x'.repeat(400_000) } };

    expect(await answerAfter(coldReply(), padding)).toEqual(notice(/25m ago.*200,000 tokens.*\$1\.25.*\/clear/));
    expect(await answerAfter(ago(70, { write1h: 200_000 }))).toEqual(notice(/\$2\.00/));
    expect(await answerAfter(ago(30, { write5m: 100_000 })), 'small').toEqual({});
    expect(await answerAfter(ago(50, { write1h: 200_000 }), padding, ago(30, { read: 200_000 })), 'warm').toEqual({});
    expect(await answerAfter(coldReply(), compaction(20)), 'compacted').toEqual({});
    expect(await answerAfter(compaction(20), coldReply()), 'kept by a compaction').toEqual({});
    expect(await answerAfter(), 'cleared').toEqual({});
    await box.ok(['config', 'set', 'coldPrompt', 'off']);
    expect(await answerAfter(coldReply()), 'turned off').toEqual({});
  });

  test('is held once, and the agent stays idle and keeps its brief and its mail', async () => {
    const box = sandbox();
    await box.ok(['config', 'set', 'coldPrompt', 'hold']);
    await createTask(box);
    const options = { rows: [coldReply()], env: { CLAUDE_CODE_SESSION_ATTENDED: '1' } };
    const { agent, prompt } = await session(box, options);
    await agent.text('oracle_msg_stale');

    expect(await prompt('<task-notification>\nMail.'), 'a wake-up').not.toHaveProperty('decision');
    await agent.close();
    const resumed = await session(box, options);
    await resumed.agent.text('oracle_msg_stale');
    expect(await resumed.prompt()).toEqual({
      decision: 'block',
      reason: expect.stringMatching(/\$1\.25.*send it again:\n\nFix the cart\.$/),
    });
    await eventually(async () => expect(await listed(box)).toMatchObject({ state: 'idle' }));
    expect(await resumed.prompt()).toEqual({
      hookSpecificOutput: expect.objectContaining({ additionalContext: expect.stringContaining('t1 "Cart"') }),
    });
    expect((await resumed.fire('Stop')).hookSpecificOutput.additionalContext).toContain('is assigned to coder');
    const elsewhere = await session(box, { ...options, name: 'other' });
    expect(await elsewhere.prompt(), 'sent again from another process').toEqual({});
  });

  test.each([
    [{ CLAUDE_CODE_ENTRYPOINT: 'cli' }, 'decision'],
    [{ CLAUDE_CODE_ENTRYPOINT: 'sdk-cli', ORACLE_HOLD: '1' }, 'decision'],
    [{ CLAUDE_CODE_ENTRYPOINT: 'sdk-cli' }, 'systemMessage'],
    [{ CLAUDE_CODE_ENTRYPOINT: 'cli', CLAUDE_CODE_SESSION_ATTENDED: '0' }, 'systemMessage'],
    [{ CLAUDE_CODE_SESSION_ATTENDED: '1', ORACLE_HOLD: '0' }, 'systemMessage'],
  ])('under hold and %j gets a %s', async (env, field) => {
    const box = sandbox();
    box.write('../home/.oracle/hub/settings.json', '{"coldPrompt": "hold"}');
    const { prompt } = await session(box, { rows: [coldReply()], env });
    expect(await prompt()).toHaveProperty(field);
  });
});

test('a resumed session that is cold is woken for mail, and the sender is told the price', async () => {
  const box = sandbox();
  const env = { ORACLE_WAKE: '1', CLAUDE_CODE_SESSION_ID: 's1' };
  const { transcript } = await session(box, { rows: [coldReply()], env });
  const input = JSON.stringify({ session_id: 's1', transcript_path: transcript, hook_event_name: 'SessionStart' });
  const waiter = box.oracle(['hook', 'wake'], { env, input });
  await expectUsage(box, { isCold: true });
  const { stdout, stderr } = await box.oracle(['msg', 'send', '-f', 'lead', '-t', 'coder', '-b', 'Hello.']);
  expect(stdout + stderr).toMatch(/Waking it writes 200,000 tokens .* \$1\.25/);
  expect(await waiter).toMatchObject({ code: 2, stderr: expect.stringContaining('> Hello.') });
});

test('budgets are announced once at 80% and at 100%, also across a killed hub', async () => {
  const box = sandbox();
  await box.ok(['config', 'set', 'dailyBudgetUsd', '13']);
  const { log } = await session(box);
  await createTask(box, '--budget', '10');
  const subjectsFor = async (name) =>
    (await box.json(['msg', 'inbox', '-a', name])).map(({ subject }) => subject.replace(/ \(.*\)/, ''));
  let spentUsd = 0;
  const spend = async (usd) => {
    await log(costing(usd));
    await expectUsage(box, { spentUsd: (spentUsd += usd) });
  };

  await spend(7);
  expect(await subjectsFor('human')).toEqual([]);
  await spend(1);
  box.signalHub('SIGKILL');
  await spend(1);
  await spend(2);
  await spend(1);
  const ofTask = ['Task t1 has reached 80% of its budget', 'Task t1 has reached 100% of its budget'];
  expect(await subjectsFor('lead')).toEqual(ofTask);
  expect(await subjectsFor('human')).toEqual([ofTask[0], 'Today has reached 80% of its budget', ofTask[1]]);
  expect(await box.json(['task', 'get', 't1'])).toMatchObject({ status: 'pending', budgetUsd: 10, spentUsd: 12 });

  await expectFailure(box.oracle(['task', 'update', 't1', '-a', 'coder', '--budget', '99', '--json']), 'not_permitted');
  await expectFailure(
    box.oracle(['task', 'update', 't1', '-a', 'lead', '--budget', '-1', '--json']),
    'invalid_argument',
    /budget/,
  );
  expect(await box.json(['task', 'update', 't1', '-a', 'lead', '--budget', '0'])).not.toHaveProperty('budgetUsd');
});

test("a room's task is refused a budget", async () => {
  const box = sandbox();
  cpSync(join(ROOT, 'test', 'fixtures', 'state-format-1', 'hub'), box.state, { recursive: true });
  const membership = join(box.state, 'rooms', 'coder@shop', 'remote.json');
  writeFileSync(membership, readFileSync(membership, 'utf8').replace(/(?<=127\.0\.0\.1:)\d+/, await freePort()));
  await expectFailure(
    box.oracle(['team', 'task', 'create', '--title', 'Cart', '--budget', '5', '--json']),
    'invalid_argument',
    /cannot have a budget/,
  );
});

test('oracle cost names agents and tasks, and its rows add up', async () => {
  const box = sandbox();
  writeTranscript(box, 'unconnected', [costing(16)]);
  expect(await costBy(box, 'session')).toEqual({ unconnected: 16 });
  expect(box.hubPid()).toBeUndefined();

  const { agent, log, fire } = await session(box);
  await log(costing(1));
  await createTask(box);
  await log(costing(2));
  await hooksOf(agent, { agent: 'a2' }).ours('oracle_msg_register', { name: 'helper' });
  for (const [id, usd] of Object.entries({ a1: 4, a2: 8 })) {
    writeTranscript(box, 's1', [costing(usd)], { file: `s1/subagents/agent-${id}.jsonl`, agentId: id });
    await fire('SubagentStop', { agent: id });
  }
  await box.ok(['task', 'submit', 't1', '-a', 'coder', '--summary', 'Done.']);
  await log(costing(32));
  await expectUsage(box, { spentUsd: 39 });
  await expectUsage(box, { spentUsd: 8 }, 'helper');

  expect(await costBy(box, 'agent')).toEqual({ coder: 39, helper: 8, unconnected: 16 });
  expect(await costBy(box, 'task')).toEqual({ 't1 Cart': 6, '(no task)': 57 });
});

test('oracle cost gives each task its outcome, sums them up, and names their sessions by them', async () => {
  const box = sandbox();
  const { started, submit, land, task } = await team(box);
  const [tax, name] = [await started('Add tax', { 'src/tax.js': '' }), await started('Name it', {})];
  async function spend(id, { agent: name }, usd, more) {
    const { log, agent } = await session(box, { id, name });
    await log(costing(usd, more));
    await expectUsage(box, { spentUsd: usd }, name);
    await agent.close();
  }
  await spend('s1', tax, 1);
  await submit(tax.id);
  await task('close', tax.id, '--reject', '--note', 'Round it.');
  await spend('s2', tax, 2, { model: 'claude-opus-4-6' });
  await spend('s3', name, 4);
  await land(tax.id);
  await task('cancel', name.id);

  const lines = (await box.ok(['cost', '--by', 'task'])).split('\n').map((line) => line.split(/ {2,}/).join(' | '));
  expect(lines.slice(1, 9)).toEqual([
    'Task | Outcome | Input | Output | Cache reads | Cache writes | Cost',
    't2 Name it | cancelled | 0 | 160,000 | 0 | 0 | $4.00',
    't1 Add tax | merged, sent back once | 0 | 120,000 | 0 | 0 | $3.00',
    'Total | 0 | 280,000 | 0 | 0 | $7.00',
    '',
    'Started with | Merged | Price of one | First time | Cancelled | Never landed | Open',
    'claude, claude-opus-4-7 * | 1 | $3.00 | 0% | 1 | $4.00 | 0',
    '* Too few tasks to tell. It takes 5 finished ones.',
  ]);
  expect(await box.ok(['cost'])).toMatch(/dearest sessions\n +t2 Name it, .*\n +t1 Add tax, /);
  expect((await box.json(['tune'])).queue).toMatchObject({ verdict: 'tooFew' });
});

test('with afterCommit, only the first prompt after a commit in a large context is told what /clear would save', async () => {
  const box = sandbox();
  const { agent, prompt, log } = await session(box, { rows: [ago(1, { write5m: 15_000 })] });
  const commit = { tool: 'Bash', input: { command: 'git commit -am Tax' }, response: { stdout: '' } };
  async function noticeAfter(...calls) {
    for (const call of calls) await hooksOf(agent).builtIn(call);
    return (await prompt()).systemMessage;
  }
  await log(ago(0, { read: 250_000 }));
  expect(await noticeAfter(commit), 'off').toBeUndefined();
  await box.ok(['config', 'set', 'afterCommit', 'notice']);
  expect(await noticeAfter(commit)).toMatch(
    /250,000 tokens.*\/clear would save about 200,000 of them, or \$10\.00 in 100/,
  );
  expect(await noticeAfter(), 'the next prompt').toBeUndefined();
  expect(await noticeAfter(commit, writeCall(box.path('tax.js'), '')), 'edited since').toBeUndefined();
  await log(ago(0, { read: 90_000 }));
  expect(await noticeAfter(commit), 'small').toBeUndefined();
});

describe("a task's spend", () => {
  async function onTask() {
    const box = sandbox();
    const started = await session(box);
    await createTask(box, '--budget', '100');
    const expectSpent = (usd) =>
      eventually(async () => expect((await box.json(['task', 'get', 't1'])).spentUsd).toBeCloseTo(usd, 6));
    return { box, ...started, expectSpent };
  }

  test('outlives a hub that is killed once the agent has gone', async () => {
    const { box, agent, log, expectSpent } = await onTask();
    await log(costing(2));
    await agent.close();
    box.signalHub('SIGKILL');
    await expectSpent(2);
  });

  test('has advisors and surcharges', async () => {
    const { log, expectSpent } = await onTask();
    const iterations = [{ type: 'advisor_message', model: 'claude-opus-4-8', input_tokens: 100_000 }];
    await log(costing(1, { speed: 'fast', iterations }));
    await expectSpent(6.5);
  });

  test('has an estimate for each compaction', async () => {
    const { log, expectSpent } = await onTask();
    const summary = { type: 'user', isCompactSummary: true, message: { content: 'x'.repeat(16_000) } };
    await log(ago(0, { write5m: 200_000 }), compaction(0), summary, costing(1));
    await expectSpent(1.25 + 0.1 + 0.1 + 1);
  });

  test('has subagents of which no hook has told', async () => {
    const { box, log, expectSpent } = await onTask();
    writeTranscript(box, 's1', [costing(4)], { file: 's1/subagents/workflows/w1/agent-a1.jsonl', agentId: 'a1' });
    await log(costing(1));
    await expectSpent(5);
  });

  test('goes on after a line of 65 MiB', async () => {
    const { log, expectSpent } = await onTask();
    await log({ type: 'user', message: { content: 'x'.repeat(65 * 2 ** 20) } }, costing(1));
    await expectSpent(1);
  });
});

test("the daily budget is for the user's day, whoever has started the hub", async () => {
  const box = sandbox();
  await box.ok(['config', 'set', 'dailyBudgetUsd', '1']);
  await box.ok(['msg', 'agents']);
  // At any time, one of these two has another date than UTC.
  const TZ = new Date().getUTCHours() < 11 ? 'Etc/GMT+12' : 'Etc/GMT-14';
  const { log } = await session(box, { env: { TZ } });
  await log(costing(1));
  const day = new Date().toLocaleDateString('sv', { timeZone: TZ });
  await eventually(async () =>
    expect(await box.json(['msg', 'inbox', '-a', 'human'])).toMatchObject([{ subject: expect.stringContaining(day) }]),
  );
});
