import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import initSqlJs from 'sql.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../scripts/sandbox.mjs';
import { Refusal } from '../../src/core/base/errors';
import { Bus } from '../../src/core/bus/bus';
import { toMessage } from '../../src/core/bus/messages/messages';
import { RECORD_VERSIONS } from '../../src/core/bus/recordVersions';
import { eventsAfter } from '../../src/core/bus/rooms/events';
import { recordFormat, writeRecord } from '../../src/core/bus/rooms/records';
import { Replica } from '../../src/core/bus/rooms/replica';
import { Room } from '../../src/core/bus/rooms/room';
import { findTask, selectTasks } from '../../src/core/bus/tasks/taskStore';
import { refusal } from '../support/sandbox.mjs';

const engine = await initSqlJs();
const fixture = (...names) => join(ROOT, 'test', 'fixtures', ...names);
const logOf = (version) =>
  fs
    .readFileSync(fixture(`room-log-${version}`, 'log.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map(JSON.parse);
const LOG = logOf(1);
const EXPECTED = JSON.parse(fs.readFileSync(fixture('room-log-1', 'expected.json')));

/** The options of a store in a new folder, which starts as a copy of `source`. */
function store(source) {
  const folder = fs.mkdtempSync(join(tmpdir(), 'oracle-records-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  if (source) fs.cpSync(source, folder, { recursive: true });
  return { folder, engine, now: () => 1, assertOwner() {}, log() {} };
}

/** Plays a later release, in which no agent may approve a task. Gives the record version that says so. */
function tightenApproval() {
  const closeTask = (_sql, { agent, approved }) => {
    if (approved && agent !== 'human') throw new Refusal('not_permitted', 'Only the person approves.');
  };
  onTestFinished(() => RECORD_VERSIONS.pop());
  return RECORD_VERSIONS.push({ fields: () => ({}), permissions: { closeTask } });
}

const contentsOf = ({ sql }) => ({
  accepted: eventsAfter(sql, 'shop', 0).map(({ id, type, agent }) => `${id} ${type} ${agent}`),
  tasks: selectTasks(sql, 'true'),
  messages: sql.all('SELECT * FROM messages ORDER BY n').map((row) => toMessage(sql, row)),
});

/** A new member, once it has read all of `log`. */
async function replicaOf(log) {
  const read = async (_kind, after, count) => log.filter(({ position }) => position > after).slice(0, count);
  const replica = new Replica('shop', store());
  await replica.readUpTo({ read }, Infinity);
  return replica;
}

/** A member that has read the fixture's log, and a way to give it more. */
function member(options = store()) {
  const replica = new Replica('shop', options);
  replica.apply(LOG);
  const receive = (sender, v, type, change) => {
    const position = replica.position + 1;
    replica.apply([
      { position, at: position, sender, data: writeRecord({ v, request: `r${position}`, type, change }) },
    ]);
  };
  return { replica, receive, task: (id) => findTask(replica.bus.sql, id) };
}

test("the first release's room log gives what it gave that release", () => {
  expect(contentsOf(member().replica.bus)).toEqual(EXPECTED);
});

test.each([
  [2, 'with edits and review comments'],
  [3, 'which was pruned'],
  [4, 'with a checkpoint and notices'],
])('a log in version %i, %s, gives what it gave the build that wrote it', async (version) => {
  const { bus } = await replicaOf(logOf(version));
  expect(contentsOf(bus)).toEqual(JSON.parse(fs.readFileSync(fixture(`room-log-${version}`, 'expected.json'))));
});

test("an update in version 1 edits nothing, and in version 2 only the creator's does", () => {
  const { receive, task } = member();
  receive('lead', 1, 'updateTask', { id: 'shop:t2', title: 'Old record' });
  receive('coder', 2, 'updateTask', { id: 'shop:t2', title: 'Not the creator' });
  expect(task('shop:t2').title).toBe('Ship');
  receive('lead', 2, 'updateTask', { id: 'shop:t2', title: 'Deliver' });
  expect(task('shop:t2').title).toBe('Deliver');
});

test('a checkpoint of a later version asks for an update', async () => {
  const later = logOf(3).map((entry) => ({
    ...entry,
    data: entry.data.replace('"v":3,"type":"checkpoint"', '"v":99,"type":"checkpoint"'),
  }));
  await expect(replicaOf(later)).rejects.toMatchObject({ code: 'newer_record' });
});

test("a field that no permission names is the creator's alone to change", () => {
  const bus = new Bus(store());
  const id = bus.commit('createTask', {
    title: 'Pay',
    createdBy: 'lead',
    assignee: 'coder',
    checklist: [],
    dependsOn: [],
  });
  const update = (agent) => () => bus.commit('updateTask', { id, agent, priority: 1 });
  expect(update('coder')).toThrow(refusal('not_permitted'));
  expect(update('lead')).not.toThrow();
});

describe('after a permission is tightened', () => {
  test('a state folder in format 1 opens whole, and a new approval is refused', () => {
    const open = () => new Bus(store(fixture('state-format-1', 'hub', 'bus')));
    const before = contentsOf(open());
    tightenApproval();
    const bus = open();
    expect(contentsOf(bus)).toEqual(before);
    expect(bus.warnings()).toEqual([]);
    // This approval is in the journal, and not yet in the snapshot.
    expect(findTask(bus.sql, 't1').history.at(-1)).toMatchObject({ agent: 'lead', step: 'approved' });
    expect(() => bus.commit('closeTask', { id: 't2', agent: 'lead', approved: true })).toThrow(
      refusal('not_permitted'),
    );
  });

  test('a room log in version 1 opens whole, for a new member and from a copy', () => {
    const copy = store();
    member(copy).replica.bus.close();
    tightenApproval();
    expect(contentsOf(member().replica.bus)).toEqual(EXPECTED);
    expect(contentsOf(new Replica('shop', copy).bus)).toEqual(EXPECTED);
  });

  test('a room judges each record by its own version, and writes in the latest', () => {
    const version = tightenApproval();
    const { replica, receive, task } = member();
    const approval = { id: 'shop:t2', approved: true };
    expect(replica.format.make('closeTask', approval, 'r').v).toBe(version);
    receive('lead', 1, 'updateTask', { id: 'shop:t2', status: 'in_progress' });
    receive('lead', 1, 'submitTask', { id: 'shop:t2', summary: 'Done' });
    receive('lead', version, 'closeTask', approval);
    expect(task('shop:t2').status).toBe('review');
    receive('lead', 1, 'closeTask', approval);
    expect(task('shop:t2').status).toBe('done');
  });
});

test('a member stops before a newer record and keeps its outbox, which goes out once it is updated', async () => {
  const log = [...LOG];
  const append = (sender, data) => log.push({ position: log.length + 1, at: log.length, sender, data });
  const link = {
    append: async (_kind, data) => append('coder', data),
    read: async (kind, position, count) => (kind === 'log' ? log.slice(position, position + count) : []),
    onAppended() {},
    closed: new Promise(() => {}),
    close() {},
  };
  const [local, copy] = [new Bus(store()), store()];
  async function connect() {
    const transport = { openRoom: async () => link, isDenial: () => false };
    const room = new Room(
      { projectId: 'shop', agentName: 'coder' },
      new Replica('shop', copy),
      transport,
      local,
      () => {},
    );
    await room.follower.connect();
    return room;
  }
  const message = (body) => recordFormat('shop').make('send', { to: '*', body }, body);
  local.commit('queue', { member: 'coder@shop', record: message('Queued') });
  append('lead', writeRecord({ ...message('Newer'), v: RECORD_VERSIONS.length + 1 }));
  append('lead', writeRecord(message('After')));

  const outdated = await connect();
  expect(outdated.warning()).toMatch(/newer version.*Update Agent Oracle.*1 message queued/);
  expect(contentsOf(outdated.bus)).toEqual(EXPECTED);
  outdated.close();

  tightenApproval();
  const updated = await connect();
  await expect.poll(() => updated.queued).toBe(0);
  const { messages } = contentsOf(updated.bus);
  expect(messages.slice(-3).map(({ body }) => body)).toEqual(['Newer', 'After', 'Queued']);
});
