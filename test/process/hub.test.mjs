import * as fs from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { DIST } from '../../scripts/sandbox.mjs';
import { VERSION } from '../../src/core/base/version';
import { copyAsVersion } from '../support/otherVersion.mjs';
import { eventually, expectFailure, sandbox, STRUCTURED } from '../support/sandbox.mjs';

const SEND = ['msg', 'send', '-f', 'a', '-t', 'b', '-b', 'hello'];
const bodiesFor = async (box, name) =>
  (await box.json(['msg', 'inbox', '-a', name, '--limit', '200'])).map(({ body }) => body);

test('status starts nothing, and stop ends the hub', async () => {
  const box = sandbox();
  expect(await box.json(['hub', 'status'])).toMatchObject({ running: false, pid: null, version: null });
  expect(fs.readdirSync(box.home)).toEqual([]);
  await box.ok(SEND);
  expect(await box.json(['hub', 'status'])).toMatchObject({ running: true, pid: box.hubPid(), version: VERSION });
  await box.ok(['hub', 'stop']);
  expect((await box.json(['hub', 'status'])).running).toBe(false);
  expect(await bodiesFor(box, 'b')).toEqual(['hello']);
});

test('every acknowledged message is there, once, though eight processes send while the hub is killed', async () => {
  const box = sandbox(STRUCTURED);
  const agents = await Promise.all(Array.from({ length: 8 }, () => box.agent()));
  let kills = 0;
  const killing = (async () => {
    for (let round = 0; kills < 15; round++) {
      await sleep(20 + ((round * 97) % 250));
      if (box.signalHub('SIGKILL')) kills++;
    }
  })();
  const sent = await Promise.all(
    agents.map(async (agent, index) => {
      const acknowledged = [];
      // Long bodies, so that snapshots are taken meanwhile.
      for (let number = 0; kills < 15 || number < 20; number++) {
        const subject = `${index}-${number}`;
        const { id } = await agent.data('oracle_msg_send', {
          from: `s${index}`,
          to: `r${index}`,
          subject,
          body: 'x'.repeat(10_000),
        });
        acknowledged.push({ id, subject });
      }
      return acknowledged;
    }),
  );
  await killing;

  for (const [index, agent] of agents.entries()) {
    const stored = [];
    for (
      let page;
      (page = (await agent.data('oracle_msg_inbox', { agent: `r${index}`, limit: 20 })).messages).length;
    ) {
      stored.push(...page.map(({ id, subject }) => ({ id, subject })));
      await agent.data('oracle_msg_ack', { agent: `r${index}`, ids: page.map(({ id }) => id) });
    }
    expect(stored).toEqual(sent[index]);
  }
  expect(fs.readdirSync(join(box.state, 'bus')).join()).toContain('snapshot');
  expect((await box.json(['hub', 'status'])).warnings).toEqual([]);
}, 120_000);

test('with no room the hub runs without the NATS bundle', async () => {
  const box = sandbox();
  const dist = copyAsVersion(box, VERSION);
  fs.rmSync(join(dist, 'nats.js'));
  await box.ok(SEND, { dist });
  expect(await bodiesFor(box, 'b')).toEqual(['hello']);
  expect(fs.existsSync(join(box.state, 'rooms'))).toBe(false);
});

test('state from a newer format is refused and not touched', async () => {
  const box = sandbox();
  box.write('../home/.oracle/hub/format.json', '{"format": 99}');
  await expectFailure(
    box.oracle([...SEND, '--json']),
    'newer_format',
    /format 99, which is newer.*Update Agent Oracle/,
  );
  expect(fs.readdirSync(box.state)).toEqual(['format.json']);
});

test('the hub steps down for a newer version, and older clients go on with that', async () => {
  const box = sandbox();
  const newer = copyAsVersion(box, '99.0.0');
  const old = await box.agent();
  await old.text('oracle_msg_register', { name: 'b' });
  await box.ok(SEND, { dist: newer });
  expect(await old.text('oracle_msg_inbox')).toContain('hello');
  expect((await box.json(['hub', 'status'])).version).toBe('99.0.0');
});

test('a live owner on another system is never displaced, but a silent one is', async () => {
  const box = sandbox();
  const claim = box.write(
    '../home/.oracle/hub/owners/owner.1',
    JSON.stringify({ endpoint: join(box.root, 'gone.sock'), machine: 'wsl' }),
  );
  await expectFailure(box.oracle([...SEND, '--json']), 'hub_elsewhere', /another system \(wsl\).*remote room/);
  fs.utimesSync(claim, new Date(Date.now() - 600_000), new Date(Date.now() - 600_000));
  expect(await box.ok(SEND)).toContain('Sent m1');
});

test.skipIf(process.platform === 'win32').each([
  ['the host name has changed since', { machine: 'darwin/old-name/' }],
  ['it was of the first release', { machineId: undefined }],
])('a killed hub is replaced at once though %s', async (_, difference) => {
  const box = sandbox();
  await box.ok(SEND);
  box.signalHub('SIGKILL');
  const claim = { ...box.hubClaim(), endpoint: join(box.root, 'gone.sock'), ...difference };
  fs.writeFileSync(join(box.state, 'owners', 'owner.1'), JSON.stringify(claim));
  expect(await box.ok(SEND)).toContain('Sent m2');
});

test.skipIf(process.platform === 'win32')(
  "state is private whatever the starter's umask, even under a long path with spaces",
  async () => {
    const box = sandbox();
    box.env.ORACLE_HOME_DIR = join(box.home, 'a long name '.repeat(12).trim());
    await box.run('sh', ['-c', 'umask 0; exec "$@"', 'sh', process.execPath, join(DIST, 'cli.js'), ...SEND]);
    expect(await bodiesFor(box, 'b')).toEqual(['hello']);
    for (const name of ['', ...fs.readdirSync(box.state, { recursive: true })])
      expect(fs.statSync(join(box.state, name)).mode & 0o077).toBe(0);
  },
);

test('a state folder that is deleted under a running hub is made afresh', async () => {
  const box = sandbox();
  const agent = await box.agent();
  await agent.text('oracle_msg_send', { from: 'a', to: 'b', body: 'before' });
  fs.rmSync(box.state, { recursive: true });
  await agent.text('oracle_msg_send', { from: 'a', to: 'b', body: 'after' });
  expect(await bodiesFor(box, 'b')).toEqual(['after']);
});

test('a client that sends garbage is cut off and harms no other', async () => {
  const box = sandbox();
  await box.ok(SEND);
  const pid = box.hubPid();
  const { endpoint } = JSON.parse(fs.readFileSync(join(box.state, 'owners', 'owner.1')));
  for (const garbage of ['nonsense\r\n\r\n', 'Content-Length: 3\r\n\r\n{{{']) {
    await new Promise((resolve) => connect(endpoint).on('close', resolve).resume().write(garbage));
  }
  expect(await bodiesFor(box, 'b')).toEqual(['hello']);
  expect(box.hubPid()).toBe(pid);
});

test('ORACLE_DIR moves the caches alone', async () => {
  const box = sandbox();
  box.write('a.txt', 'text');
  await (await box.agent({ env: { ORACLE_DIR: join(box.root, 'moved') } })).text('read', { path: 'a.txt' });
  await eventually(() =>
    expect(fs.readdirSync(join(box.root, 'moved', 'agent-oracle'))).toEqual([expect.stringMatching(/^shop-/)]),
  );
  expect(fs.readdirSync(box.state)).not.toContain('caches');
});
