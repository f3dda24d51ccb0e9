import { setTimeout as sleep } from 'node:timers/promises';
import { oldDatabase } from '../test/support/oldDatabase.mjs';
import { report, takeTurns } from './measure.mjs';

export const BODY = 'A message of the usual length, about a file, a test and what to do next. '.repeat(3);

/** A bus with `count` messages in threads of five, among 10 agents. The import is the quick way to get them in. */
export async function fillBus(box, count) {
  const rows = Array.from({ length: count }, (_, index) => ({
    id: `old${index}`,
    ts: new Date(Date.now() - count + index).toISOString(),
    from_agent: `agent${(index + 1) % 10}`,
    to_agent: `agent${index % 10}`,
    body: BODY,
    reply_to: index % 5 ? `old${index - 1}` : null,
  }));
  box.write('../home/.oracle/runtime/oracle.db', await oldDatabase({ coordination_messages: rows }));
  const agent = await box.agent({ env: { TOOL_TIMEOUT: '900' } });
  await agent.text('oracle_msg_register', { name: 'agent0' }, { timeout: 900_000 });
  return agent;
}

export async function measureMail(newSandbox) {
  const box = newSandbox();
  const [sender, receiver] = [await box.agent(), await box.agent()];
  await sender.text('oracle_msg_register', { name: 'sender' });
  await receiver.text('oracle_msg_register', { name: 'receiver' });
  const send = (to) => sender.text('oracle_msg_send', { to, body: BODY });
  const delivery = await takeTurns(200, {
    send: { before: () => sleep(5), run: () => send('human') },
    waiting: {
      async before() {
        const ids = (await receiver.text('oracle_msg_inbox')).match(/(?<=^\[)m\d+/gm);
        if (ids) await receiver.text('oracle_msg_ack', { ids });
        const waiting = receiver.text('oracle_msg_inbox', { wait: true });
        await sleep(5);
        return { waiting };
      },
      run: (_, { waiting }) => Promise.all([send('receiver'), waiting]),
    },
  });
  report('Send to a waiting receiver', delivery.waiting, 'A send', delivery.send, 3);

  const start = await takeTurns(40, {
    command: () => box.ok(['msg', 'send', '-f', 'script', '-t', 'human', '-b', BODY]),
    node: () => box.run(process.execPath, [box.write('empty.js', '')]),
  });
  report('`oracle msg send`', start.command, 'A bare Node start', start.node);

  const [small, large] = [await fillBus(newSandbox(), 1000), await fillBus(newSandbox(), 100_000)];
  for (const [name, call] of Object.entries({
    Inbox: ['oracle_msg_inbox', {}],
    Thread: ['oracle_msg_thread', { id: 'old502' }],
  })) {
    const times = await takeTurns(200, { small: () => small.text(...call), large: () => large.text(...call) });
    report(`${name} at 100,000 messages`, times.large, 'At 1,000', times.small, 2);
  }
}
