// Made-up scenes for the manual: a plan in use, tasks that were started with two models, and the week after a change.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { work } from '../test/support/histories.mjs';
import { asLines, minutesAgo, reply, toolRows, writeTranscript } from '../test/support/transcripts.mjs';

const DAY_MINUTES = 24 * 60;

export async function showsLimits(shop) {
  const window = (used_percentage, minutes) => ({ used_percentage, resets_at: Date.now() / 1000 + 60 * minutes + 25 });
  const rate_limits = { five_hour: window(42, 130), seven_day: window(61, 3.5 * DAY_MINUTES) };
  const input = {
    rate_limits,
    cost: { total_cost_usd: 3.41 },
    context_window: { current_usage: { input_tokens: 182_000 } },
  };
  return shop.ok(['statusline'], { input: JSON.stringify(input) });
}

const SONNET = { model: 'claude-sonnet-4-6', tokensPerUsd: 1e6 / 15 };
const OPUS = { model: 'claude-opus-4-7', tokensPerUsd: 1e6 / 25 };

export async function worksThroughTasks(shop) {
  const transcript = writeTranscript(shop, 'tasks', []);
  const coder = await shop.agent({ env: { ORACLE_PLUGIN: '1', ORACLE_AGENT_NAME: 'coder' } });
  const lead = await shop.session('lead');
  async function spend({ model, tokensPerUsd }, usd) {
    await sleep(5);
    const row = reply({ minutes: minutesAgo(0), model, output: Math.round(usd * tokensPerUsd) });
    appendFileSync(transcript, asLines([row], { sessionId: 'tasks', cwd: shop.project }));
    await sleep(5);
  }
  const create = (title) => lead.text('oracle_task_create', { title, assignee: 'coder' });
  async function review(id, approved) {
    await coder.text('oracle_task_submit', { id, summary: 'It is done.' });
    await lead.text('oracle_task_close', { id, approved, note: 'Reviewed.' });
  }

  await create('Add tax');
  const { worktree } = await shop.json(['task', 'start', 't1', '-a', 'lead', '--no-launch']);
  await spend(SONNET, 1.2);
  await coder.text('hook', { event: 'Stop', session: 'tasks', transcript });
  writeFileSync(join(worktree, 'tax.js'), 'exports.tax = (item) => item.cents / 5;\n');
  await review('t1', false);
  await spend(OPUS, 3.3);
  await review('t1', true);
  await shop.ok(['task', 'merge', 't1', '-a', 'lead']);
  await create('Rewrite the cart');
  await spend(OPUS, 4.2);
  await shop.ok(['task', 'cancel', 't2', '-a', 'lead']);
  const chores = [
    ...[0.9, 1.2, 0.6, 1.5, 0.9].map((usd) => [SONNET, usd]),
    ...[3.1, 3.6, 2.9, 3.8, 3.4].map((usd) => [OPUS, usd]),
  ];
  for (const [index, [model, usd]] of chores.entries()) {
    await create(`Chore ${index + 1}`);
    await spend(model, usd);
    await review(`t${index + 3}`, true);
  }
  // It reports its session as it ends.
  await coder.close();
}

export function aWeekPasses(shop) {
  const path = join(shop.state, 'tuned.json');
  const record = JSON.parse(readFileSync(path, 'utf8'));
  for (const change of record.applied) change.at = new Date(Date.now() - 8 * DAY_MINUTES * 60_000).toISOString();
  writeFileSync(path, JSON.stringify(record));

  const start = minutesAgo(3 * DAY_MINUTES);
  const reads = (minutes, size) =>
    ['cart.js', 'price.js', 'tax.js'].flatMap((file_path, index) => {
      const usage = { minutes, read: size + 3000 * index, write1h: 3000, output: 100 };
      return toolRows({ tool: 'Read', input: { file_path }, text: 'x'.repeat(9000) }, usage);
    });
  writeTranscript(shop, 'since', [
    ...reads(start, 20_000),
    ...work({ requests: 94, opening: 29_000, step: 2000, startMinutes: start }).slice(1),
    { type: 'system', subtype: 'compact_boundary' },
    ...reads(start + 95, 26_000),
    ...work({ requests: 50, opening: 35_000, step: 2000, startMinutes: start + 95 }).slice(1),
  ]);
}
