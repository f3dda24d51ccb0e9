// Writes test/fixtures/room-log-N: a room's log in record version N, and what the build that wrote it made of it.
// Usage: node scripts/roomLogFixture.mjs [--pruned], with this build. It needs nats-server.
import * as fs from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import '../esbuild.mjs';
import { connectToHub } from '../test/support/hubSocket.mjs';
import { roomHost } from '../test/support/roomHost.mjs';
import { DIST, ROOT, Sandbox } from './sandbox.mjs';

const box = new Sandbox();
try {
  const host = await roomHost(() => box);
  for (const name of ['lead', 'coder', 'other']) await host.member(name, { into: box });
  const { call } = await connectToHub(box);
  const [lead, coder, other] = ['lead@shop', 'coder@shop', 'other@shop'];
  // A room's log keeps the records that its members refuse, and they must go on refusing them.
  const refused = (name, input) =>
    call(name, input).then(
      () => Promise.reject(new Error(`${name} was not refused.`)),
      () => undefined,
    );

  const id = 'shop:t1';
  const checklist = ['One', { text: 'Test', command: 'npm test' }];
  await call('createTask', { title: 'Pay', description: 'By card', createdBy: lead, assignee: coder, checklist });
  await call('createTask', { title: 'Ship', createdBy: lead, dependsOn: [id] });
  await call('createTask', { title: 'Part', createdBy: coder, assignee: coder, parentId: id });
  await refused('updateTask', { id: 'shop:t2', agent: other, status: 'in_progress' });
  await refused('updateTask', { id, agent: lead, dependsOn: ['shop:t2'] });
  await refused('updateTask', { id, agent: coder, dependsOn: [] });
  await refused('updateTask', { id, agent: other, status: 'blocked', note: 'Not mine' });
  await refused('updateTask', { id, agent: coder, status: 'done' });
  await refused('updateTask', { id, agent: coder, assignee: other });
  await refused('updateTask', { id, agent: lead, assignee: other, status: 'blocked' });
  await refused('tickTask', { id, agent: other, index: 0 });
  await refused('submitTask', { id, agent: coder, summary: 'Unticked' });
  await call('updateTask', { id, agent: coder, status: 'in_progress', note: 'Starting' });
  await call('tickTask', { id, agent: coder, index: 0 });
  for (const exitCode of [1, 0])
    await call('tickTask', { id, agent: coder, index: 1, verification: { exitCode, output: `exit ${exitCode}` } });
  await refused('submitTask', { id, agent: coder, summary: 'A subtask is open' });

  // The creator of the subtask approves its own work.
  await call('submitTask', { id: 'shop:t3', agent: coder, summary: 'Mine' });
  await call('closeTask', { id: 'shop:t3', agent: coder, approved: true });

  await refused('closeTask', { id, agent: lead, approved: true });
  for (const approved of [false, true]) {
    await call('submitTask', { id, agent: coder, summary: 'Done', changedFiles: [box.path('pay.ts')] });
    await refused('closeTask', { id, agent: coder, approved: true });
    await call('closeTask', { id, agent: lead, approved, note: approved ? 'Good' : 'Again' });
  }
  await refused('updateTask', { id, agent: coder, status: 'pending' });
  await refused('updateTask', { id, agent: lead, status: 'in_progress' });
  await call('updateTask', { id: 'shop:t2', agent: other, status: 'in_progress' });
  await call('updateTask', { id: 'shop:t2', agent: other, status: 'cancelled' });
  await call('updateTask', { id: 'shop:t2', agent: lead, status: 'pending' });
  await call('updateTask', { id: 'shop:t2', agent: lead, assignee: '@shop' });
  await call('propose', { taskId: 'shop:t2', proposedAction: 'By sea', proposerAgentId: coder });
  for (const agentId of [lead, other, coder])
    await call('vote', { proposalId: 'shop:p1', agentId, decision: 'approve' });
  const asked = await call('send', { from: lead, to: coder, subject: 'Größe', body: '\uFEFF用户\0\r\nend' });
  await call('send', { from: coder, to: lead, body: 'Yes', replyTo: asked.id, ack: true });
  await refused('send', { from: coder, to: lead, body: 'To nothing', replyTo: 'shop:m999' });
  const toAll = await call('send', { from: other, to: '*@shop', body: 'To all' });
  await call('ack', { agent: lead, ids: [toAll.id] });

  const edited = { id: 'shop:t4', agent: lead };
  await call('createTask', { title: 'Tax', createdBy: lead, assignee: coder, checklist: ['Rate', 'Rounding'] });
  await call('tickTask', { ...edited, agent: coder, index: 0 });
  await refused('updateTask', { ...edited, agent: coder, title: 'Not the creator' });
  await call('updateTask', { ...edited, title: 'Sales tax', description: 'By state', checklist: ['Rate', 'Refunds'] });
  await call('tickTask', { ...edited, agent: coder, index: 1 });
  await call('submitTask', { ...edited, agent: coder, summary: 'Taxed' });
  await call('closeTask', { ...edited, approved: false, comments: [{ path: 'tax.ts', line: 1, text: 'Which rate?' }] });

  // This deletes nothing, and leaves a checkpoint in place of all the records.
  if (process.argv.includes('--pruned'))
    await box.ok(['daemon', 'prune', '--project', 'shop', '--before', '2000-01-01']);
  // Its creator is told of this, by a notice that the record holds.
  await call('updateTask', { ...edited, agent: coder, status: 'blocked', note: 'No rate is known' });

  const { transport } = createRequire(import.meta.url)(join(DIST, 'nats.js'));
  const link = await transport.openRoom({ url: host.url, token: box.token }, 'shop', 'other');
  const { position } = await call('roomStatus', { member: other });
  const log = await link.read('log', 0, position);
  link.close();
  const { events } = await call('roomEvents', { member: other, after: 0 });
  const { tasks } = await call('listTasks', { member: other });
  const expected = {
    accepted: events.map((event) => `${event.id} ${event.type} ${event.agent}`),
    tasks: tasks.map((task) => ({
      ...task,
      hasChecks: undefined,
      isSelfApproved: undefined,
      waitingFor: undefined,
      subtasks: undefined,
      roomFolder: undefined,
    })),
    messages: (await call('searchMessages', { limit: 50 })).messages.reverse(),
  };

  const version = Math.max(...log.map(({ data }) => JSON.parse(data).v));
  const fixture = join(ROOT, 'test', 'fixtures', `room-log-${version}`);
  if (fs.existsSync(fixture)) throw new Error(`${fixture} exists, and must never change.`);
  fs.mkdirSync(fixture);
  fs.writeFileSync(join(fixture, 'log.jsonl'), log.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
  fs.writeFileSync(join(fixture, 'expected.json'), `${JSON.stringify(expected, null, 2)}\n`);
} finally {
  await box.close();
}
