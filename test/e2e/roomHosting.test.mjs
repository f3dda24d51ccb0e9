import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { connect as connectSocket, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { jetstream } from '@nats-io/jetstream';
import { headers } from '@nats-io/transport-node';
import { describe, expect, test } from 'vitest';
import { freePort, roomHost, twoMembers, selfSignedCertificate } from '../support/roomHost.mjs';
import { eventually, expectFailure, sandbox } from '../support/sandbox.mjs';

const record = (change, more) => JSON.stringify({ v: 1, request: `r${Math.random()}`, type: 'send', change, ...more });
const sizes = async (host) =>
  (await host.box.json(['daemon', 'status'])).rooms.map(({ id, records }) => `${id} ${records}`);

function filesWith(folder, text) {
  const files = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return files.filter((name) => readFileSync(join(folder, name), 'latin1').includes(text));
}

describe('the daemon', () => {
  test('starts once, warns of no TLS, keeps to loopback, and stops', async () => {
    const host = await roomHost(sandbox);
    const { box, pid, url } = host;
    const port = ['--port', String(host.port)];
    expect(await box.oracle(['daemon', 'start', ...port])).toEqual({
      code: 0,
      stdout: `The room server is running at nats://127.0.0.1:${host.port} (pid ${pid}).\n`,
      stderr: expect.stringMatching(/no TLS certificate/),
    });
    await expectFailure(box.oracle(['daemon', 'start', '--port', String(await freePort())]), /running already/);
    await expectFailure(sandbox().oracle(['daemon', 'start', ...port, '--json']), 'port_taken');
    await expectFailure(
      box.oracle(['daemon', 'start', '--host', '0.0.0.0', '--json']),
      'invalid_argument',
      /not loopback\. Pass --remote/,
    );
    await expectFailure(box.oracle(['daemon', 'start', '--tls-cert', 'x']), /go together/);
    expect(await box.json(['daemon', 'status'])).toMatchObject({ running: true, pid, url });
    await host.stop();
    expect(await box.json(['daemon', 'status'])).toEqual({ running: false, tokens: [] });
    const junk = box.write('junk.pem', 'junk');
    await expectFailure(
      box.oracle(['daemon', 'start', ...port, '--tls-cert', junk, '--tls-key', junk]),
      /junk\.pem do not load as a PEM certificate/,
    );
    const taken = await roomHost(sandbox);
    await expectFailure(
      box.oracle(['daemon', 'start', ...port, '--ws-port', String(taken.port), '--json']),
      'server_failed',
      /did not start\.\n.*address already in use/,
    );
  });

  test('runs in the foreground until it is interrupted, with a token from before it ran', async () => {
    const [box, port] = [sandbox(), await freePort()];
    const { token } = await box.json(['team', 'token', '--project', 'shop', '--agent', 'lead']);
    const run = box.oracle(['daemon', 'run', '--port', String(port)]);
    box.onClose(() => box.oracle(['daemon', 'stop']));
    await eventually(() => expect(run.output()).toContain('is running at'));
    await sandbox().ok(['connect', `127.0.0.1:${port}`, '--project', 'shop', '--agent', 'lead', '--token', token]);
    run.child.kill('SIGTERM');
    expect((await run).code).toBe(0);
    expect((await box.json(['daemon', 'status'])).running).toBe(false);
  });

  test('says how to get a server that is new enough', async () => {
    const box = sandbox();
    box.write('bin/nats-server', '#!/bin/sh\necho nats-server: v2.7.0\n');
    execFileSync('chmod', ['+x', box.path('bin/nats-server')]);
    await expectFailure(
      box.oracle(['daemon', 'start'], { env: { PATH: box.path('bin') } }),
      /2\.7\.0.*apt install nats-server/,
    );
  });

  test.each(['plain', 'TLS'])('serves %s TCP and WebSocket', async (kind) => {
    let more = [];
    const args = async (box) => {
      const wsPort = ['--ws-port', String(await freePort())];
      if (kind === 'plain') return wsPort;
      const { cert, key } = selfSignedCertificate(box);
      more = ['--ca', cert];
      return [...wsPort, '--tls-cert', cert, '--tls-key', key];
    };
    const host = await roomHost(sandbox, { args });
    const [overTcp, overWs] = [await host.member('a', { more }), await host.member('b', { url: host.wsUrl, more })];
    await overWs.team('send', '-t', 'a', '-b', 'Hello');
    expect(await overTcp.team('inbox')).toMatchObject([{ from: 'b', body: 'Hello' }]);
    const connect = (url) =>
      sandbox().oracle(['connect', url, '--project', 'shop', '--agent', 'a', '--token', overTcp.token]);
    if (kind === 'plain') return expectFailure(connect(host.url.replace('nats', 'tls')), /tls/);
    for (const url of [host.url, host.wsUrl]) await expectFailure(connect(url), /self-signed[^]*--ca/);
    await expectFailure(connect(host.url.replace('tls', 'nats')), /self-signed/);

    rmSync(host.box.path('cert.pem'));
    await expectFailure(host.box.oracle(['team', 'token-revoke', overWs.tokenId]), /Nothing was changed: .*cert\.pem/);
    expect((await host.box.json(['daemon', 'status'])).tokens.filter(({ revokedAt }) => revokedAt)).toEqual([]);
  });
});

describe('a token', () => {
  test('is for one agent in one project, and is kept only by its member, privately', async () => {
    const host = await roomHost(sandbox);
    await expectFailure(host.box.oracle(['team', 'token', '--project', 'shop', '--agent', 'Human']), /not human/);
    await expectFailure(host.box.oracle(['team', 'token', '--project', 'a.b', '--agent', 'x']), /project must be/);
    const [lead] = await Promise.all([host.member('lead'), host.issue('coder'), host.issue('lead', 'other')]);
    const secret = lead.token.replace('oracle_swarm_', '');
    expect(filesWith(host.box.state, secret)).toEqual([]);
    expect(filesWith(lead.state, secret)).toEqual([join('rooms', 'lead@shop', 'remote.json')]);
    expect(statSync(join(lead.state, 'rooms', 'lead@shop', 'remote.json')).mode & 0o777).toBe(0o600);

    const box = sandbox();
    const connect = (project, agent, token = lead.token, url = host.url) =>
      box.oracle(['connect', url, '--project', project, '--agent', agent, '--token', token, '--json']);
    await expectFailure(connect('shop', 'coder'), 'room_denied', /not for coder in shop/);
    await expectFailure(connect('other', 'lead'), 'room_denied', /not for lead in other/);
    await expectFailure(connect('shop', 'lead', lead.token.slice(0, -1)), 'room_denied', /not a whole token/);
    await expectFailure(connect('shop', 'lead', lead.token, 'ftp://127.0.0.1'), 'invalid_argument');
    await expectFailure(connect('shop', 'lead', lead.token, `127.0.0.1:${await freePort()}`), 'room_unreachable');
    await expectFailure(box.oracle(['team', 'status', '--json']), 'no_room');
    expect((await connect('shop', 'lead', ` ${lead.token}\r\n`)).code).toBe(0);
  });

  test('is taken though the server reloads its tokens while the member is connecting', async () => {
    const host = await roomHost(sandbox);
    let connections = 0;
    const line = createServer((member) => {
      const server = connectSocket(host.port, '127.0.0.1');
      for (const socket of [member, server]) socket.on('error', () => {});
      server.pipe(member);
      if (++connections > 1) member.pipe(server);
      else server.once('data', () => host.signal('SIGHUP'));
    });
    host.box.onClose(() => line.close());
    await once(line.listen(0, '127.0.0.1'), 'listening');
    const lead = await host.member('lead', { url: `nats://127.0.0.1:${line.address().port}` });
    await lead.team('send', '-t', 'lead', '-b', 'Hello');
    expect(await sizes(host)).toEqual(['shop 2']);
  });

  test('in a bare client cannot read another room, publish as another agent, or administer the stream', async () => {
    const host = await roomHost(sandbox);
    const lead = await host.member('lead');
    const elsewhere = jetstream(await host.bareClient((await host.issue('spy', 'other')).token));
    const client = await host.bareClient((await host.issue('spy')).token);
    const heard = [];
    client.subscribe('>', { callback: (_, { subject }) => heard.push(subject) });
    const ask = (subject, data = '') => client.request(subject, data, { timeout: 2000 });
    expect((await ask('read.STREAM.MSG.GET.log_shop', '{"seq":1}')).json().message.seq).toBe(1);
    await elsewhere.publish('room.other.log.spy', record({ to: 'spy@other', body: 'private' }));
    await lead.team('send', '-t', 'spy', '-b', 'Hello');
    await eventually(() => expect(heard).toContain('room.shop.log.lead'));
    expect(heard.filter((subject) => subject.includes('.other.'))).toEqual([]);
    const before = await sizes(host);

    const forbidden = [
      ...['read', '$JS.API'].map((prefix) => `${prefix}.STREAM.MSG.GET.log_other`),
      ...[
        'room.shop.log.lead',
        'room.shop.log.postmaster',
        'room.shop.presence.lead',
        'room.other.log.spy',
        'news.shop.log',
      ],
      ...['STREAM.PURGE', 'STREAM.DELETE', 'STREAM.UPDATE', 'STREAM.MSG.DELETE', 'CONSUMER.CREATE'].map(
        (call) => `$JS.API.${call}.log_shop`,
      ),
      '$JS.API.STREAM.NAMES',
    ];
    for (const subject of forbidden) {
      await expect(ask(subject, '{"seq":1}'), subject).rejects.toThrow(/Permissions Violation/);
      // Nor can the server be made to send its answer there.
      client.publish('read.STREAM.MSG.GET.log_shop', '{"seq":1}', { reply: subject });
    }
    const rollUp = headers();
    rollUp.set('Nats-Rollup', 'all');
    await expect(jetstream(client).publish('room.shop.log.spy', '', { headers: rollUp })).rejects.toThrow(/rollup/);
    await sleep(200);
    expect(await sizes(host)).toEqual(before);

    const forged = headers();
    for (const [name, value] of Object.entries({ 'Nats-Subject': 'room.shop.log.lead', 'Nats-Sequence': '999999' }))
      forged.set(name, value);
    const change = { from: 'lead@shop', to: 'lead@shop', body: 'Forged' };
    await jetstream(client).publish('room.shop.log.spy', record(change, { at: 0, sender: 'lead' }), {
      headers: forged,
    });
    const [message] = await lead.team('inbox');
    expect(message.from).toBe('spy');
    expect(Math.abs(Date.now() - Date.parse(message.ts))).toBeLessThan(600_000);
  });

  test('that is revoked is cut off and cannot connect, and the others go on', async () => {
    const { host, lead, coder } = await twoMembers(sandbox);
    const live = await host.bareClient(coder.token);
    const watch = coder.oracle(['team', 'watch']);
    await eventually(() => expect(watch.output()).toContain('swarm.connected'));
    await host.box.ok(['team', 'token-revoke', coder.tokenId]);
    await live.closed();
    await expect(host.bareClient(coder.token)).rejects.toThrow(/Authorization/);
    await expectFailure(watch, /may have been revoked/);
    await expectFailure(coder.oracle(['team', 'send', '-t', 'lead', '-b', 'x', '--json']), 'room_denied');
    expect(await lead.team('send', '-t', 'coder', '-b', 'x')).toMatchObject({ id: 'shop:m1' });
    await expectFailure(host.box.oracle(['team', 'token-revoke', 'token_0']), /No token has the id/);
    await host.stop();
    await host.start();
    await expect(host.bareClient(coder.token)).rejects.toThrow(/Authorization/);
  });
});

test('a malformed record is skipped by everyone, and a newer one stops them with a request to update', async () => {
  const host = await roomHost(sandbox);
  const lead = await host.member('lead');
  const stream = jetstream(await host.bareClient((await host.issue('odd')).token));
  const publish = (data) => stream.publish('room.shop.log.odd', data);
  const twice = record({ to: 'lead@shop', body: 'Sound' });
  const enrol = record({ name: 'boss@shop', role: 'x', named: true }, { type: 'register' });
  for (const data of [
    '',
    Buffer.from([255, 0]),
    'null',
    record({ to: 'human', body: 'x' }),
    record({ before: 9e15 }, { type: 'prune' }),
    enrol,
    twice,
    twice,
  ])
    await publish(data);
  const late = await host.member('late');
  for (const member of [lead, late]) {
    expect(await member.json(['msg', 'search'])).toMatchObject([{ id: 'shop:m1', body: 'Sound' }]);
    expect((await member.team('agents')).map(({ name }) => name)).toEqual(['late', 'lead', 'odd']);
  }

  await publish('{"v":1000}');
  await publish(record({ to: 'lead@shop', body: 'After' }));
  const { stdout, stderr } = await lead.oracle(['team', 'inbox', '--json']);
  expect(JSON.parse(stdout)).toHaveLength(1);
  expect(stderr).toMatch(/newer version.*Update Agent Oracle/);
  await expectFailure(lead.oracle(['team', 'send', '-t', 'late', '-b', 'x', '--json']), 'newer_record');
  await lead.ok(['msg', 'send', '-f', 'a', '-t', 'b', '-b', 'The local bus goes on']);
});
