import { expect, test } from 'vitest';
import { caveatsOf } from '../../src/core/bus/tasks/render';
import { StallWatch } from '../../src/core/bus/tasks/stalls';
import { selectTasks } from '../../src/core/bus/tasks/taskStore';
import { renderArrival } from '../../src/core/bus/render';
import { coreBus } from '../support/coreBus.mjs';
import { refusal } from '../support/sandbox.mjs';

const id = 't1';
const PASS = { exitCode: 0, output: '' };

async function team() {
  const world = coreBus();
  const [lead, other] = [await world.named('lead'), await world.named('other')];
  const coder = await world.named('coder', { sessions: ['session'] });
  /** The subjects and bodies of an agent's new mail. */
  async function news(agent) {
    const { messages } = await agent.call('inbox');
    if (messages.length > 0) await agent.call('ack', { ids: messages.map((message) => message.id) });
    return messages.map(({ subject, body }) => `${subject}\n${body}`);
  }
  return { world, lead, coder, other, news };
}

test('the creator is told once that a task is blocked, and its answer reaches the worker', async () => {
  const { lead, coder, news } = await team();
  await lead.call('createTask', { title: 'Pay', assignee: 'coder' });
  await news(coder);
  for (const note of ['Which bank?', 'Still waiting.']) await coder.call('updateTask', { id, status: 'blocked', note });
  expect(await news(lead)).toEqual([expect.stringMatching(/t1 is blocked[^]*Which bank\?/)]);

  await lead.call('updateTask', { id, note: 'Ours.' });
  expect(await news(coder)).toEqual([expect.stringMatching(/t1 has an answer[^]*Ours\./)]);
});

test('the creator is told once that its agent has long been waiting, and once that it has gone', async () => {
  const { world, lead, coder, news } = await team();
  const stalls = new StallWatch(world.bus, world.registry);
  const after = (minutes) => {
    world.clock.now += minutes * 60_000;
    stalls.check();
    return news(lead);
  };
  await lead.call('createTask', { title: 'Pay', assignee: 'coder' });
  await lead.call('createTask', { title: 'For a script', assignee: 'script' });
  await coder.call('updateTask', { id, status: 'in_progress' });
  coder.caller.activity = 'waiting';
  world.registry.changed.fire();

  expect(await after(1)).toEqual([]);
  expect(await after(5)).toEqual([expect.stringContaining('t1 is waiting for the user')]);
  expect(await after(5)).toEqual([]);
  coder.leave();
  expect(await after(1)).toEqual([expect.stringContaining('t1 has lost its agent')]);
  expect((await lead.call('searchMessages', { limit: 1 })).messages).toMatchObject([
    { actions: expect.arrayContaining([{ kind: 'startTask', target: id }]) },
  ]);
  expect(await after(1)).toEqual([]);
});

test('an idle agent that waits for mail hears once of ready work, and a busy one does not', async () => {
  const { lead, coder, other, news } = await team();
  await lead.call('createTask', { title: 'Pay', assignee: 'coder' });
  await news(coder);
  const waitFor = async (agent) => (await agent.call('inbox', { wait: true, timeoutSeconds: 1 })).messages;
  const waiting = other.call('inbox', { wait: true, timeoutSeconds: 30 });
  await lead.call('createTask', { title: 'After', dependsOn: [id] });
  await lead.call('createTask', { title: 'Free' });

  expect((await waiting).messages).toMatchObject([{ subject: expect.stringContaining('t3 is ready for anyone') }]);
  await news(other);
  expect((await Promise.all([other, coder].map(waitFor))).flat()).toEqual([]);
});

test('cancelling a task names its dependants and tells their owners, also after a replay', async () => {
  const { world, lead, coder, other, news } = await team();
  await lead.call('createTask', { title: 'Pay' });
  await other.call('createTask', { title: 'Refund', assignee: 'coder', dependsOn: [id] });
  await news(coder);

  expect((await lead.call('updateTask', { id, status: 'cancelled' })).warning).toMatch(/wait for t1.*: t2/);
  for (const owner of [coder, other])
    expect(await news(owner)).toEqual([expect.stringContaining('t2 waits for t1, which was cancelled')]);
  expect(selectTasks(world.reopen().sql, 'true')).toEqual(selectTasks(world.bus.sql, 'true'));
});

test('the creator edits a checklist, and its assignee may only add to it', async () => {
  const { lead, coder } = await team();
  const check = { text: 'Tests', command: 'npm test' };
  await lead.call('createTask', { title: 'Pay', assignee: 'coder', checklist: ['Tidy', check] });
  await coder.call('tickTask', { id, index: 0 });
  for (const checklist of [['Tidy'], ['Tidy', 'Tests'], ['Tidy', { ...check, command: 'npm run lint' }]])
    await expect(coder.call('updateTask', { id, checklist })).rejects.toThrow(refusal('not_permitted'));
  await coder.call('updateTask', { id, checklist: ['Tidy', check, 'Docs'] });

  const { task } = await lead.call('updateTask', { id, checklist: ['Docs', 'Tidy'] });
  expect(task.checklist).toMatchObject([
    { text: 'Docs', done: false },
    { text: 'Tidy', done: true },
  ]);
  const late = { id, index: 0, command: 'npm test', verification: PASS };
  await expect(coder.call('tickTask', late)).rejects.toThrow(refusal('wrong_state'));
});

test('a finished task says if it is not verified or self-approved, and is found by its words', async () => {
  const { lead } = await team();
  await lead.call('createTask', { title: 'Größe prüfen', assignee: 'lead' });
  await lead.call('createTask', { title: 'Other' });
  await lead.call('submitTask', { id, summary: 'Rounded 100% up.' });
  const { task } = await lead.call('closeTask', { id, approved: true });
  expect(caveatsOf(task)).toEqual(['not verified', 'self-approved']);

  const idsFor = async (search) => (await lead.call('listTasks', { search })).tasks.map((found) => found.id);
  expect(await idsFor('ROUNDED prufen')).toEqual([id]);
  expect(await idsFor('%')).toEqual([id]);
  expect(await idsFor('status')).toEqual([]);
});

test('an approval is refused if the task has been submitted again since it was looked at', async () => {
  const { lead, coder } = await team();
  await lead.call('createTask', { title: 'Pay', assignee: 'coder' });
  const submit = () =>
    coder.call('submitTask', { id, summary: 'Done.', submission: { folder: '/shop', project: '/shop' } });
  await submit();
  await lead.call('closeTask', { id, approved: false });
  await submit();

  await expect(lead.call('closeTask', { id, approved: true, submission: 1 })).rejects.toThrow(refusal('resubmitted'));
  await expect(lead.call('closeTask', { id, approved: true })).rejects.toThrow(refusal('resubmitted'));
  expect((await lead.call('closeTask', { id, approved: true, submission: 2 })).task.status).toBe('done');
});

/** A lead, and a coder who has a task and has read of it. `pushed` gives the subjects of what waits for its hooks. */
async function coderWithTask(introduction) {
  const bus = coreBus();
  const lead = await bus.named('lead');
  const coder = await bus.named('coder', introduction);
  await lead.call('createTask', { title: 'Cart', assignee: 'coder' });
  await coder.call('ackAll');
  const pushed = (agent, kind) =>
    agent.events.findLast(({ type }) => type === 'mail')[kind].map(({ subject }) => subject);
  return { bus, lead, coder, pushed };
}

test('a notice that a later step has overtaken is not pushed, and stays in the inbox', async () => {
  const { lead, coder, pushed } = await coderWithTask();
  await coder.call('submitTask', { id: 't1', summary: 'Done.' });
  expect(pushed(lead, 'waking')).toEqual(['Task t1 is ready for review: Cart']);
  await lead.call('closeTask', { id: 't1', approved: false });
  expect([pushed(lead, 'waking'), pushed(lead, 'messages')]).toEqual([[], []]);
  expect((await lead.call('inbox')).messages).toHaveLength(1);
});

test('an agent whose task was taken away before it heard of it is not woken for it', async () => {
  const { lead, coder, pushed } = await coderWithTask();
  await lead.call('createTask', { title: 'Tax', assignee: 'coder' });
  await lead.call('updateTask', { id: 't2', assignee: 'other' });
  expect([pushed(coder, 'waking'), pushed(coder, 'messages')]).toEqual([[], ['Task t2 is no longer yours: Tax']]);
});

test('that a task was started starts no turn, but ends a waiting inbox', async () => {
  const { lead, coder, pushed } = await coderWithTask();
  const waiting = coder.call('inbox', { wait: true });
  const branch = { name: 'oracle/t1', target: 'main', worktree: '/t1' };
  await lead.call('startTask', { id: 't1', assignee: 'coder', isLaunched: false, branch, folder: '/t1' });
  const { messages } = await waiting;
  expect(messages).toMatchObject([{ subject: 'Task t1 is started for coder: Cart' }]);
  expect(pushed(coder, 'waking')).toEqual([]);
  expect(renderArrival(messages).text).not.toMatch(/oracle_msg_(send|ack)/);
});

test("the person's note on a running task is worth a turn of its worker, whatever happens next", async () => {
  const { bus, coder, pushed } = await coderWithTask();
  await coder.call('updateTask', { id: 't1', status: 'in_progress' });
  await bus.connect('person').call('updateTask', { id: 't1', note: 'Use cents.' });
  await coder.call('submitTask', { id: 't1', summary: 'Done.' });
  expect(pushed(coder, 'waking')).toEqual([expect.stringContaining('has a note')]);
  expect((await coder.call('inbox')).messages[0].body).toContain('Use cents.');
});

test('the sender and the person are told of an idle agent that nothing can wake', async () => {
  const { bus, lead } = await coderWithTask({ sessions: ['s1'], activity: 'idle' });
  const send = async () => (await lead.call('send', { to: 'coder', body: 'Next?' })).warning;
  const listed = async () => (await bus.connect('person').call('agents')).agents.find(({ name }) => name === 'coder');
  expect(await send()).toContain('cannot be woken');
  expect(await listed()).toMatchObject({ state: 'idle', cannotBeWoken: true });

  await bus.connect('script').call('newMail', { agent: 'coder' });
  expect(await send()).toBeUndefined();
});
