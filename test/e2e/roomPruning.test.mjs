import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { jetstreamManager } from '@nats-io/jetstream';
import { expect, test } from 'vitest';
import { twoMembers } from '../support/roomHost.mjs';
import { eventually, expectFailure, sandbox } from '../support/sandbox.mjs';

const PRUNE = ['daemon', 'prune', '--project', 'shop', '--before', '0s'];

const viewOf = async (member) => ({
  position: (await member.team('status')).position,
  messages: await member.json(['msg', 'search']),
  tasks: (await member.team('task', 'list')).map((task) => ({ ...task, roomFolder: undefined })),
});

test('members agree after a prune: one that was there, one that was away with an outbox, and a new one', async () => {
  const { host, lead, coder } = await twoMembers(sandbox);
  await lead.team('send', '-t', 'coder', '-b', 'Read');
  await coder.team('ack', 'm1');
  await lead.team('send', '-t', 'coder', '-b', 'Unread');
  await coder.team('status');
  await host.stop();
  await coder.team('send', '-t', 'lead', '-b', 'Queued');
  await coder.ok(['hub', 'stop']);
  await host.start();
  await lead.team('task', 'create', '--title', 'Dropped');
  await lead.team('task', 'update', 't1', '--status', 'cancelled');
  await lead.team('task', 'create', '--title', 'Open');

  const counts = { messages: 1, tasks: 1, keptUnread: 1 };
  expect(await host.box.json([...PRUNE, '--dry-run'])).toMatchObject({ ...counts, size: { records: 8 } });
  expect(await host.box.json(PRUNE)).toMatchObject({ ...counts, size: { records: 2 } });
  // A server that is killed now has not saved all that it knows of the log.
  await host.kill();
  await host.start();

  await eventually(async () => expect((await coder.team('status')).queued).toBe(0));
  const late = await host.member('late');
  await late.team('task', 'update', 't2', '--status', 'in_progress');
  const view = await viewOf(lead);
  expect(view.messages.map(({ id, body }) => `${id} ${body}`).sort()).toEqual(['shop:m2 Unread', 'shop:m3 Queued']);
  expect(view.tasks).toMatchObject([{ id: 'shop:t2', assignee: 'late' }]);
  expect(await viewOf(coder)).toEqual(view);
  expect(await viewOf(late)).toEqual(view);
  expect(readdirSync(join(coder.state, 'rooms', 'coder@shop')).sort()).toEqual(['copy', 'remote.json']);
  expect(await host.box.ok(['daemon', 'events'])).toContain('Queued');
  await expectFailure(host.box.oracle(PRUNE.with(3, 'other')), /no room "other"/);

  // As a prune leaves the log if it is killed while it drops entries.
  await (await jetstreamManager(await host.asAdministrator())).streams.update('log_shop', { max_msg_size: 1 });
  expect(await lead.team('send', '-t', 'late', '-b', 'Held up')).toMatchObject({ queued: true });
  await host.box.ok(['daemon', 'status']);
  await eventually(async () => expect(await late.team('inbox')).toMatchObject([{ body: 'Held up' }]));
});
