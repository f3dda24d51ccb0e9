import { expect, test } from 'vitest';
import { connectToHub } from '../support/hubSocket.mjs';
import { roomHost, twoMembers } from '../support/roomHost.mjs';
import { eventually, expectFailure, expectRefusal, sandbox } from '../support/sandbox.mjs';

async function registered(box, name) {
  const agent = await box.agent();
  await agent.text('oracle_msg_register', { name });
  return agent;
}

test("the room's mail goes to the agent with the member's name, or else the one that last wrote there", async () => {
  const { lead, coder } = await twoMembers(sandbox);
  const [first, second] = [await registered(coder, 'first'), await registered(coder, 'second')];
  const holder = async () => (await coder.team('status')).heldBy;
  expect(await holder()).toBe('first');
  await second.text('oracle_msg_send', { to: 'lead@shop', body: 'Hello' });
  await lead.team('send', '-t', 'coder', '-b', 'Answer');
  expect(await first.text('oracle_msg_inbox')).toBe('No mail for first.');
  expect(await second.text('oracle_msg_inbox')).toContain('> Answer');
  expect(await first.text('oracle_msg_register', { name: 'coder' })).toContain('> Answer');
  await expectRefusal(
    second.call('oracle_msg_send', { to: 'lead@shop', body: 'x' }),
    /In room shop this machine is coder, and "coder" belongs to another live session/,
  );
  await first.close();
  await eventually(async () => expect(await holder()).toBeUndefined());
  expect(await second.text('oracle_msg_send', { to: 'lead@shop', body: 'x' })).toMatch(/Replies go to coder,/);
  // Nor does a look into its inbox take mail from the agent that is away.
  const { id } = await lead.team('send', '-t', 'coder', '-b', 'For later');
  expect(await second.text('oracle_msg_inbox', { agent: 'coder' })).toContain('> For later');
  await second.text('oracle_msg_agents');
  expect((await coder.json(['msg', 'status', id])).receipts).toEqual([]);
});

test('the last writer stays the member when it takes a name, when another is refused, and when the hub restarts', async () => {
  const { coder } = await twoMembers(sandbox);
  const [oldest, writer] = [await registered(coder, 'oldest'), await coder.agent()];
  await writer.text('oracle_msg_send', { to: 'lead@shop', body: 'Hello' });
  await writer.text('oracle_msg_register', { name: 'writer' });
  await expectRefusal(oldest.call('oracle_msg_send', { to: 'lead@shop', body: 'x', replyTo: 'shop:m9' }), /no message/);
  expect((await coder.team('status')).heldBy).toBe('writer');
  coder.signalHub('SIGKILL');
  for (const agent of [oldest, writer]) await agent.text('oracle_msg_agents');
  expect((await coder.team('status')).heldBy).toBe('writer');
});

test('with two tokens on a machine, a session is one member, and answers as the one that it read for', async () => {
  const { host, lead, coder } = await twoMembers(sandbox);
  await host.member('tester', { into: coder });
  for (const to of ['coder', 'tester', '*']) await lead.team('send', '-t', to, '-b', `For ${to}`);
  const bodies = async (agent) => (await agent.text('oracle_msg_inbox')).match(/(?<=^> ).*/gm);
  const first = await registered(coder, 'first');
  expect(await bodies(first)).toEqual(['For tester', 'For *']);
  expect(await first.text('oracle_msg_ack', { ids: ['shop:m2', 'shop:m3'] })).toBe('Acknowledged shop:m2, shop:m3.');
  const second = await registered(coder, 'second');
  expect(await bodies(first)).toBeNull();
  expect(await bodies(second)).toEqual(['For coder', 'For *']);
  expect(await second.text('oracle_msg_send', { to: 'lead@shop', body: 'x' })).toMatch(/as coder@shop\.$/);
});

test('a wait and a watch that began before the project was connected return on mail from the room', async () => {
  const host = await roomHost(sandbox);
  const [lead, coder] = [await host.member('lead'), sandbox()];
  const agent = await registered(coder, 'coder');
  const waiting = agent.text('oracle_msg_inbox', { wait: true, timeoutSeconds: 60 });
  const watch = coder.oracle(['msg', 'watch', '-a', 'coder']);
  await eventually(() => expect(watch.output()).toContain('Watching'));
  await host.member('coder', { into: coder });
  await lead.team('send', '-t', 'coder', '-b', 'Welcome');
  expect(await waiting).toContain('> Welcome');
  await eventually(() => expect(watch.output()).toContain('> Welcome'));

  const again = ['connect', host.url, '--project', 'shop', '--agent', 'coder', '--token', coder.token];
  expect((await coder.oracle(again)).stderr).toBe('');
  await lead.team('send', '-t', 'coder', '-b', 'Welcome back');
  await eventually(() => expect(watch.output().match(/^> .*/gm)).toEqual(['> Welcome', '> Welcome back']));
  expect((await coder.oracle(again, { cwd: coder.home })).stderr).toMatch(/is no longer connected as coder@shop/);
});

test("mail to the person's own seat is theirs alone, and no agent or script acts as it", async () => {
  const host = await roomHost(sandbox);
  const [lead, box] = [await host.member('lead'), sandbox()];
  // Not even an agent that has chosen the same name.
  const agent = await registered(box, 'ann');
  const { call } = await connectToHub(box);
  const join = async (name) =>
    call('joinRoom', {
      url: host.url,
      project: 'shop',
      agent: name,
      token: (await host.issue(name)).token,
      isPersons: true,
    });
  expect((await join('ann')).heldBy).toBeUndefined();
  await expect(join('bob')).rejects.toThrow('You are in room shop already, as ann.');
  await expectRefusal(agent.call('oracle_msg_send', { to: 'lead@shop', body: 'x' }), /Only the user is in room/);
  await expectFailure(box.oracle(['team', 'send', '-t', 'lead', '-b', 'x', '--json']), 'name_reserved', /is the user/);
  await host.member('coder', { into: box });

  for (const to of ['ann', 'coder', '*']) await lead.team('send', '-t', to, '-b', `For ${to}`);
  const waiting = async () => {
    const { unread, undelivered } = await call('seatSummary');
    return [unread, ...undelivered.map(({ body }) => body)];
  };
  await eventually(async () => expect(await waiting()).toEqual([2, 'For ann', 'For *']));
  expect((await agent.text('oracle_msg_inbox')).match(/(?<=^> ).*/gm)).toEqual(['For coder', 'For *']);
  const { messages } = await call('wakingMail', { agent: 'ann' });
  expect(messages.map(({ body }) => body)).not.toContain('For ann');
  const [{ threads }] = await call('roomThreads', { projects: ['/elsewhere'], limit: 10 });
  expect(threads.map(({ title, unread }) => `${title}: ${unread}`)).toEqual(['For *: 1', 'For coder: 0', 'For ann: 1']);
  expect((await call('conversation', { id: 'shop:m3' })).toAcknowledge).toEqual(['shop:m3']);
  await call('confirmDelivery', { agent: 'human', ids: ['shop:m1', 'shop:m3'] });
  expect(await waiting()).toEqual([2]);
  expect((await call('ackAll')).acked).toEqual(['shop:m1', 'shop:m3']);
  expect(await agent.text('oracle_msg_inbox')).toContain('> For *');

  const question = await call('send', { to: 'lead@shop', body: 'From the person' });
  await agent.text('oracle_msg_send', { to: 'lead@shop', body: 'From the agent' });
  await box.team('send', '-t', 'lead', '-b', 'From a script');
  expect((await lead.team('inbox')).map(({ from }) => from)).toEqual(['ann', 'coder', 'coder']);

  await agent.text('oracle_task_create', { title: 'Tax', assignee: 'lead@shop' });
  await lead.team('task', 'submit', 't1', '--summary', 'Done');
  await eventually(async () => expect((await call('getTask', { id: 'shop:t1' })).task.status).toBe('review'));
  await call('closeTask', { id: 'shop:t1', approved: true });
  expect((await lead.team('task', 'get', 't1')).status).toBe('done');

  // The seat stays the person's through a new token and a new hub, and an answer counts once.
  await host.member('ann', { into: box });
  box.signalHub('SIGKILL');
  await lead.team('send', '-t', 'ann', '-b', 'Answer', '--reply-to', question.id);
  expect(await agent.text('oracle_msg_inbox')).not.toContain('Answer');
  await (await connectToHub(box)).call('copyAnswersToPerson');
  await eventually(async () =>
    expect(await box.json(['msg', 'inbox', '-a', 'human'])).toMatchObject([{ to: 'ann@shop', body: 'Answer' }]),
  );
});
