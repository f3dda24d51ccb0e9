import { expect, test } from 'vitest';
import { coreBus } from '../support/coreBus.mjs';

/** An idle coder with a context of `tokens`, whose task is in review, `minutes` after its last request. */
async function pausedCoder({ tokens = 200_000, minutes = 30 } = {}) {
  const bus = coreBus();
  const lead = await bus.named('lead');
  const coder = await bus.named('coder', { sessions: ['s1'], activity: 'idle' });
  await lead.call('createTask', { title: 'Cart', assignee: 'coder' });
  await coder.call('ackAll');
  await coder.call('submitTask', { id: 't1', summary: 'Done.' });
  const context = { tokens, model: 'claude-opus-4-7', at: bus.clock.now, lifetimeMs: 300_000 };
  await coder.call('reportUsage', { session: 's1', context, requests: [] });
  bus.clock.now += minutes * 60_000;
  const waking = bus.connect('agentShell', { sessions: ['s1'] }).call('awaitWake');
  await new Promise(setImmediate);
  const wokenBy = async () => (await waking).messages.map(({ subject, body }) => subject ?? body);
  return { lead, coder, wokenBy };
}

const PRICE = /Waking it writes 200,000 tokens to the cache again, for about \$1\.25/;

test.each([
  ['was approved', 'closeTask', { approved: true }],
  ['was cancelled', 'updateTask', { status: 'cancelled' }],
  ['is no longer yours', 'updateTask', { assignee: '' }],
])('a cold agent hears that its task %s only with mail that needs it', async (event, operation, input) => {
  const { lead, coder, wokenBy } = await pausedCoder();
  expect((await lead.call(operation, { id: 't1', ...input })).warning).toBeUndefined();
  await new Promise(setImmediate);
  expect(coder.caller.activity).toBe('idle');
  expect((await lead.call('send', { to: 'coder', body: 'Next?' })).warning).toMatch(PRICE);
  expect(await wokenBy()).toEqual([`Task t1 ${event}: Cart`, 'Next?']);
});

test('a rejection wakes a cold agent, and its sender is told the price', async () => {
  const { lead, wokenBy } = await pausedCoder();
  expect((await lead.call('closeTask', { id: 't1', approved: false })).warning).toMatch(PRICE);
  expect(await wokenBy()).toEqual(['Task t1 was rejected: Cart']);
});

test('an approval wakes no agent, though its cache is warm', async () => {
  const { lead, coder } = await pausedCoder({ minutes: 1 });
  await lead.call('closeTask', { id: 't1', approved: true });
  await new Promise(setImmediate);
  expect(coder.caller.activity).toBe('idle');
  expect(coder.events.findLast(({ type }) => type === 'mail')).toMatchObject({
    waking: [],
    messages: [{ taskId: 't1' }],
  });
});
