// The queue with the real Claude Code and Codex, against scripted limits.
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.mjs';
import { BROKEN, CHECK, taskProject } from '../support/taskProject.mjs';
import { isCompaction } from './support/claudeDriver.mjs';
import { serveQueue } from './support/queueApi.mjs';
import { tokensOfFirstRequest } from './support/requestTokens.mjs';
import { USAGE } from './support/scriptedApis.mjs';

const say = (text) => ({ say: text });
const seconds = () => Math.floor(Date.now() / 1000);
const setHeaders = (res, prefix, headers) =>
  Object.entries(headers).forEach(([name, value]) => res.setHeader(prefix + name, String(value)));

/** Dollars for a million tokens of input, cached input and output. */
const PRICES = { 'claude-haiku-4-5': [1, 0.1, 5], 'claude-sonnet-4-5': [3, 0.3, 15], 'gpt-5.5': [5, 0.5, 30] };
const billOf = (requests) =>
  requests.reduce((sum, { body }) => {
    const [input, cached, output] = PRICES[body.model.replace(/-\d{8}$/, '')];
    return sum + (1000 * input + USAGE.cached * cached + USAGE.output * output) / 1e6;
  }, 0);

test(
  'a run stops at the reserve, moves to the other client, waits out a reset and steps up once',
  { timeout: 300_000 },
  async () => {
    const box = sandbox();
    const { git } = taskProject(box);
    // Claude Code's window is full from its first reply, and Codex is at its limit once it has finished t1.
    const plan = { resetsAt: undefined, isCodexFull: false, askedAt: [] };
    const claude = await serveQueue(
      box,
      'claude',
      (id, { write, rewrite }) =>
        id === 't1'
          ? [write('src/tax.js', '// begun by Claude Code'), say('Never asked for.')]
          : [
              write('src/show.js', BROKEN.trim()),
              say('Shown.'),
              say('I see no fault.'),
              rewrite('src/show.js', '// shown'),
              say('Mended.'),
            ],
      {
        onRequest(id, res) {
          if (id) plan.askedAt.push(seconds());
          plan.resetsAt ??= seconds() + 30;
          const [utilization, reset] =
            seconds() < plan.resetsAt ? [0.9, plan.resetsAt] : [0.02, plan.resetsAt + 18_000];
          const window = {
            '5h-utilization': utilization,
            '5h-reset': reset,
            '7d-utilization': 0.3,
            '7d-reset': seconds() + 90_000,
          };
          setHeaders(res, 'anthropic-ratelimit-unified-', {
            status: 'allowed',
            reset,
            'representative-claim': 'five_hour',
            ...window,
          });
        },
      },
    );
    const codex = await serveQueue(
      box,
      'codex',
      (_, { write }) => [write('src/rate.js', '// finished by Codex'), say('Added.')],
      {
        onRequest(id, res) {
          const resets_at = seconds() + 7200;
          setHeaders(res, 'x-codex-primary-', {
            'used-percent': id === 't2' ? 100 : 40,
            'window-minutes': 300,
            'reset-at': resets_at,
          });
          return (
            id === 't2' && res.writeHead(429).end(JSON.stringify({ error: { type: 'usage_limit_reached', resets_at } }))
          );
        },
      },
    );
    const env = { ...codex.env, ...claude.env, ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'dummy-token' };
    await box.ok(['task', 'create', '--from', '-', '--check', CHECK], { input: '- Add tax\n- Show tax (after 1)' });
    const flags = [
      '--client',
      'claude,codex',
      '--model',
      'claude-haiku-4-5,claude-sonnet-4-5',
      '--land',
      'checks',
      '--no-evidence',
    ];
    const said = await box.ok(['queue', 'run', ...flags], { env });

    expect(said).toMatch(/Claude Code has used 90% of its 5 hours, and 20% is kept in reserve. It gets no work until/);
    expect(said).toMatch(
      /t1 is handed from claude to codex[^]*Claude Code has room again[^]*t2 goes on with claude-sonnet-4-5[^]*All is done/,
    );
    expect(said).not.toContain('tried again');
    expect(claude.requests.t1).toHaveLength(1);
    expect(codex.requests.t1[0].conversation).toContain('+// begun by Claude Code');
    expect(plan.askedAt.slice(1).every((at) => at >= plan.resetsAt)).toBe(true);
    expect(claude.requests.t2.map(({ body }) => body.model.split('-')[1]).join()).toBe(
      'haiku,haiku,haiku,sonnet,sonnet,sonnet',
    );
    expect(git('ls-files', 'src').split('\n')).toEqual(
      expect.arrayContaining(['src/tax.js', 'src/rate.js', 'src/show.js']),
    );

    const { rows } = await box.json(['cost', '--by', 'task'], { env });
    for (const id of ['t1', 't2']) {
      const billed = billOf([...claude.requests[id], ...(codex.requests[id] ?? [])]);
      expect((await box.json(['task', 'get', id])).spentUsd).toBeCloseTo(billed, 5);
      expect(rows.find(({ task }) => task === id).usd).toBeCloseTo(billed, 5);
    }
  },
);

test("a worker opens with less and compacts sooner, and the user's settings stay as they are", async () => {
  const box = sandbox();
  taskProject(box);
  const steps = (id, { write }) => [
    ...[1000, 100_000, 200_000, 230_000].map((inputTokens) => ({
      ...write(`src/${id}-${inputTokens}.js`, ''),
      inputTokens,
    })),
    say('Added.'),
    say('Added.'),
  ];
  const { env, requests } = await serveQueue(box, 'claude', steps);
  for (const flags of [[], ['--no-lean']]) {
    await box.ok(['task', 'create', '--title', 'Add tax', '--check', CHECK]);
    await box.ok(['queue', 'run', '--no-evidence', '--model', 'claude-opus-5-6', ...flags], { env });
  }
  const [lean, whole] = [requests.t1, requests.t2].map(([{ body }]) =>
    tokensOfFirstRequest({ requests: [{ kind: 'turn', body }] }, box),
  );
  expect(lean).toBeLessThan(0.8 * whole);
  const hasCompacted = (id) => requests[id].some(({ body }) => isCompaction(body));
  expect([hasCompacted('t1'), hasCompacted('t2')]).toEqual([true, false]);
  expect(existsSync(box.path('../home/.claude/settings.json'))).toBe(false);
});
