import { setTimeout as sleep } from 'node:timers/promises';
import { report, takeTurns } from './measure.mjs';

export const BODY = 'A message of the usual length, about a file, a test and what to do next. '.repeat(3);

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
  report('A message reaches an agent that waits for it', delivery.waiting, 'Only storing it', delivery.send);
}
