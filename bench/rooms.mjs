import { setTimeout as sleep } from 'node:timers/promises';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connectToHub } from '../test/support/hubSocket.mjs';
import { roomHost, twoMembers } from '../test/support/roomHost.mjs';
import { BODY } from './mail.mjs';
import { report, takeTurns, time } from './measure.mjs';

const RECORDS = 100_000;

/** A stream and an ordered consumer on the same server, with nothing of ours. */
async function bareStream(host) {
  const [writer, reader] = [await host.asAdministrator(), await host.asAdministrator()];
  await (await jetstreamManager(writer)).streams.add({ name: 'bare', subjects: ['bare'] });
  const stream = jetstream(writer);
  let onMessage;
  await (await jetstream(reader).consumers.get('bare')).consume({ callback: () => onMessage() });
  return () => Promise.all([new Promise((resolve) => (onMessage = resolve)), stream.publish('bare', BODY)]);
}

export async function measureRooms(newSandbox) {
  const { host, lead, coder } = await twoMembers(newSandbox);
  const [from, to] = [await connectToHub(lead), await connectToHub(coder)];
  const [sender, receiver] = [await lead.agent(), await coder.agent()];
  const waitingOn = (wait) => async () => {
    await to.call('ackAll', { agent: 'coder@shop' });
    const waiting = wait();
    await sleep(5);
    return { waiting };
  };
  const delivery =
    (send) =>
    (_, { waiting }) => (send().catch(console.error), waiting);
  const message = { to: 'coder@shop', body: BODY };
  const rounds = { warmUp: 300 };
  const bare = { before: () => sleep(5), run: await bareStream(host) };
  const hubs = {
    before: waitingOn(() => to.call('inbox', { agent: 'coder@shop', wait: true })),
    run: delivery(() => from.call('send', message)),
  };
  const direct = await takeTurns(300, { bare, hubs }, rounds);
  report('Room delivery, hub to hub', direct.hubs, 'A bare JetStream publish and receive', direct.bare);
  const tools = {
    before: waitingOn(() => receiver.text('oracle_msg_inbox', { wait: true })),
    run: delivery(() => sender.text('oracle_msg_send', message)),
  };
  const throughTools = await takeTurns(300, { bare, tools }, rounds);
  report('Room delivery, MCP tool to MCP tool', throughTools.tools, 'The same', throughTools.bare);

  const full = await roomHost(newSandbox);
  await full.fill('lead', 'coder', RECORDS, BODY);
  const [box, { token }] = [newSandbox(), await full.issue('coder')];
  const ours = await time(() =>
    box.ok(['connect', full.url, '--project', 'shop', '--agent', 'coder', '--token', token]),
  );
  if ((await box.json(['team', 'status'])).messages !== RECORDS) throw new Error('It did not catch up.');
  const consumer = await jetstream(await full.asAdministrator()).consumers.get('log_shop');
  const theirs = await time(async () => {
    for await (const { info } of await consumer.consume()) if (info.pending === 0) break;
  });
  report(
    'A new member catches up on 100,000 records',
    { median: ours / 1000 },
    'A bare consumer reads them',
    { median: theirs / 1000 },
    undefined,
    's',
  );
}
