import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LONG_WITH_BREAKS, work } from '../support/histories.mjs';
import { asLines } from '../support/transcripts.mjs';
import { connectedClaude } from './support/claude.mjs';

const CODER = { ORACLE_AGENT_NAME: 'coder' };
const LARGE = { say: 'Read it all.', usage: { input_tokens: 0, cache_creation_input_tokens: 200_000 } };

/** Moves all that the client has logged two hours into the past. */
function pause(box) {
  const folder = join(box.env.CLAUDE_CONFIG_DIR, 'projects');
  const earlier = (time) => new Date(Date.parse(time) - 7_200_000).toISOString();
  for (const name of readdirSync(folder, { recursive: true }).filter((each) => each.endsWith('.jsonl'))) {
    const path = join(folder, name);
    writeFileSync(path, readFileSync(path, 'utf8').replace(/(?<="timestamp":")[^"]+/g, earlier));
  }
}

/** A session with a large context whose cache has expired, under `hold`, and a way to resume it. */
async function coldSession() {
  const { box, play } = await connectedClaude();
  const history = box.write('../history.jsonl', asLines(work(LONG_WITH_BREAKS), { sessionId: 'earlier' }));
  await box.ok(['tune', history, '--yes', '--apply', 'coldPrompt']);
  const isListed = () =>
    expect
      .poll(() => box.json(['msg', 'agents']), { timeout: 30_000 })
      .toMatchObject([{ name: 'coder', usage: { contextTokens: 200_000, isCold: false } }]);
  const { sessionId } = await play([LARGE, { do: isListed }], { env: CODER });
  pause(box);
  const resume = (script, env) => play(script, { env: { ...CODER, ...env }, extraArgs: ['--resume', sessionId] });
  return { box, resume };
}

const mentioning = (items, text) => items.filter((item) => JSON.stringify(item).includes(text));

test('an unattended session is never held: the person gets the price once, and the model nothing', async () => {
  const { resume } = await coldSession();
  const { events, requests } = await resume([{ user: 'Fix the cart.' }, LARGE, { user: 'And the till.' }]);
  expect(mentioning(events, 'so this prompt writes 200,000 tokens')).toHaveLength(1);
  expect(requests).toHaveLength(2);
  expect(mentioning(requests, 'cache expired')).toEqual([]);
});

test('a held prompt makes no request and is shown, and goes through when it is sent again', async () => {
  const { resume } = await coldSession();
  const script = [{ user: 'Fix the cart.' }, { user: 'Fix the cart.' }];
  const { events, requests } = await resume(script, { ORACLE_HOLD: '1' });
  expect(mentioning(events, 'send it again:\\n\\nFix the cart.')).not.toEqual([]);
  expect(requests).toHaveLength(1);
  expect(mentioning(requests, 'Fix the cart.')).toHaveLength(1);
  expect(mentioning(requests, 'cache expired')).toEqual([]);
});

test('a wake-up is not held, and its sender is told the price', async () => {
  const { box, resume } = await coldSession();
  let sent;
  const idle = async () => {
    await expect.poll(() => box.ok(['msg', 'agents']), { timeout: 30_000 }).toMatch(/(idle|working).*cache expired/);
    const { stdout, stderr } = await box.oracle(['msg', 'send', '-f', 'lead', '-t', 'coder', '-b', 'Wake up.']);
    sent = stdout + stderr;
  };
  const { requests } = await resume([{ idle }, { say: 'Awake.' }], { ORACLE_HOLD: '1', ORACLE_WAKE: '1' });
  expect(sent).toContain('Waking it writes 200,000 tokens');
  expect(mentioning(requests, '> Wake up.')).toHaveLength(1);
});
