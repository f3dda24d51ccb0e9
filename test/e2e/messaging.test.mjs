import { expect, test } from 'vitest';
import { connectedClaude, ours } from './support/claude.mjs';

test("two sessions play a request, a threaded reply and both acknowledgements, under setup's allow rules", async () => {
  const { box, play } = await connectedClaude();
  const waitForMail = ours('oracle_msg_inbox', { wait: true, timeoutSeconds: 60 }, 'mail');
  const [lead, coder] = await Promise.all([
    play([
      ours('oracle_msg_register', { name: 'lead' }),
      ours('oracle_msg_send', { to: 'coder', body: 'Please add a test.' }),
      waitForMail,
      ours('oracle_msg_ack', { ids: ['m2'] }),
    ]),
    play([
      ours('oracle_msg_register', { name: 'coder' }),
      waitForMail,
      ours('oracle_msg_send', { to: 'lead', body: 'Added.', replyTo: 'm1' }),
      ours('oracle_msg_ack', { ids: ['m1'] }),
    ]),
  ]);
  expect(coder.got.mail.text).toMatch(/^\[m1\] peer agent lead to coder.*\n> Please add a test\.$/);
  expect(lead.got.mail.text).toMatch(/^\[m2\] peer agent coder to lead.* re m1\n> Added\.$/);
  for (const name of ['lead', 'coder'])
    expect(await box.json(['msg', 'inbox', '-a', name, '--all'])).toMatchObject([{ readBy: [name] }]);
});
