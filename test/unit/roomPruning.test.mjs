import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import initSqlJs from 'sql.js';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../scripts/sandbox.mjs';
import { Bus } from '../../src/core/bus/bus';
import { mailOf } from '../../src/core/bus/messages/messages';
import { pruneLog } from '../../src/core/bus/roomHost/pruneLog';
import { eventsAfter } from '../../src/core/bus/rooms/events';
import { markOf } from '../../src/core/bus/rooms/logRules';
import { recordFormat, writeRecord } from '../../src/core/bus/rooms/records';
import { Replica } from '../../src/core/bus/rooms/replica';
import { Room } from '../../src/core/bus/rooms/room';
import { selectTasks } from '../../src/core/bus/tasks/taskStore';

const engine = await initSqlJs();
const readFixture = (...names) => fs.readFileSync(join(ROOT, 'test', 'fixtures', ...names), 'utf8');
const logOf = (fixture) => readFixture(fixture, 'log.jsonl').trim().split('\n').map(JSON.parse);
const format = recordFormat('shop');
const FUTURE = 9e12;

function store() {
  const root = fs.mkdtempSync(join(tmpdir(), 'oracle-pruning-'));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  return { folder: join(root, 'copy'), engine, now: () => 1, assertOwner() {}, log() {} };
}

/** A room's log in memory, which starts with `entries`. */
function server(entries = logOf('room-log-1')) {
  let { position, at } = entries.at(-1);
  const append = (sender, data) => {
    entries.push({ position: ++position, at: ++at, sender, data });
    return position;
  };
  const linkOf = (name) => ({
    append: async (_kind, data) => append(name, data),
    read: async (kind, after, count, sender) =>
      entries
        .filter((entry) => kind === 'log' && entry.position > after && (sender ?? entry.sender) === entry.sender)
        .slice(0, count),
    onAppended() {},
    closed: new Promise(() => {}),
    close() {},
  });
  const write = (sender, type, change) => append(sender, writeRecord(format.make(type, change, `r${position}`)));
  const drop = (before) => void (entries = entries.filter((entry) => entry.position >= before));
  async function follow(replica = new Replica('shop', store())) {
    await replica.reconcile(linkOf('reader'));
    await replica.readUpTo(linkOf('reader'), Infinity);
    return replica;
  }
  /** `beforeStep` is called before each thing that the host asks of the server, and may throw. */
  async function prune(options = { before: FUTURE }, beforeStep = () => {}) {
    const host = {
      roomLink: () => ({ ...linkOf(), append: async (_kind, data) => (beforeStep(), append('postmaster', data)) }),
      dropEntriesBefore: async (_room, before) => (beforeStep(), drop(before)),
    };
    const logFolder = join(store().folder, '..');
    return pruneLog(host, { replica: await follow(), members: ['lead@shop', 'coder@shop'], logFolder }, options);
  }
  async function connect(replica, local) {
    const transport = { openRoom: async () => linkOf('coder'), isDenial: () => false };
    const room = new Room({ projectId: 'shop', agentName: 'coder' }, replica, transport, local, () => {});
    await room.follower.connect();
    await expect.poll(() => room.queued).toBe(0);
  }
  return { append, write, drop, follow, prune, connect, entries: () => entries };
}

const TABLES = ['agents', 'messages', 'receipts', 'proposals', 'entries', 'last_ids', 'sqlite_sequence'];
function contentsOf({ bus: { sql } }) {
  const parsed = (row) => (row.content ? { ...row, content: JSON.parse(row.content) } : row);
  const rows = TABLES.map((table) => [table, sql.all(`SELECT * FROM ${table} ORDER BY 1`).map(parsed)]);
  return { ...Object.fromEntries(rows), tasks: selectTasks(sql, 'true'), events: eventsAfter(sql, 'shop', 0) };
}
const bodiesIn = (replica) => contentsOf(replica).messages.map(({ content }) => content.body);
const newRoom = (at = 1) => {
  const room = server([{ position: 1, at, sender: 'odd', data: '' }]);
  for (const name of ['lead', 'coder', 'revoked'])
    room.write('postmaster', 'register', { name: `${name}@shop`, role: 'worker', named: true });
  return room;
};

test('a checkpoint holds all of a room, whatever its text, and ids go on from it', async () => {
  const room = server();
  const text = '\uFEFF"\0\ud800\u2028😀\\';
  room.write('lead', 'send', { to: '*', subject: text, body: text });
  room.write('lead', 'updateTask', { id: 'shop:t2', title: text, status: 'in_progress' });
  room.write('lead', 'submitTask', { id: 'shop:t2', summary: 'Done', branch: 'b', commit: 'a'.repeat(40) });
  room.write('lead', 'closeTask', { id: 'shop:t2', approved: false, comments: [{ path: 'a', line: 1, text }] });
  const present = await room.follow();
  await room.prune({ before: 0 });
  room.write('lead', 'createTask', { title: 'Next', assignee: 'coder@shop', checklist: [], dependsOn: [] });
  const copy = store();
  (await room.follow(new Replica('shop', copy))).close();
  expect(room.entries()).toHaveLength(3);
  const before = contentsOf(present);
  const after = contentsOf(new Replica('shop', copy));
  expect(after.tasks.slice(0, -1)).toEqual(before.tasks);
  expect(after.messages.slice(0, -1)).toEqual(before.messages);
  expect(after.events.slice(0, -1)).toEqual(before.events);
  expect(after.messages.at(-1).id).toBe(`shop:m${before.messages.length + 1}`);
});

test('unread mail stays unless it is asked for, and so does a finished task that an open one needs', async () => {
  const room = newRoom();
  for (const [to, body] of [
    ['coder@shop', 'Read'],
    ['coder@shop', 'Unread'],
    ['*', 'Read by all who are left'],
    ['*', 'Unread broadcast'],
  ])
    room.write('lead', 'send', { to, body });
  room.write('coder', 'ack', { ids: ['shop:m1', 'shop:m3'] });
  const task = (title, more) => room.write('lead', 'createTask', { title, checklist: [], dependsOn: [], ...more });
  for (const title of ['Alone', 'Dependency', 'Parent']) task(title);
  task('Open', { dependsOn: ['shop:t2'], parentId: 'shop:t3' });
  task('Part', { parentId: 'shop:t4' });
  for (const number of [1, 2, 3, 5]) room.write('lead', 'updateTask', { id: `shop:t${number}`, status: 'cancelled' });
  room.write('coder', 'pruneRoom', { before: FUTURE, messages: [[1, 9]] });

  expect(await room.prune({ before: 1, unread: true })).toEqual({ messages: 0, tasks: 0, keptUnread: 0 });
  expect(await room.prune()).toEqual({ messages: 2, tasks: 1, keptUnread: 2 });
  const member = await room.follow();
  expect(bodiesIn(member)).toEqual(['Unread', 'Unread broadcast']);
  expect(contentsOf(member).tasks.map(({ title }) => title)).toEqual(['Open', 'Dependency', 'Parent', 'Part']);
  await room.prune({ before: FUTURE, unread: true });
  expect(bodiesIn(await room.follow(member))).toEqual([]);
});

test('wherever a prune is killed, and with a member writing throughout, all agree with one who read every entry', async () => {
  const room = server();
  // Enough for a checkpoint of two parts.
  for (let index = 0; index < 9; index++)
    room.write('lead', 'send', { to: 'coder@shop', body: randomBytes(75_000).toString('base64') });
  const [present, away] = [await room.follow(), await room.follow()];
  let killedAt = 0;
  for (let isDone = false; !isDone; killedAt++) {
    let step = 0;
    const beforeStep = () => {
      room.write('coder', 'send', { to: '*', body: 'Meanwhile', replyTo: 'shop:m1' });
      present.apply(room.entries());
      if (step++ === killedAt) throw new Error('killed');
    };
    isDone = await room.prune(undefined, beforeStep).catch((error) => void expect(error.message).toBe('killed'));
    expect(contentsOf(await room.follow())).toEqual(contentsOf(present));
  }
  expect(killedAt).toBe(5);
  expect(contentsOf(await room.follow(away))).toEqual(contentsOf(present));
});

test('a member that was away sends its outbox once, and is not shown its mail again', async () => {
  const room = newRoom();
  const [away, local] = [new Replica('shop', store()), new Bus(store())];
  const fill = () => {
    for (let index = 0; index < 250; index++) room.write('lead', 'ack', { ids: [] });
  };
  room.write('lead', 'send', { to: 'coder@shop', body: 'Shown' });
  await room.follow(away);
  away.bus.commit('deliver', { agent: 'coder@shop', ids: ['shop:m1'] });
  const [stored, waiting] = ['Stored', 'Waiting'].map((body) => format.make('send', { to: 'lead@shop', body }, body));
  for (const record of [stored, waiting])
    local.commit('queue', { member: 'coder@shop', record, ...markOf(away.bus.sql) });
  room.append('coder', writeRecord(stored));
  room.write('lead', 'ack', { ids: ['shop:m2'] });
  fill();
  await room.prune();

  await room.connect(away, local);
  expect(bodiesIn(away)).toEqual(['Shown', 'Waiting']);
  expect(mailOf(away.bus.sql, 'coder@shop', 'undelivered', 5).messages).toEqual([]);
  expect(mailOf(local.sql, 'human', 'all', 5).messages).toEqual([]);
  expect(contentsOf(away).entries.length).toBeLessThan(250);
  expect(room.entries().at(-1).data).not.toContain('startedAt');
});

test('another log of the same name, though pruned, resets the copy and gets none of the outbox', async () => {
  const [first, other] = [newRoom(), newRoom(2)];
  first.write('lead', 'ack', { ids: [] });
  const [member, local] = [await first.follow(), new Bus(store())];
  const record = format.make('send', { to: '*', body: 'Private' }, 'private');
  local.commit('queue', { member: 'coder@shop', record, ...markOf(member.bus.sql) });
  for (let index = 0; index < 250; index++) other.write('lead', 'ack', { ids: [] });
  await other.prune();
  await other.connect(member, local);
  expect(bodiesIn(member)).toEqual([]);
  const subjects = mailOf(local.sql, 'human', 'all', 5).messages.map(({ subject }) => subject);
  expect(subjects).toEqual(['Room shop was reset', 'A queued message was not sent']);
});

test('a pruned log starts with a record that earlier releases stop at, and a copy that began later is dropped', async () => {
  const room = server();
  await room.prune();
  expect(JSON.parse(room.entries()[0].data).v).toBeGreaterThanOrEqual(3);
  const copy = store();
  const early = new Replica('shop', copy);
  early.apply(logOf('room-log-1').slice(20));
  early.close();
  expect(new Replica('shop', copy).position).toBe(0);
});

test("a checkpoint brings in no field that is not listed, nor anyone's name from outside the room", async () => {
  const [task] = contentsOf(await server().follow()).tasks;
  const restore = (document) => {
    const pages = [
      { table: 'tasks', rows: [{ document }] },
      { table: 'entries', rows: [{ position: 8, at: 8, sender: 'postmaster@shop' }] },
    ];
    const data = gzipSync(pages.map((page) => JSON.stringify(page)).join('\n')).toString('base64');
    const part = { v: 3, type: 'checkpoint', position: 8, index: 0, count: 1, data };
    const room = server([{ position: 9, at: 9, sender: 'postmaster', data: JSON.stringify(part) }]);
    return room.follow().then((replica) => contentsOf(replica).tasks);
  };
  await expect(restore({ ...task, createdBy: 'human' })).rejects.toThrow('must be in room');
  expect(await restore({ ...task, folder: '/elsewhere' })).toEqual([task]);
});
