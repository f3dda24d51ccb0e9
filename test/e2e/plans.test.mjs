// The plan's limits and the notice after a commit, from the real clients against scripted limits.
import { delimiter, join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { codexPlan } from '../../src/clients/codex/loggedPlan';
import { sandbox } from '../support/sandbox.mjs';
import { taskProject } from '../support/taskProject.mjs';
import { serveJson } from './support/claudeDriver.mjs';
import { openTerminal } from './support/claudeTerminal.mjs';
import { CLIENTS } from './support/otherClients.mjs';

const inHours = (hours) => Math.floor(Date.now() / 1000) + hours * 3600;
const prefixed = (prefix, headers) =>
  Object.fromEntries(Object.entries(headers).map(([name, value]) => [prefix + name, String(value)]));

async function claudeInTerminal(script, box, options) {
  await box.ok(['setup-mcp', '--client', 'claude-code', '--status-line']);
  return openTerminal(box, script, options);
}

test("Claude Code shows the plan's limits under the user's own status line, and oracle cost has them", async () => {
  const box = sandbox();
  const statusLine = { type: 'command', command: `node -p "'Mine: ' + JSON.parse(fs.readFileSync(0)).version"` };
  box.write('../home/.claude/settings.json', JSON.stringify({ statusLine }));
  const planHeaders = prefixed('anthropic-ratelimit-unified-', {
    ...{ status: 'allowed', reset: inHours(1), 'representative-claim': 'five_hour' },
    ...{ '5h-utilization': 0.42, '5h-reset': inHours(1), '7d-utilization': 0.9, '7d-reset': inHours(100) },
  });
  const { type, shows } = await claudeInTerminal([{ say: 'Hello.' }], box, { planHeaders });
  await type('Go.');
  await shows(
    /Mine: 2\.\d+.*\n.*context .*\n.*5 hours 42%, resets in [\w ]+, lasts \| week 90%, resets in 4d \dh, runs out/,
  );
  expect((await box.json(['cost'])).plans).toMatchObject([
    { client: 'claude', windowMinutes: 300, usedPercent: 42, willLast: true },
    { client: 'claude', windowMinutes: 10_080, usedPercent: 90, willLast: false },
  ]);
});

test('the person, and not the model, is told of /clear at the prompt after a real commit', async () => {
  const box = sandbox();
  taskProject(box);
  await box.ok(['config', 'set', 'afterCommit', 'notice']);
  box.write('../home/.claude/settings.json', JSON.stringify({ permissions: { allow: ['Bash'] } }));
  const script = [
    { tool: 'Bash', input: { command: 'git commit --allow-empty -m "Add tax"' } },
    { say: 'Committed.', usage: { cache_creation_input_tokens: 150_000 } },
    { say: 'Named.' },
  ];
  const { type, shows, turns } = await claudeInTerminal(script, box);
  await type('Commit it.');
  await shows('context 150k');
  await type('Name the shop.');
  await shows(/\/clear would save about 115,000.*Named\./s);
  expect(JSON.stringify(turns())).not.toContain('would save');
});

test("Codex's windows and the reset of its limit are read from its rollout", async () => {
  const box = sandbox();
  const [resetsAt, weekEnd] = [inHours(2), inHours(90)];
  const headers = prefixed('x-codex-', {
    ...{ 'primary-used-percent': 100, 'primary-window-minutes': 300, 'primary-reset-at': resetsAt },
    ...{ 'secondary-used-percent': 12.5, 'secondary-window-minutes': 10_080, 'secondary-reset-at': weekEnd },
  });
  const error = { type: 'usage_limit_reached', resets_at: resetsAt };
  const api = await serveJson((_, __, res) => void res.writeHead(429, headers).end(JSON.stringify({ error })));
  box.onClose(api.close);
  const env = { ...CLIENTS.codex.configure(box, api.url), PATH: inject('clientsFolder') + delimiter + box.env.PATH };
  const { stdout } = await box.run('codex', ['exec', '--json', '--skip-git-repo-check', 'Go.'], { env });

  const session = JSON.parse(stdout.split('\n')[0]).thread_id;
  const { limit } = codexPlan.ofSession({ CODEX_HOME: join(box.home, '.codex') }, session);
  expect(limit).toEqual({ resetsAt: 1000 * resetsAt });
  expect((await box.json(['cost'])).plans).toMatchObject([
    { client: 'codex', windowMinutes: 300, usedPercent: 100 },
    { client: 'codex', windowMinutes: 10_080, usedPercent: 12.5, resetsAt: new Date(1000 * weekEnd).toISOString() },
  ]);
});
