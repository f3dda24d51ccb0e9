// What we say an agent is doing, with Claude Code's terminal UI and a person at its keys.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { DIST } from '../../scripts/sandbox.mjs';
import { eventually, sandbox } from '../support/sandbox.mjs';
import { openTerminal } from './support/claudeTerminal.mjs';

const bash = (command) => ({ tool: 'Bash', input: { command } });
const never = () => new Promise(() => {});
/** A prompt takes no key in its first moments. */
const PROMPT_GUARD_MS = 1000;

async function coderInTerminal(script, box = sandbox()) {
  await box.ok(['setup-mcp', '--client', 'claude-code', '--allow-bus']);
  const terminal = await openTerminal(box, script, { env: { ORACLE_AGENT_NAME: 'coder' } });
  const lead = await box.agent({ env: { ORACLE_AGENT_NAME: 'lead', SCMCP_STRUCTURED_CONTENT: '1' } });
  const coder = async () => (await lead.data('oracle_msg_agents')).agents.find(({ name }) => name === 'coder');
  const is = (facts) => eventually(async () => expect(await coder()).toMatchObject(facts));
  const send = (body) => lead.text('oracle_msg_send', { to: 'coder', body });
  const hears = (text) =>
    eventually(() => expect(JSON.stringify(terminal.turns().at(-1).body.messages)).toContain(text));
  await eventually(async () => expect(await coder()).toBeDefined());
  async function answerPrompt(...keys) {
    await terminal.shows('Do you want');
    await is({ state: 'waiting' });
    await sleep(PROMPT_GUARD_MS);
    keys.forEach(terminal.press);
  }
  return { ...terminal, box, coder, is, send, hears, answerPrompt };
}

test.each([
  ['Esc', ['Escape']],
  ['No', ['4']],
])('after %s at a permission prompt it is idle, and mail wakes it', async (_, keys) => {
  const { type, is, send, hears, answerPrompt } = await coderInTerminal([bash('touch made')]);
  await type('Go.');
  await answerPrompt(...keys);
  await is({ state: 'idle' });
  await send('Are you there?');
  await hears('Are you there?');
});

test('after Yes it is working for as long as the command runs', async () => {
  const { type, is, answerPrompt } = await coderInTerminal([bash('touch made; sleep 100')]);
  await type('Go.');
  await answerPrompt('Enter');
  await is({ state: 'working' });
});

test('after Esc in a turn that mail had started, it is idle and mail wakes it again', async () => {
  const { press, is, send, hears } = await coderInTerminal([{ do: never }]);
  await send('First.');
  await hears('First.');
  await is({ state: 'working' });
  press('Escape');
  await is({ state: 'idle' });
  await send('Second.');
  await hears('Second.');
});

test('once the client stops waking it, the sender and the person are told', async () => {
  const { box, type, screen, shows, turns, is, send, hears } = await coderInTerminal([]);
  for (let count = 0; !screen().includes('wake limit'); count++) {
    expect(count).toBeLessThan(100);
    const before = turns().length;
    await send(`Mail ${count}.`);
    await vi.waitUntil(() => turns().length > before || screen().includes('wake limit'), { timeout: 20_000 });
  }
  await shows('wake limit');
  await is({ state: 'idle', cannotBeWoken: true });
  expect(await send('Still there?')).toContain('cannot be woken');
  expect(await box.asPerson(['msg', 'inbox'])).toContain('coder could not be woken');
  await type('Go on.');
  await hears('Still there?');
});

test("the status line goes by the client's own time for the cache", async () => {
  const box = sandbox();
  const input = join(box.home, 'input.json');
  const statusLine = { type: 'command', command: `tee "${input}" | node "${DIST}/cli.js" statusline` };
  box.write('../home/.claude/settings.json', JSON.stringify({ statusLine }));
  const usage = { cache_creation_input_tokens: 5000 };
  const { type, shows, coder } = await coderInTerminal([{ do: () => sleep(3000) }, { say: 'Hello.', usage }], box);
  await type('Go.');
  await shows(/cache 4m left/);
  const given = await eventually(() => JSON.parse(readFileSync(input, 'utf8')));
  await eventually(async () => {
    const lateMs = Date.parse((await coder()).usage.cacheExpiresAt) - 1000 * given.prompt_cache.expires_at;
    expect(Math.abs(lateMs)).toBeLessThan(2000);
  });

  writeFileSync(input, JSON.stringify({ ...given, prompt_cache: { ...given.prompt_cache, warm: false } }));
  expect(await box.ok(['statusline'], { input: readFileSync(input) })).toContain('cache expired');
});
