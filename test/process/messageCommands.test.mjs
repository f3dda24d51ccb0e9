import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { describe, expect, test } from 'vitest';
import { DIST, ROOT } from '../../scripts/sandbox.mjs';
import { oldDatabase } from '../support/oldDatabase.mjs';
import { eventually, expectFailure, sandbox } from '../support/sandbox.mjs';

const SEND = ['msg', 'send', '-f', 'a', '-t', 'b'];
const inbox = (box, name = 'b', ...flags) => box.json(['msg', 'inbox', '-a', name, ...flags]);
const AWKWARD = 'line one\r\n"quoted" \'too\' $(touch pwned) `touch pwned` 🎉\t\x1b[2J\x9b\n';

test('bodies come back exactly, and control characters never reach the terminal raw', async () => {
  const box = sandbox();
  await box.ok([...SEND, '-b', AWKWARD, '-s', '\x1b]0;title\x07']);
  await box.ok([...SEND, '-b', '-'], { input: `\0${AWKWARD}` });
  await box.ok([...SEND, '--body-file', box.write('body.txt', `\uFEFF${AWKWARD}`)]);
  expect((await inbox(box)).map(({ body }) => body)).toEqual([AWKWARD, `\0${AWKWARD}`, AWKWARD]);
  for (const args of [['msg', 'inbox', '-a', 'b'], ['msg', 'search', '--json'], ['export']]) {
    expect((await box.ok(args)).replace(/[\n\t]/g, '')).not.toMatch(/\p{Cc}/u);
  }
});

test('bad input names the argument and its limit, and stores nothing', async () => {
  const box = sandbox();
  const cases = [
    [[...SEND, '-b', ''], 'invalid_argument', /body must not be empty/],
    [[...SEND, '-b', 'x'.repeat(20_001)], 'invalid_argument', /body must have at most 20000 characters/],
    [[...SEND, '-b', 'x', '-s', 's'.repeat(201)], 'invalid_argument', /subject must have at most 200/],
    [[...SEND], 'invalid_argument', /A body is required/],
    [[...SEND, '--body-file', 'gone.txt'], 'invalid_argument', /--body-file gone.txt does not exist/],
    [[...SEND, '--body-file', box.write('latin1.txt', Buffer.from('café', 'latin1'))], 'encoding'],
    [['msg', 'send', '-f', 'a', '-t', 'no good', '-b', 'x'], 'invalid_argument', /to must be 1 to 64 letters/],
    [['msg', 'send', '-t', 'b', '-b', 'x'], 'invalid_argument', /A name is required/],
    [['msg', 'send', '-f', 'human', '-t', 'b', '-b', 'x'], 'name_reserved'],
    [['msg', 'inbox', '-a', 'b', '--limit', '201'], 'invalid_argument', /limit must be at most 200/],
    [['msg', 'search', '--since', 'lately'], 'invalid_argument', /since "lately" is not a date/],
    [['msg', 'status', 'm9'], 'not_found'],
  ];
  for (const [args, ...expected] of cases) await expectFailure(box.oracle([...args, '--json']), ...expected);
  expect(await box.ok(['export'])).toBe('');
});

test('a wait keeps its deadline across a hub crash', async () => {
  const box = sandbox();
  const agent = await box.agent({ env: { TOOL_TIMEOUT: '3' } });
  const waiting = agent.text('oracle_msg_inbox', { agent: 'b', wait: true, timeoutSeconds: 6 });
  await new Promise((resolve) => setTimeout(resolve, 4000));
  box.signalHub('SIGKILL');
  expect(await waiting).toContain('before the wait timed out');
});

test('a command that a watcher runs is never the person', async () => {
  const send = ['msg', 'send', '-f', 'human', '-t', 'b', '-b', 'x', '--json'];
  await expect(sandbox({ ORACLE_MSG_ID: 'm1' }).asPerson(send)).rejects.toThrow('"code":"name_reserved"');
});

test('a wait returns with the mail or, on a timeout, with nothing and exit 0; a reply can acknowledge', async () => {
  const box = sandbox();
  expect(await inbox(box, 'b', '--wait', '--timeout', '1')).toEqual([]);
  const waiting = inbox(box, 'b', '--wait');
  await box.ok([...SEND, '-b', 'question']);
  expect(await waiting).toMatchObject([{ id: 'm1', body: 'question' }]);
  await box.ok(['msg', 'send', '-f', 'b', '-t', 'a', '-b', 'answer', '--reply-to', 'm1', '--ack']);
  expect(await box.ok(['msg', 'status', 'm1'])).toMatch(/b: delivered .*, acknowledged/);
  expect(await box.ok(['msg', 'ack', '-a', 'a', '--all'])).toBe('Acknowledged m2.\n');
  expect((await box.json(['msg', 'thread', 'm2'])).map(({ readBy }) => readBy)).toEqual([['b'], ['a']]);
  expect(await box.ok(['msg', 'prune', '--before', '1h'])).toContain('Deleted 0 messages');
  expect(await box.ok(['msg', 'prune', '--before', '0s'])).toContain('Deleted 2 messages');
  expect(await box.ok([...SEND, '-b', 'ids are never used again'])).toContain('m3');
});

test.skipIf(process.platform === 'win32')('a disk with no room fails the send and harms nothing stored', async () => {
  const box = sandbox();
  // A limit on file size makes a write stop partway, as a full disk does.
  const limited = (body) =>
    box.run('bash', [
      '-c',
      'ulimit -f 8; exec "$@"',
      'bash',
      process.execPath,
      join(DIST, 'cli.js'),
      ...SEND,
      '-b',
      body,
      '--json',
    ]);
  await limited('before');
  await expectFailure(limited('x'.repeat(15_000)), 'not_stored');
  await limited('after');
  box.signalHub('SIGKILL');
  expect((await inbox(box)).map(({ id, body }) => `${id} ${body}`)).toEqual(['m1 before', 'm2 after']);
  expect((await box.json(['hub', 'status'])).warnings).toEqual([]);
});

test.skipIf(process.platform === 'win32')(
  'watch runs a command for each new message, with its text only in variables',
  async () => {
    const box = sandbox();
    await box.ok([...SEND, '-b', 'earlier']);
    const watching = box.oracle([
      'msg',
      'watch',
      '-a',
      'b',
      '--exec',
      'printf "%s|%s|%s" "$ORACLE_MSG_ID" "$ORACLE_MSG_FROM" "$ORACLE_MSG_BODY" >> got',
    ]);
    await eventually(() => expect(watching.output()).toContain('Watching'));
    await box.ok([...SEND, '-b', AWKWARD]);
    box.signalHub('SIGKILL');
    await box.ok([...SEND, '-b', 'after a crash']);
    await eventually(() => expect(box.read('got')).toBe(`m2|a|${AWKWARD}m3|a|after a crash`));
    expect(fs.readdirSync(box.project)).toEqual(['got']);
  },
);

test.skipIf(!which.sync('tmux', { nothrow: true }))(
  'the launcher starts a client in tmux, where only a fixed nudge is typed, and a terminal is the person',
  async () => {
    const box = sandbox({ ORACLE_CLIENT: 'cat > typed', ORACLE_COMMAND: join(DIST, 'cli.js') });
    box.env.TMUX_TMPDIR = box.root;
    const tmux = (...args) => execFileSync('tmux', args, { env: box.env, cwd: box.project, encoding: 'utf8' });
    expect((await box.run('sh', [join(ROOT, 'hooks', 'oracle-tmux.sh'), 'b'])).code).toBe(0);
    box.onClose(() => tmux('kill-server'));
    await eventually(() => expect(tmux('capture-pane', '-p', '-t', 'oracle-b:.1')).toContain('Watching'));
    await box.ok(['msg', 'send', '-f', 'a', '-t', '*', '-b', 'to all']);
    tmux('new-window', '-d', join(DIST, 'cli.js'), 'msg', 'send', '-f', 'human', '-t', 'b', '-b', 'rm -rf everything');
    await eventually(() =>
      expect(box.read('typed')).toBe('You have new mail on Agent Oracle. Read it with oracle_msg_inbox.\n'),
    );
    expect((await inbox(box))[1].from).toBe('human');
  },
);

describe('import', () => {
  const old = (box, name, content) => box.write(`../home/.oracle/${name}`, content);
  const message = (id, more) =>
    JSON.stringify({ id, ts: '2026-01-01T00:00:00.000Z', from: 'Lead', to: 'Builder', body: id, ...more });

  test('the folders and the database come in once, untouched, and what is skipped is named', async () => {
    const box = sandbox();
    const row = { ts: '2025-12-31T00:00:00.000Z', from_agent: 'lead', to_agent: 'builder' };
    const files = {
      'messages/1.json': `\uFEFF${message('unread', { replyTo: 'both' })}\r\n`,
      'messages/2.json': message('read', { readBy: ['BUILDER'], ts: '2026-01-02T00:00:00Z' }),
      'messages/3.json': message('both', { body: 'the older copy' }),
      'messages/torn.json': '{"id":',
      'messages/undated.json': message('undated', { ts: 'never' }),
      'agents/builder.json': JSON.stringify({
        name: 'builder',
        role: 'builds',
        registeredAt: row.ts,
        lastSeen: row.ts,
      }),
      'runtime/oracle.db': await oldDatabase({
        coordination_messages: [
          { ...row, id: 'both', body: 'the newer copy' },
          { ...row, id: 'dead', body: 'x', dead_lettered_at: row.ts },
        ],
        coordination_message_reads: [{ message_id: 'both', agent_name: 'builder' }],
      }),
    };
    for (const [name, content] of Object.entries(files)) old(box, name, content);

    expect((await inbox(box, 'builder', '--all')).map(({ body, readBy }) => [body, ...readBy])).toEqual([
      ['the newer copy', 'builder'],
      ['unread'],
      ['read', 'builder'],
    ]);
    expect((await box.json(['msg', 'thread', 'unread'])).map(({ id }) => id)).toEqual(['both', 'unread']);
    expect(await box.json(['msg', 'dead'])).toMatchObject([{ id: 'dead' }]);
    expect(await box.json(['msg', 'agents'])).toMatchObject([{ name: 'builder', role: 'builds', unreadCount: 1 }]);
    expect(await box.ok(['import'])).toMatch(
      /skipped messages\/torn.json: not valid JSON.*\n.*undated.json: ts is not a date/,
    );

    await box.ok(['msg', 'prune', '--before', '2026-01-03']);
    await box.ok(['hub', 'stop']);
    expect(await inbox(box, 'builder', '--all')).toEqual([]);
    expect(await inbox(box, 'human')).toMatchObject([{ body: expect.stringContaining('torn.json') }]);
    for (const [name, content] of Object.entries(files))
      expect(fs.readFileSync(box.path(`../home/.oracle/${name}`))).toEqual(Buffer.from(content));
  });

  test('rows that are committed but still in the write-ahead log are imported', async () => {
    const box = sandbox();
    fs.cpSync(join(ROOT, 'test', 'fixtures', 'old-database-with-wal'), join(box.env.ORACLE_HOME_DIR, 'runtime'), {
      recursive: true,
    });
    expect((await inbox(box, 'builder')).map(({ id }) => id)).toEqual(['checkpointed', 'committed']);
  });

  test('a database that cannot be read is reported, and can be imported once it is mended', async () => {
    const box = sandbox();
    old(box, 'runtime/oracle.db', 'this is no database, but it is long enough to look like one');
    expect((await inbox(box, 'human'))[0].body).toContain('not a database');
    old(
      box,
      'runtime/oracle.db',
      await oldDatabase({
        coordination_agents: [{ name: 'x', registered_at: '2026-01-01', last_seen_at: '2026-01-01' }],
      }),
    );
    expect(await box.ok(['import', '--again'])).toContain('coordination_agents: 1 imported');
  });
});
