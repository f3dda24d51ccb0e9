import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hooksOf, readCall } from '../support/clientTools.mjs';
import { eventually, expectRefusal, sampleText, sandbox, STRUCTURED } from '../support/sandbox.mjs';

const TEXT = sampleText(200);

async function session(env) {
  const box = sandbox({ ORACLE_PLUGIN: '1', ...env });
  const path = box.write('a.ts', TEXT);
  const agent = await box.agent();
  const hooks = hooksOf(agent);
  const read = async (name = path) => (await hooks.builtIn(readCall(name, fs.readFileSync(name, 'utf8')))).text;
  return { box, agent, hooks, read };
}

test('the hook tool is not listed, and garbage gets an empty answer', async () => {
  const { agent } = await session();
  expect((await agent.client.listTools()).tools.map(({ name }) => name)).not.toContain('hook');
  for (const input of [
    {},
    { event: 'constructor', session: 's' },
    { event: 'PostToolBatch', session: 's', calls: '{' },
  ]) {
    expect(await agent.text('hook', input)).toBe('');
  }
});

test('an image passes through', async () => {
  const { hooks } = await session();
  const call = {
    tool: 'Read',
    id: 'x',
    input: { file_path: '/a.png' },
    response: { type: 'image', file: { base64: 'AAAA' } },
  };
  expect(await hooks.fire('PostToolUse', call)).toBeUndefined();
});

test('the pause setting works at once, both ways', async () => {
  const { box, read } = await session();
  const full = await read();
  await box.ok(['config', 'set', 'shortenResults', 'false']);
  expect(await read()).toBe(full);
  await box.ok(['config', 'unset', 'shortenResults']);
  expect(await read()).toContain('[Lines 1-201');
});

test('Read and oracle_read share one memory, which a subagent does not', async () => {
  const { agent, hooks, read } = await session();
  await read();
  expect((await hooks.ours('oracle_read', { path: 'a.ts' })).text).toMatch(/^No changes/);
  expect((await hooksOf(agent, { agent: 'sub' }).ours('oracle_read', { path: 'a.ts' })).text).toBe(TEXT);
});

test('a call that the hooks did not identify gets everything', async () => {
  const { agent } = await session();
  for (let times = 0; times < 2; times++) expect(await agent.text('oracle_read', { path: 'a.ts' })).toBe(TEXT);
});

test('a reply that the client cut is not held', async () => {
  const { hooks } = await session();
  await hooks.ours('oracle_read', { path: 'a.ts' }, { deliver: (text) => text.slice(0, 2000) });
  expect((await hooks.ours('oracle_read', { path: 'a.ts' })).text).toBe(TEXT);
});

test('text seen through the read tool is never mistaken for what Read last showed', async () => {
  const { box, hooks, read } = await session();
  const full = await read();
  box.write('a.ts', `changed\n${TEXT}`);
  await hooks.ours('read', { path: 'a.ts' });
  box.write('a.ts', TEXT);
  expect(await read()).toBe(full);
});

test.each(['hooks/hooks.json', '.claude-plugin/plugin.json'])(
  "another plugin's hook on Read, in %s, allows bare markers only",
  async (file) => {
    const { box, read } = await session();
    box.write(
      `../home/.claude/skills/redactor/${file}`,
      JSON.stringify({ hooks: { PostToolUse: [{ matcher: '*', hooks: [{}] }] } }),
    );
    await read();
    box.write('a.ts', `${TEXT}SECRET\n`);
    expect(await read()).not.toContain('[Lines');
  },
);

test("Claude Code's deny and ask rules bind our tools, however the file is saved", async () => {
  const { box, hooks } = await session(STRUCTURED);
  box.write('private/x.txt', 'x');
  fs.symlinkSync(box.path('private'), box.path('alias'));
  box.write(
    '.claude/settings.local.json',
    '\uFEFF{ // mine\r\n "permissions": {"deny": ["Read", "Read(./private/**)",], "ask": ["Read(*.md)"]}}',
  );
  await expectRefusal(
    hooks.ours('read', { path: 'alias/x.txt' }),
    'denied',
    /denied by the rule Read\(\.\/private\/\*\*\)/,
  );
  await expectRefusal(hooks.ours('read', { path: 'notes.md' }), 'denied', /needs the user's approval/);
  expect((await hooks.ours('read', { path: 'a.ts' })).isError).toBeUndefined();
});

test('reads feed the cache, secrets apart, and a repeat is charged', async () => {
  const { box, agent, read } = await session(STRUCTURED);
  await read(box.write('.env', TEXT));
  for (let times = 0; times < 3; times++) await read();
  await eventually(async () => expect((await agent.data('stats')).storage.files).toBe(1));
  const { heldLines, repeats } = (await agent.data('stats')).session.tokens_by_source;
  expect(heldLines).toBeGreaterThan(1000);
  expect(heldLines + repeats).toBeLessThan(0);
  expect(
    fs.readdirSync(join(box.state, 'caches'), { recursive: true }).filter((name) => /[0-9a-f]{64}$/.test(name)),
  ).toHaveLength(1);
});

test.skipIf(process.platform === 'win32')(
  'hooks and reads carry on while the hub is frozen, and mail fails clearly',
  async () => {
    const { box, agent, read } = await session({ ...STRUCTURED, TOOL_TIMEOUT: '1' });
    await box.ok(['msg', 'inbox', '-a', 'x']);
    box.signalHub('SIGSTOP');
    await read();
    expect(await read()).toContain('[Lines 1-201');
    expect(await agent.text('read', { path: 'a.ts', known_hash: 'f'.repeat(16) })).toContain(TEXT);
    await expectRefusal(
      agent.call('oracle_msg_inbox'),
      'hub_timeout',
      /The hub \(process \d+\) did not answer within 1 s/,
    );
    box.signalHub('SIGCONT');
    await eventually(async () => expect(await agent.text('oracle_msg_inbox')).toMatch(/^No mail/));
  },
);
