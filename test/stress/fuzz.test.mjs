import * as fs from 'node:fs';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import initSqlJs from 'sql.js';
import { expect, test } from 'vitest';
import events from '../../src/clients/claude/hookEvents.json';
import { Bus } from '../../src/core/bus/bus';
import { RULES } from '../../src/core/bus/rules';
import { joinCommand, splitCommand } from '../../src/core/workspace/commandLine';
import { Refusal } from '../../src/core/base/errors';
import { CoverageTokens } from '../../src/core/cache/files/coverage';
import { eventsAfter } from '../../src/core/bus/rooms/events';
import { normaliseUrl } from '../../src/core/bus/rooms/memberships';
import { Replica } from '../../src/core/bus/rooms/replica';
import { readHookInput } from '../../src/clients/claude/commandHooks';
import { stepParser } from '../../src/clients/claude/liveTranscripts';
import { readStatusLine } from '../../src/clients/claude/statusLine';
import { offerFor } from '../../src/clients/claude/tune/offer';
import { SettingsInForce } from '../../src/clients/claude/tune/settingsInForce';
import { loadSettings } from '../../src/core/settings/settingsFile';
import { advise } from '../../src/core/usage/advice/advise';
import { renderAdvice } from '../../src/core/usage/advice/renderAdvice';
import { ContextGauge, renderLiveUsage } from '../../src/core/usage/contextGauge';
import { renderCost } from '../../src/core/usage/renderCost';
import { usageReportSchema } from '../../src/core/usage/spending';
import { Replay } from '../../src/clients/claude/replay';
import { readUsage } from '../../src/clients/claude/usageReader';
import { costReport } from '../../src/core/usage/costReport';
import { loadHistory } from '../../src/core/usage/historyStore';
import { Prices } from '../../src/core/usage/prices';
import * as priceTable from '../../src/core/usage/priceTable';
import { checksum } from '../../src/core/storage/journal';
import { newToken, publicKeyOf } from '../../src/nats/tokens';
import { editCall, hooksOf, readCall, render, writeCall } from '../support/clientTools.mjs';
import { sampleText, sandbox, STRUCTURED } from '../support/sandbox.mjs';
import { reply, toolRows, writeTranscript } from '../support/transcripts.mjs';
import { acceptance } from './support/acceptance.mjs';
import { anything, mutationsOf, mutationsOfAny, typosOf } from './support/mutations.mjs';
import { fuzzing } from './support/seed.mjs';

const engine = await initSqlJs();
const TEXT = sampleText(60);

/** Undefined for a refusal. Any other error is a fault. */
function unlessRefused(action) {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
}

const storeOptions = (folder) => ({ folder, engine, now: () => 0, assertOwner() {}, log() {} });

test('hook payloads: the answer is nothing or a hook output, never an approval, and a new file is never shortened', async () => {
  const box = sandbox();
  const agent = await box.agent({ env: { ORACLE_PLUGIN: '1' } });
  const path = box.write('a.ts', TEXT);
  const read = readCall(path, TEXT);
  const shell = {
    tool: 'Bash',
    input: { command: 'grep -rn x .' },
    response: { stdout: 'a.ts:1:x\n'.repeat(50) },
    error: 'Exit code 1',
  };
  const calls = [
    { tool_use_id: '1', tool_name: 'Read', tool_input: read.input, tool_response: render(read.response.file) },
  ];
  const question = { tool: 'AskUserQuestion', input: { url: 'u', questions: [{ question: 'Which?' }] } };
  const transcript = writeTranscript(box, 's', COST_ROWS);
  const common = {
    session: 's',
    agent: '',
    cwd: box.project,
    id: '1',
    source: 'clear',
    duration: '5',
    calls,
    transcript,
    prompt: 'Go on',
    mode: 'plan',
  };
  const event = fc.oneof(fc.constantFrom(...Object.keys(events)), fc.constantFrom('PostToolUse', 'PostToolBatch'));
  const payload = mutationsOfAny(
    ...[read, editCall(path, TEXT, 'value1 ', 'x'), writeCall(path, TEXT), shell, question].map((call) => ({
      ...common,
      ...call,
    })),
  );
  const asStrings = (fields) =>
    Object.fromEntries(
      Object.entries(fields ?? {}).map(([name, value]) => [
        name,
        typeof value === 'string' ? value : JSON.stringify(value),
      ]),
    );
  const inputs = acceptance();
  await fc.assert(
    fc.asyncProperty(event, payload, async (name, fields) => {
      const text = await agent.text('hook', { ...asStrings(fields), event: name });
      inputs.note(text);
      if (text)
        expect(JSON.parse(text)).toEqual({ hookSpecificOutput: expect.objectContaining({ hookEventName: name }) });
      expect(text).not.toContain('"allow"');
    }),
    fuzzing(10_000),
  );
  inputs.expectSome();
  const fresh = readCall(box.path('b.ts'), TEXT);
  const hooks = hooksOf(agent, { session: 's' });
  expect((await hooks.builtIn(fresh)).text).toBe(render(fresh.response.file));
  expect((await hooks.builtIn(fresh)).text).toContain('[Lines 1-61');
});

test('transcripts: a replay and the cost end with figures that are numbers', () => {
  const row = (type, content, more) => ({
    type,
    sessionId: 's',
    cwd: '/',
    timestamp: '2026-01-01T00:00:00Z',
    message: {
      id: content[0].id,
      model: 'claude-opus-4-7',
      content,
      usage: { input_tokens: 5, cache_read_input_tokens: 50 },
    },
    ...more,
  });
  const rows = [readCall('/a.ts', TEXT), editCall('/a.ts', TEXT, 'value1 ', 'x'), writeCall('/a.ts', TEXT)].flatMap(
    ({ tool, input, response }) => [
      row('assistant', [{ type: 'tool_use', id: tool, name: tool, input }]),
      row('user', [{ type: 'tool_result', tool_use_id: tool }], { toolUseResult: response }),
    ],
  );
  const transcript = fc.tuple(mutationsOf([...rows, ...rows]), typosOf(JSON.stringify(rows[0])));
  const box = sandbox();
  const prices = new Prices(priceTable);
  const inputs = acceptance();
  fc.assert(
    fc.property(transcript, ([mutated, broken]) => {
      const path = box.write(
        'a.jsonl',
        [...[mutated].flat().map((entry) => JSON.stringify(entry) ?? ''), broken].join('\n'),
      );
      const replay = new Replay({ holdMs: 3_600_000, overheadTokens: 600, prices });
      replay.addTranscript(path, () => {});
      const { total, median } = replay.report();
      const { conversations, problems } = loadHistory({ sources: [{ path, reader: readUsage }] });
      const cost = costReport(conversations, prices, {});
      inputs.note(cost.total.usd > 0);
      const figures = [total, median, cost.total, cost.byKind].flatMap((each) => Object.values(each));
      expect(figures.filter((figure) => !Number.isFinite(figure))).toEqual([]);
      expect(problems).toEqual([]);
      expect(cost.byContext.reduce((sum, { usd }) => sum + usd, 0)).toBeCloseTo(cost.total.usd, 5);
      expect(total.savedChars).toBeGreaterThanOrEqual(0);
    }),
    fuzzing(5000),
  );
  inputs.expectSome();
});

/** One of each kind of row that cost and advice are read from. The long result takes the way that parses nothing. */
const COST_ROWS = [
  {
    type: 'api-request-shape',
    shape: { tools: [{ name: 'Workflow' }, { name: 'mcp__db__query', defer_loading: true }] },
  },
  ...[
    { type: 'deferred_tools_delta', addedNames: ['mcp__db__query'] },
    { type: 'mcp_instructions_delta', addedNames: ['db'], addedBlocks: ['Ask the database.'] },
    { type: 'skill_listing', names: ['deploy'], content: '- deploy: Ship it' },
    { type: 'instructions', files: [{ path: '/CLAUDE.md', content: 'Be brief.' }] },
  ].map((attachment) => ({ type: 'attachment', attachment })),
  { type: 'user', message: { content: '<command-name>/deploy</command-name>' } },
  ...toolRows({ tool: 'Skill', input: { skill: 'deploy' }, text: TEXT }, { input: 5, output: 9, write1h: 150_000 }),
  reply({
    minutes: 90,
    input: 5,
    read: 9,
    write5m: 160_000,
    speed: 'fast',
    server_tool_use: { web_search_requests: 1 },
  }),
  { type: 'progress', data: { type: 'agent_progress', agentId: 'a1', message: reply({ minutes: 91, input: 700 }) } },
  { type: 'system', subtype: 'compact_boundary', timestamp: '2026-01-01T00:00:00Z' },
  reply({ minutes: 95, input: 5, write5m: 20_000 }),
  {
    type: 'cost-state',
    startTime: 1_700_000_000_000,
    modelUsage: {
      'claude-opus-4-7': { inputTokens: 900, cacheCreationInputTokens: 9, cacheCreationEphemeral1hInputTokens: 5 },
    },
  },
].map((row) => ({ sessionId: 's', cwd: '/', ...row }));

/** Beside the mutations of its shape, a row may have a time or a model's name that is text and yet makes no sense. */
const costLines = fc
  .tuple(
    mutationsOf(COST_ROWS),
    fc.constantFrom('2026-', '2026-', '0001-', '9999-', '+275000-', '-000001-'),
    fc.constantFrom('claude-opus-4-7', 'claude-opus-4-7', '__proto__', 'constructor', '<synthetic>'),
  )
  .map(([rows, year, model]) =>
    [rows]
      .flat()
      .map((row) =>
        (JSON.stringify(row) ?? '').replace(/(?<="timestamp":")\d{4}-/, year).replaceAll('claude-opus-4-7', model),
      ),
  );

const badNumbersIn = (value) =>
  typeof value === 'number'
    ? [value].filter((number) => !Number.isFinite(number))
    : Object.values(typeof value === 'object' ? (value ?? {}) : {}).flatMap(badNumbersIn);

test('rows of cost: the report and the advice are numbers, and a read in two goes finds the same requests', () => {
  const box = sandbox();
  const prices = new Prices(priceTable);
  const client = new SettingsInForce(box.env, box.project);
  const own = { file: 'settings.json', settings: loadSettings(box.path('none.json'), {}).settings };
  const folder = box.path('sums');
  const inputs = acceptance();
  fc.assert(
    fc.property(costLines, fc.nat(), (lines, cut) => {
      const text = Buffer.from(`${lines.join('\n')}\n`);
      const path = box.write('s.jsonl', text.subarray(0, cut % text.length));
      fs.rmSync(folder, { recursive: true, force: true });
      loadHistory({ sources: [{ path, reader: readUsage }], folder });
      fs.appendFileSync(path, text.subarray(cut % text.length));
      const [resumed, whole] = [folder, undefined].map((folder) =>
        loadHistory({ sources: [{ path, reader: readUsage }], folder }),
      );
      const [cost, resumedCost] = [whole, resumed].map(({ conversations }) => costReport(conversations, prices, {}));
      expect(resumed.problems).toEqual([]);
      // The dollars may differ: a row that has lost its time gets that of the row before, which a second go does not know.
      expect(resumedCost.total.requests).toBe(cost.total.requests);
      // Advice needs a longer history.
      const conversations = Array.from({ length: 15 }, () => whole.conversations).flat();
      const advice = advise(conversations, prices, {}, offerFor({ conversations, client, own }));
      expect(badNumbersIn([cost, advice])).toEqual([]);
      inputs.note(cost.total.usd > 0);
      const advised = renderAdvice({ ...advice, observations: [], reviews: [] }, [], new Map());
      if (cost.sessions > 0) expect(renderCost(cost, '', []) + advised).not.toMatch(/NaN|Infinity/);
      expect(Object.keys(Object.prototype)).toEqual([]);
    }),
    fuzzing(2000),
  );
  inputs.expectSome();
});

test('a live transcript: the hub accepts the report of it, and the status line shows numbers', () => {
  const box = sandbox();
  const input = mutationsOf({
    transcript_path: box.path('s.jsonl'),
    cost: { total_cost_usd: 1.5 },
    context_window: {
      current_usage: { input_tokens: 5, cache_creation_input_tokens: 50, cache_read_input_tokens: 500 },
    },
  });
  const inputs = acceptance();
  fc.assert(
    fc.property(costLines, input, fc.constantFrom('', 'a1'), (lines, given, subagent) => {
      const steps = lines.flatMap((line) => stepParser(subagent)(Buffer.from(line)) ?? []);
      const gauge = new ContextGauge();
      for (const step of steps) gauge.add(step);
      // One request that it refused would hold up all later ones.
      const report = { session: 's', context: gauge.context, requests: steps.flatMap(({ request }) => request ?? []) };
      inputs.note(report.requests.length > 0);
      expect(usageReportSchema.safeParse(report).error).toBeUndefined();
      box.write('s.jsonl', lines.join('\n'));
      expect(renderLiveUsage(readStatusLine(JSON.stringify(given), Date.now()).usage)).not.toMatch(
        /NaN|Infinity|undefined/,
      );
    }),
    fuzzing(3000),
  );
  inputs.expectSome();
});

test('the input of a command hook: whatever it is, each field is text or missing', async () => {
  const sound = { session_id: 's', transcript_path: '/s.jsonl', hook_event_name: 'Stop', stop_hook_active: true };
  const input = fc.oneof(
    mutationsOf(sound).map((value) => JSON.stringify(value) ?? ''),
    typosOf(JSON.stringify(sound)),
  );
  const inputs = acceptance();
  await fc.assert(
    fc.asyncProperty(input, async (text) => {
      const { session = '', transcript = '' } = await readHookInput(Readable.from([Buffer.from(text)]));
      inputs.note(session && transcript);
      expect(session).toBeTypeOf('string');
      expect(transcript).toBeTypeOf('string');
    }),
    fuzzing(2000),
  );
  inputs.expectSome();
});

test('journal records: the bus opens, keeps what came before, and takes more', () => {
  const folder = join(sandbox().root, 'bus');
  const line = (entry) => `${checksum(JSON.stringify(entry ?? null))} ${JSON.stringify(entry ?? null)}\n`;
  const record = (sequence, type, change) => ({
    v: 1,
    sequence,
    at: 5,
    request: `r${sequence}`,
    lastIds: { m: sequence - 1 },
    type,
    change,
  });
  const message = { from: 'a', to: 'b', body: 'Sound' };
  const odd = fc.oneof(
    mutationsOf(record(2, 'send', message)).map(line),
    fc
      .constantFrom(...Object.keys(RULES), 'toString')
      .chain((type) => anything.map((change) => line(record(2, type, change)))),
    typosOf(line(record(2, 'send', message))),
  );
  const inputs = acceptance();
  fc.assert(
    fc.property(fc.array(odd, { maxLength: 3 }), (lines) => {
      fs.rmSync(folder, { recursive: true, force: true });
      fs.mkdirSync(folder);
      fs.writeFileSync(join(folder, 'journal-000000000000.log'), line(record(1, 'send', message)) + lines.join(''));
      const first = new Bus({ ...storeOptions(folder), durable: false });
      const { id } = first.commit('send', { ...message, body: 'Later' });
      inputs.note(id !== 'm2');
      first.close();
      const second = new Bus({ ...storeOptions(folder), durable: false });
      const found = second.sql.all(`SELECT content ->> 'body' body FROM messages WHERE id IN ('m1', ?) ORDER BY n`, id);
      second.close();
      expect(found).toEqual([{ body: 'Sound' }, { body: 'Later' }]);
    }),
    fuzzing(2000),
  );
  inputs.expectSome();
});

test('room records: members agree, however the log is cut into batches and wherever they restart', async () => {
  const { root } = sandbox();
  const id = 'shop:t1';
  const changes = {
    send: { to: 'b@shop', body: 'Hello', subject: 'Hi', replyTo: 'shop:m1', ack: true },
    ack: { ids: ['shop:m1'] },
    createTask: { title: 'Pay', assignee: 'b@shop', checklist: [{ text: 'One', command: 'npm test' }], dependsOn: [] },
    updateTask: { id, status: 'pending', note: 'Note', assignee: 'b@shop', dependsOn: ['shop:t2'] },
    tickTask: { id, index: 0, done: true, verification: { exitCode: 0, output: '' } },
    submitTask: { id, summary: 'Done', changedFiles: ['a.ts'] },
    closeTask: { id, approved: true },
    propose: { taskId: id, proposedAction: 'Go', requiredQuorum: 1, approvalThresholdRatio: 0.5 },
    vote: { proposalId: 'shop:p1', decision: 'approve', justification: '' },
    register: { name: 'b@shop', role: 'worker', named: true },
  };
  const record = mutationsOfAny(...Object.entries(changes).map(([type, change]) => ({ type, change })));
  const entry = fc.tuple(fc.constantFrom('a', 'a', 'b', 'b', 'human', 'postmaster'), fc.nat(200), record);
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(fc.array(entry, { minLength: 40, maxLength: 80 }), fc.nat(80), async (entries, restartAt) => {
      const log = entries.map(([sender, request, fields], at) => ({
        ...{ position: at + 1, at: 1000 * at, sender },
        data: JSON.stringify({ ...fields, v: 1, request: `r${request}` }),
      }));
      const link = { read: async (_, position, count) => log.slice(position, position + count) };
      const open = (name) => new Replica('shop', storeOptions(join(root, name)));
      const [steady, interrupted] = [open('steady'), open('restarted')];
      for (const { position } of log) await steady.readUpTo(link, position);
      await interrupted.readUpTo(link, restartAt);
      interrupted.bus.close();
      const restarted = open('restarted');
      await restarted.readUpTo(link, Infinity);
      const [first, second] = [steady, restarted].map(({ bus }) => {
        for (const { type, agent } of eventsAfter(bus.sql, 'shop', 0)) seen.add(type).add(agent);
        const tables = ['entries', 'messages', 'receipts', 'tasks', 'agents'].map((table) => [
          table,
          bus.sql.all(`SELECT * FROM ${table}`),
        ]);
        bus.close();
        return Object.fromEntries(tables);
      });
      for (const name of ['steady', 'restarted']) fs.rmSync(join(root, name), { recursive: true });
      expect(second).toEqual(first);
      expect(first.entries).toHaveLength(log.length);
    }),
    fuzzing(1000),
  );
  expect(seen.has('swarm.task.submitted')).toBe(true);
  expect(seen.has('human@shop')).toBe(false);
});

test('tokens: one with a typo proves nothing', () => {
  const coverage = new CoverageTokens(join(sandbox().root, 'key'));
  const [ranges, token] = [[{ start: 3, end: 40 }], newToken()];
  const issued = coverage.issue('/a.ts', 'digest', ranges);
  fc.assert(
    fc.property(typosOf(issued), (typed) => {
      expect(coverage.covered(typed, '/a.ts', 'digest')).toEqual(typed === issued ? ranges : []);
    }),
    fuzzing(10_000),
  );
  expect(coverage.covered(issued, '/a.ts', 'digest')).toEqual(ranges);
  const own = publicKeyOf(token);
  expect(own).toBeTypeOf('string');
  // Base32 leaves the last character two spare bits, so a few spellings are the same key. None is another key.
  fc.assert(
    fc.property(typosOf(token), (typed) => void expect([undefined, own]).toContain(publicKeyOf(typed))),
    fuzzing(2000),
  );
});

test('URLs of rooms: one that is accepted has one spelling', () => {
  const inputs = acceptance();
  fc.assert(
    fc.property(
      fc.constantFrom('nats://host:4777', 'https://[::1]:443/', 'wss://host/path').chain(typosOf),
      (typed) => {
        const url = unlessRefused(() => normaliseUrl(typed));
        inputs.note(url);
        if (url) expect(normaliseUrl(url)).toBe(url);
      },
    ),
    fuzzing(10_000),
  );
  inputs.expectSome();
});

test('edit lists: the file changes only if the reply says so, and only by the edits that it counts', async () => {
  const box = sandbox(STRUCTURED);
  const agent = await box.agent();
  const before = 'one\r\ntwo\r\nthree\r\nfour';
  const edits = [['one', '<1>'], { old: 'two', new: '<2>', start_line: 2, end_line: 2 }, [null, '<3>', 3, 3]];
  const given = fc.oneof(
    mutationsOf(edits),
    mutationsOf(edits).map((list) => JSON.stringify(list)),
    typosOf(JSON.stringify(edits)),
  );
  const inputs = acceptance();
  await fc.assert(
    fc.asyncProperty(given, async (list) => {
      const path = box.write('a.txt', before);
      const { data, text } = await agent.call('batch_edit', { path, edits: list });
      const after = box.read('a.txt');
      inputs.note(after !== before);
      expect(data.code, text).not.toBe('internal');
      expect(after !== before).toBe(data.status === 'edited' || data.status === 'partial');
      expect(after.match(/<\d>/g)?.length ?? 0).toBeLessThanOrEqual(data.succeeded ?? 0);
      expect(after).not.toMatch(/(?<!\r)\n/);
    }),
    fuzzing(3000),
  );
  inputs.expectSome();
});

test.skipIf(process.platform === 'win32')('command lines: what is not refused is split as a shell splits it', () => {
  const line = fc
    .string({ unit: fc.constantFrom(...'ab -= \'\'""\\\\$;|&`(\n\t*é#'), maxLength: 12 })
    .map((text) => `x ${text}`);
  const byShell = (text) =>
    execFileSync('sh', ['-fc', `printf '%s\\0' ${text}`], { encoding: 'utf8', env: {} })
      .split('\0')
      .slice(0, -1);
  const inputs = acceptance();
  fc.assert(
    fc.property(line, (text) => {
      const words = unlessRefused(() => splitCommand(text));
      inputs.note(words);
      if (!words) return;
      expect(splitCommand(joinCommand(words))).toEqual(words);
      expect(byShell(joinCommand(words))).toEqual(words);
      // We expand nothing, where a shell would even inside double quotes.
      if (!/[$`]/.test(text)) expect(words).toEqual(byShell(text));
    }),
    fuzzing(10_000),
  );
  inputs.expectSome();
});
