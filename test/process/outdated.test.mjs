import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { VERSION } from '../../src/core/base/version';
import { hooksOf, readCall } from '../support/clientTools.mjs';
import { copyAsVersion } from '../support/otherVersion.mjs';
import { eventually, sampleText, sandbox, STRUCTURED } from '../support/sandbox.mjs';

/** A running hub, and a release that speaks another protocol. */
async function updated(env) {
  const box = sandbox(env);
  await box.ok(['msg', 'agents']);
  return { box, dist: copyAsVersion(box, '0.0.1', { protocol: 1 }) };
}

test('a command of another protocol is refused, but for status and stop', async () => {
  const { box, dist } = await updated();
  const { stdout } = await box.oracle(['msg', 'agents', '--json'], { dist });
  expect(JSON.parse(stdout).error.code).toBe('outdated');
  expect(await box.json(['hub', 'status'], { dist })).toMatchObject({ running: true, version: VERSION });
  expect(await box.ok(['hub', 'stop'], { dist })).toContain('Stopped the hub');
});

test('an outdated worker cannot submit', async () => {
  const { box, dist } = await updated(STRUCTURED);
  await box.ok(['task', 'create', '--title', 'Pay', '--created-by', 'lead', '--assignee', 'coder']);
  const worker = await box.agent({ args: [join(dist, 'mcp.js')] });
  const { data } = await worker.call('oracle_task_submit', { id: 't1', agent: 'coder', summary: 'Done' });
  expect(data.code).toBe('outdated');
  expect((await box.json(['task', 'get', 't1'])).status).toBe('pending');
});

test('an endpoint that cannot be replaced says so once, and its reads and hooks go on', async () => {
  const { box, dist } = await updated();
  const agent = await box.agent({ args: [join(dist, 'mcp.js')], env: { ORACLE_PLUGIN: '1' } });
  const text = sampleText(60);
  const path = box.write('a.ts', text);
  const read = async () => JSON.stringify((await agent.call('oracle_read', { path, force: true })).content);
  await eventually(async () => expect(await read()).toContain('Restart this session'));
  expect(await read()).toSatisfy((reply) => reply.includes('value60') && !reply.includes('Restart'));
  const hooks = hooksOf(agent, { session: 's' });
  const other = readCall(box.write('b.ts', text), text);
  await hooks.builtIn(other);
  expect((await hooks.builtIn(other)).text).toContain('[Lines 1-61');
});

test('under Claude Code it ends once the newer release is in its place', async () => {
  const { box, dist } = await updated();
  const manifest = join(dist, 'package.json');
  writeFileSync(manifest, readFileSync(manifest, 'utf8').replace('0.0.1', VERSION));
  const agent = await box.agent({ args: [join(dist, 'mcp.js')], name: 'claude-code', env: { ORACLE_PLUGIN: '1' } });
  await eventually(() => expect(() => process.kill(agent.pid, 0)).toThrow('ESRCH'));
});
