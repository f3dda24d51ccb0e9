import { tmpdir } from 'node:os';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keepWork } from '../../src/core/bus/tasks/keepWork';
import { findTask, selectTasks, storeTask } from '../../src/core/bus/tasks/taskStore';
import { coreBus } from '../support/coreBus.mjs';

const DAY_MS = 86_400_000;

function tasksOnBus() {
  const services = coreBus({ durable: false });
  const { bus, clock, connect } = services;
  const person = connect('person');
  function add({ status = 'done', work, stored, ...draft } = {}) {
    const id = bus.commit('createTask', {
      title: 'Work',
      createdBy: 'lead',
      project: '/shop',
      checklist: [],
      dependsOn: [],
      ...draft,
    });
    storeTask(bus.sql, { ...findTask(bus.sql, id), status, ...stored });
    if (work) keepWork(bus, findTask(bus.sql, id), work);
    return id;
  }
  function prune(more) {
    clock.now += 2 * DAY_MS;
    return person.call('pruneTasks', { before: '1d', ...more });
  }
  return { ...services, person, add, prune, remaining: () => selectTasks(bus.sql, 'true').map(({ id }) => id) };
}

const branch = { name: 'work', target: 'main', worktree: '/no/such/worktree' };
const tree = (digit) => String(digit).repeat(40);
const submission = (base, own) => ({ project: '/shop', change: { base: tree(base), tree: tree(own), fileCount: 1 } });

test("it deletes this project's old finished tasks, and a dry run says the same and deletes nothing", async () => {
  const { add, prune, remaining, clock, person } = tasksOnBus();
  const old = [add(), add({ status: 'cancelled' }), add({ project: undefined })];
  const others = [add({ status: 'review' }), add({ project: '/other' })];
  expect((await prune({ dryRun: true })).pruned).toEqual(old);
  expect(remaining()).toHaveLength(5);
  clock.now++;
  const recent = add();
  expect((await person.call('pruneTasks', { before: '1d' })).pruned).toEqual(old);
  expect(remaining()).toEqual([...others, recent]);
  expect((await person.call('listTasks', { latest: 1, allProjects: true })).count).toBe(3);
});

test('work that is not merged keeps its task, and is named if it is forced out', async () => {
  const { add, prune } = tasksOnBus();
  add({ stored: { awaitsMerge: true }, work: { branch, submission: submission(1, 2) } });
  add({
    status: 'cancelled',
    work: { submission: submission(1, 3), snapshots: [{ project: '/shop', tree: tree(3) }] },
  });
  add({ status: 'cancelled', work: { branch: { ...branch, worktree: tmpdir() }, made: { branch: 'work' } } });
  const loose = [
    { id: 't2', reason: 'the work that it submitted was never merged' },
    { id: 't3', reason: `its worktree is still there: ${tmpdir()}` },
  ];
  const approved = { id: 't1', reason: 'it is approved, and not merged yet' };
  expect(await prune()).toMatchObject({ pruned: [], kept: [approved, ...loose], snapshots: 0 });
  expect(await prune({ force: true })).toMatchObject({
    pruned: ['t2', 't3'],
    kept: [approved],
    forced: loose,
    snapshots: 1,
  });
});

test('a merged task stays while a branch that is older than its merge must still pass its checks', async () => {
  const { add, prune, clock } = tasksOnBus();
  add({ status: 'in_progress', work: { branch } });
  const merge = { ts: new Date(++clock.now).toISOString() };
  add({ checklist: [{ text: 'Tests', command: 'npm test' }], stored: { merge }, work: { branch } });
  expect((await prune()).kept).toEqual([{ id: 't2', reason: 'its checks will be run when t1 is merged' }]);
});

test('whatever the links between tasks, none that stays misses a dependency, parent or subtask', async () => {
  const link = fc.option(fc.nat(), { nil: undefined, freq: 2 });
  const task = fc.record({
    status: fc.constantFrom('done', 'done', 'cancelled', 'pending'),
    needs: link,
    parent: link,
  });
  await fc.assert(
    fc.asyncProperty(fc.array(task, { minLength: 5, maxLength: 12 }), async (drafts) => {
      const { add, prune, remaining, bus } = tasksOnBus();
      const idOf = (number) => (number === undefined ? undefined : `t${1 + (number % drafts.length)}`);
      for (const { status, needs, parent } of drafts)
        add({ status, stored: { dependsOn: [idOf(needs) ?? []].flat(), parentId: idOf(parent) } });
      const all = selectTasks(bus.sql, 'true');
      const needed = new Set(all.filter(({ status }) => status === 'pending').map(({ id }) => id));
      for (const id of needed)
        for (const other of all) {
          const own = findTask(bus.sql, id);
          if (other.parentId === id || [own.parentId, ...own.dependsOn].includes(other.id)) needed.add(other.id);
        }
      await prune();
      expect(new Set(remaining())).toEqual(needed);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test('a task that gains a dependant in the middle of a prune stays', async () => {
  const { add, prune, bus, remaining } = tasksOnBus();
  for (let index = 0; index < 150; index++) add();
  let needed;
  const listener = bus.changed.on(() => {
    listener.dispose();
    [needed] = remaining();
    add({ status: 'pending', dependsOn: [needed] });
  });
  const { kept } = await prune();
  expect(kept).toEqual([{ id: needed, reason: 't151 depends on it' }]);
  expect(remaining()).toEqual([needed, 't151']);
});

test('a workflow goes with its task, and no id is given out again, not even an imported one', async () => {
  const { bus, person, prune, reopen } = tasksOnBus();
  const roles = { architect: 'ann', coder: 'bob', reviewer: 'cy', qa: 'di' };
  await person.call('createWorkflow', { title: 'Plan', ...roles });
  await person.call('updateTask', { id: 't1', status: 'cancelled' });
  bus.commit('importTasks', { items: [{ ...findTask(bus.sql, 't1'), id: 't2', workflowId: undefined }] });
  expect((await prune()).pruned).toEqual(['t1', 't2']);
  expect((await person.call('recover')).report.workflowsScanned).toBe(0);
  expect(reopen().commit('createTask', { title: 'Next', createdBy: 'ann', checklist: [], dependsOn: [] })).toBe('t3');
});

test('what was spent on a task goes with it, and who was who goes after 400 days', async () => {
  const { person, prune, spending, clock } = tasksOnBus();
  const usage = {
    model: 'claude-opus-4-7',
    input: 1000,
    output: 0,
    cacheRead: 0,
    cacheWrite5m: 0,
    cacheWrite1h: 0,
    webSearches: 0,
  };
  for (const id of ['t1', 't2']) {
    await person.call('createTask', { title: 'Work', assignee: 'bob' });
    spending.add({ session: 's', requests: [{ id, at: ++clock.now, ...usage }] }, 'bob');
    clock.now++;
    if (id === 't1') await person.call('updateTask', { id, status: 'cancelled' });
  }
  expect(spending.spentOnTask('t1')).toBeGreaterThan(0);
  await prune();
  expect(spending.spentOnTask('t1')).toBe(0);
  expect(spending.spentOnTask('t2')).toBeGreaterThan(0);
  expect(spending.timelines().work.bob.map(({ value }) => value)).toEqual(['t2']);
  spending.removeExpired();
  expect(Object.keys(spending.timelines().names)).toHaveLength(1);
  clock.now += 400 * DAY_MS;
  spending.removeExpired();
  expect(spending.timelines().names).toEqual({});
});
