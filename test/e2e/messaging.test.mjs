import { expect, test } from 'vitest';
import { DIST } from '../../scripts/sandbox.mjs';
import { eventually } from '../support/sandbox.mjs';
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

const bash = (label, command = 'true') => ({ tool: 'Bash', input: { command }, label });
const send = (box, to, body) => box.ok(['msg', 'send', '-f', 'lead', '-t', to, '-b', body]);
const ourWords = (result) => (result.injected ?? []).filter((text) => text.includes('Agent Oracle')).join('\n');
const CODER = { ORACLE_AGENT_NAME: 'coder' };

test('fifty tool calls with an empty inbox add nothing, and then mail comes with the next result, once', async () => {
  const { box, play } = await connectedClaude();
  const listed = [];
  const { results, got, events } = await play([
    ...Array.from({ length: 50 }, () => bash('quiet')),
    { do: async () => listed.push(...(await box.json(['msg', 'agents']))) },
    { do: () => send(box, listed[0].name, 'Mind the schema.') },
    bash('next'),
    bash('later'),
  ]);
  expect(listed).toMatchObject([{ name: expect.stringMatching(/^shop-/), state: 'working', project: box.project }]);
  const quiet = results.filter(({ label }) => label === 'quiet');
  expect(quiet).toHaveLength(50);
  expect(quiet.flatMap(({ injected }) => injected).filter((text) => /hook|oracle/i.test(text))).toEqual([]);
  expect(ourWords(got.next)).toMatch(/peer agent lead.*\n> Mind the schema/);
  expect(ourWords(got.later)).toBe('');
  expect(events.find(({ subtype }) => subtype === 'init').plugin_errors ?? []).toEqual([]);
  await eventually(async () => expect(await box.json(['msg', 'agents'])).toEqual([]));
});

test('mail that arrives as the turn ends continues it, once', async () => {
  const { box, play } = await connectedClaude();
  const { got, events } = await play(
    [
      ours('oracle_msg_agents'),
      { do: () => send(box, 'coder', 'One more thing.') },
      { say: 'Done.', label: 'stop' },
      bash('continued'),
      { say: 'Done again.' },
    ],
    { env: CODER },
  );
  expect(ourWords(got.stop)).toContain('> One more thing.');
  expect(events.filter(({ type }) => type === 'result').map(({ result }) => result)).toEqual(['Done again.']);
});

test('an idle session is woken, again and again, and leaves no waiter behind', async () => {
  const { box, play } = await connectedClaude();
  const idle = (label) => ({ label, idle: () => send(box, 'coder', label) });
  const { got } = await play([bash(), idle('first'), bash(), idle('second'), bash()], {
    env: { ...CODER, ORACLE_WAKE: '1' },
  });
  expect(ourWords(got.first)).toContain('> first');
  expect(ourWords(got.second)).toContain('> second');
  await eventually(async () => expect((await box.json(['hub', 'status'])).clients).toBe(0));
});

test("a session keeps its name across /clear and --resume, and its shell can use that name and no other's", async () => {
  const { box, play } = await connectedClaude();
  await (await box.agent()).text('oracle_msg_register', { name: 'lead' });
  const whoAmI = (label) => ours('oracle_msg_agents', {}, label);
  const oracle = (label, args) => bash(label, `node ${DIST}/cli.js msg send -t lead -b hi ${args}`);
  const first = await play([
    whoAmI('start'),
    { user: '/clear' },
    { user: 'Go on.' },
    whoAmI('cleared'),
    oracle('own', ''),
    oracle('other', '-f lead'),
    oracle('human', '-f human'),
  ]);
  const second = await play([whoAmI('resumed')], { extraArgs: ['--resume', first.sessionId] });
  const nameIn = ({ text }) => /^You are (\S+)\./.exec(text)[1];
  const name = nameIn(first.got.start);
  expect(nameIn(first.got.cleared)).toBe(name);
  expect(nameIn(second.got.resumed)).toBe(name);
  expect(await box.json(['msg', 'inbox', '-a', 'lead'])).toMatchObject([{ from: name }]);
  expect(first.got.other.text).toContain('another live session');
  expect(first.got.human.text).toContain('Only the editor');
});

test('a claimed file brings one warning, and with the setting on an edit needs approval', async () => {
  const { box, play } = await connectedClaude();
  const file_path = box.write('cart.ts', 'one');
  await (
    await box.agent({ env: { ORACLE_AGENT_NAME: 'lead' } })
  ).text('oracle_claim', { paths: ['*.ts'], note: 'new totals' });
  const edit = (label, old_string, new_string) => ({
    tool: 'Edit',
    input: { file_path, old_string, new_string },
    label,
  });
  const { got } = await play([
    ours('oracle_msg_agents'),
    { tool: 'Read', input: { file_path }, label: 'read' },
    edit('edit', 'one', 'two'),
    { do: () => box.ok(['config', 'set', 'askBeforeCollisions', 'true']) },
    edit('asked', 'two', 'three'),
  ]);
  expect(ourWords(got.read)).toMatch(/cart.ts is claimed.*lead.*new totals/);
  expect(ourWords(got.edit)).toBe('');
  expect(got.asked.isError).toBe(true);
  expect(box.read('cart.ts')).toBe('two');
});
