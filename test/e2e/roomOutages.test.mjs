import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connectToHub } from '../support/hubSocket.mjs';
import { roomHost, twoMembers } from '../support/roomHost.mjs';
import { eventually, expectFailure, expectRefusal, sandbox, STRUCTURED } from '../support/sandbox.mjs';

/** The bodies of all the room's messages, in the order of its log. */
async function bodiesAt(member) {
  const { position } = await member.team('status');
  const watch = member.oracle(['team', 'watch', '--json']);
  await eventually(() => expect(watch.output()).toMatch(new RegExp(`"id":${position},.*\n`)));
  watch.child.kill();
  return (watch.output().match(/^\{.*\}$/gm) ?? []).flatMap((line) => JSON.parse(line).payload.message?.body ?? []);
}

test('while the server is down, reads say so, mail is queued durably, steps are refused and the local bus goes on', async () => {
  const { host, lead, coder } = await twoMembers(sandbox);
  await lead.team('task', 'create', '--title', 'Pay', '--assignee', 'coder', '--checklist', 'One');
  const agent = await coder.agent();
  await agent.text('oracle_msg_register', { name: 'coder' });
  await host.kill();

  const outOfDate = /Room shop cannot be reached.*this machine's copy/;
  for (const [tool, input] of Object.entries({
    oracle_msg_inbox: {},
    oracle_task_list: {},
    oracle_task_get: { id: 'shop:t1' },
    oracle_msg_thread: { id: 'shop:m1' },
    oracle_msg_search: {},
    oracle_msg_agents: {},
  }))
    expect(await agent.text(tool, input), tool).toMatch(new RegExp(`lead@shop[^]*${outOfDate.source}`));
  for (const words of [
    ['team', 'inbox'],
    ['team', 'task', 'list'],
    ['msg', 'inbox', '-a', 'coder'],
    ['task', 'board'],
  ])
    expect(await coder.oracle([...words, '--json']), words.join(' ')).toEqual({
      code: 0,
      stdout: expect.stringContaining('Pay'),
      stderr: expect.stringMatching(outOfDate),
    });
  await expectRefusal(agent.call('oracle_task_get', { id: 'shop:t9' }), outOfDate);
  await expectRefusal(agent.call('oracle_task_update', { id: 'shop:t1', status: 'blocked' }), /The step was not taken/);
  await expectFailure(
    coder.oracle(['team', 'task', 'check', 't1', '0', '--json']),
    'room_unreachable',
    /The step was not taken/,
  );
  expect(await agent.text('oracle_msg_send', { to: 'lead@shop', body: 'First' })).toMatch(
    /^Queued for lead@shop, and not sent yet/,
  );
  expect(await coder.team('send', '-t', 'lead', '-b', 'Second')).toMatchObject({ queued: true });
  await expectFailure(
    coder.oracle(['team', 'send', '-t', 'lead', '-b', 'x', '--reply-to', 'm7', '--json']),
    'not_found',
  );
  await agent.text('oracle_msg_ack', { ids: ['shop:m1'] });
  expect(await agent.text('oracle_msg_inbox')).toMatch(/^No mail/);
  expect(await agent.text('oracle_msg_send', { to: 'human', body: 'Local' })).toMatch(/^Sent m1/);

  coder.signalHub('SIGKILL');
  expect(await coder.team('status')).toMatchObject({ state: 'unreachable', queued: 3 });
  await host.start();
  await eventually(async () => expect((await lead.team('inbox')).map(({ body }) => body)).toEqual(['First', 'Second']));
  await eventually(async () => expect((await lead.json(['msg', 'status', 'shop:m1'])).readBy).toEqual(['coder@shop']));
  expect(await lead.team('task', 'get', 't1')).toMatchObject({ status: 'pending', checklist: [{ done: false }] });
});

test('a server that is frozen gets a message once, though it was also queued', async () => {
  const host = await roomHost(sandbox);
  const lead = await host.member('lead');
  host.signal('SIGSTOP');
  expect((await lead.oracle(['msg', 'inbox', '-a', 'lead'])).stderr).toMatch(/slow to answer/);
  expect(await lead.team('send', '-t', '*', '-b', 'Once')).toMatchObject({ queued: true });
  host.signal('SIGCONT');
  await eventually(async () =>
    expect(await lead.team('status')).toMatchObject({ state: 'online', queued: 0, messages: 1 }),
  );
});

test('a server that is frozen holds up no other room, and a call to it is told of a disconnection', async () => {
  const [frozen, other] = [await roomHost(sandbox), await roomHost(sandbox, { room: 'other' })];
  const box = sandbox();
  for (const name of ['a', 'b', 'c']) await frozen.member(name, { into: box });
  await other.member('d', { into: box });
  frozen.signal('SIGSTOP');
  const { call } = await connectToHub(box);
  const step = call('createTask', { title: 'Pay', createdBy: 'a@shop' }).catch((error) => error);
  await call('leaveRoom', { member: 'a@shop' });
  expect((await step).message).toMatch(/Room shop was disconnected during this call/);
  await box.ok(['hub', 'stop']);
  expect(await box.team('send', '--project', 'other', '-t', '*', '-b', 'Hello')).toMatchObject({ id: 'other:m1' });
});

test('no read is lost while tokens are issued', async () => {
  const { host, lead } = await twoMembers(sandbox);
  const agent = await lead.agent();
  await agent.text('oracle_task_create', { title: 'Pay', assignee: '@shop' });
  let isIssuing = true;
  const issuing = (async () => {
    for (let index = 0; index < 8; index++) await host.issue(`extra${index}`);
  })().finally(() => (isIssuing = false));
  while (isIssuing) expect(await agent.text('oracle_task_get', { id: 'shop:t1' })).not.toMatch(/out of date/);
  await issuing;
});

test('queued mail is not sent to another room of the same name, and the person gets it back', async () => {
  const { host, lead, coder } = await twoMembers(sandbox);
  await lead.team('send', '-t', 'coder', '-b', 'Old');
  await coder.team('status');
  await host.kill();
  await coder.team('send', '-t', 'lead', '-b', 'Private');
  await coder.team('ack', 'm1');
  await coder.team('disconnect');

  const other = await roomHost(sandbox);
  const stranger = await other.member('lead');
  await stranger.team('send', '-t', 'coder', '-b', 'New');
  await other.member('coder', { into: coder });
  await eventually(async () => expect(await coder.team('status')).toMatchObject({ queued: 0, unread: 1, messages: 1 }));
  expect(await coder.json(['msg', 'inbox', '-a', 'human'])).toMatchObject([
    { subject: 'A queued message was not sent', body: expect.stringContaining('Private') },
  ]);
});

test('mail that was queued when its token was revoked is reported, and goes with the next token', async () => {
  const { host, lead, coder } = await twoMembers(sandbox);
  await lead.team('send', '-t', 'coder', '-b', 'Hello');
  await coder.team('status');
  await host.stop();
  await coder.team('send', '-t', 'lead', '-b', 'Waiting');
  await host.box.ok(['team', 'token-revoke', coder.tokenId]);
  await host.start();
  expect(await coder.team('status')).toMatchObject({ state: 'denied' });
  expect((await coder.json(['hub', 'status'])).warnings).toEqual([expect.stringMatching(/revoked.*1 message queued/)]);
  expect(await coder.json(['msg', 'inbox', '-a', 'human'])).toMatchObject([
    { subject: 'Mail for room shop cannot be sent' },
  ]);
  await coder.team('ack', 'm1');
  expect(await coder.team('inbox')).toEqual([]);

  await host.member('coder', { into: coder });
  await eventually(async () => expect(await lead.team('inbox')).toMatchObject([{ body: 'Waiting' }]));
});

test("killing the server, and then a member's hub, during 1,000 sends loses and doubles nothing", async () => {
  const { host, lead, coder } = await twoMembers(sandbox);
  const agent = await lead.agent({ env: STRUCTURED });
  const restartServer = () => host.kill().then(host.start);
  const killHub = (member) => async () => member.signalHub('SIGKILL');
  const faults = {
    150: restartServer,
    350: restartServer,
    550: killHub(lead),
    700: killHub(coder),
    850: killHub(lead),
  };
  const bodies = Array.from({ length: 1000 }, (_, index) => `Message ${index}`);
  let [fault, queued] = [undefined, 0];
  for (const [index, body] of bodies.entries()) {
    if (faults[index]) await fault;
    const sending = agent.data('oracle_msg_send', { to: 'coder@shop', body });
    // While that send is under way.
    if (faults[index]) fault = new Promise((resolve) => setTimeout(resolve, 1)).then(faults[index]);
    if ((await sending).queued) queued++;
  }
  expect(queued).toBeGreaterThan(0);
  await eventually(async () => expect((await lead.team('status')).queued).toBe(0));
  await lead.team('send', '-t', 'coder', '-b', 'Last');
  for (const member of [lead, coder]) expect(await bodiesAt(member)).toEqual([...bodies, 'Last']);
});

test('a new member catches up on 20,000 records, and after being away on what is new', async () => {
  const host = await roomHost(sandbox);
  await host.fill('lead', 'coder', 20_000, 'A message');
  const coder = await host.member('coder');
  expect(await coder.team('status')).toMatchObject({ position: 20_002, messages: 20_000, unread: 20_000 });
  await coder.ok(['hub', 'stop']);
  await host.fill('other', 'coder', 300, 'A later one');
  expect(await coder.team('status')).toMatchObject({ state: 'online', position: 20_303, messages: 20_300 });
  expect(await coder.json(['msg', 'status', 'shop:m20001'])).toMatchObject({ body: '0 A later one' });
});

test('a damaged copy is fetched again, and a log that went back in time is reported', async () => {
  const host = await roomHost(sandbox);
  const lead = await host.member('lead');
  await lead.team('send', '-t', '*', '-b', 'Early');
  await host.stop();
  const [stored, backup] = [join(host.box.state, 'host', 'jetstream'), join(host.box.root, 'backup')];
  cpSync(stored, backup, { recursive: true });
  await host.start();
  await lead.team('send', '-t', '*', '-b', 'Late');

  await lead.ok(['hub', 'stop']);
  const copy = join(lead.state, 'rooms', 'lead@shop', 'copy');
  const journal = join(copy, readdirSync(copy)[0]);
  writeFileSync(journal, readFileSync(journal, 'utf8').replace('Early', 'Wrong'));
  expect(await bodiesAt(lead)).toEqual(['Early', 'Late']);

  await host.stop();
  rmSync(stored, { recursive: true });
  cpSync(backup, stored, { recursive: true });
  await host.start();
  await lead.team('send', '-t', '*', '-b', 'Afterwards');
  expect(await bodiesAt(lead)).toEqual(['Early', 'Afterwards']);
  expect(await lead.json(['msg', 'inbox', '-a', 'human'])).toMatchObject([{ subject: 'Room shop was reset' }]);
});

test('replies to a message that is still queued are in its thread, then and after a new hub has sent them', async () => {
  const { host, lead, coder } = await twoMembers(sandbox);
  const { call } = await connectToHub(coder);
  await host.kill();
  const { ticket } = await call('send', { to: 'lead@shop', body: 'One' });
  await call('send', { to: 'lead@shop', body: 'Two', replyTo: ticket });
  await expect(call('send', { to: 'lead@shop', body: 'x', replyTo: 'person.none' })).rejects.toThrow(/replyTo/);
  expect((await call('conversation', { id: ticket })).entries).toMatchObject([{ body: 'One' }, { body: 'Two' }]);

  coder.signalHub('SIGKILL');
  await host.start();
  await eventually(async () => expect((await coder.team('status')).queued).toBe(0));
  // The room may come back between two parts.
  await (await connectToHub(coder)).call('send', { to: 'lead@shop', body: 'Three', replyTo: ticket });
  const { messages } = await (await connectToHub(lead)).call('thread', { id: 'shop:m1' });
  expect(messages.map(({ body }) => body)).toEqual(['One', 'Two', 'Three']);
});
