import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import initSqlJs from 'sql.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { stateFolder } from '../../src/core/storage/stateFolder';
import { Books, copyOfBooks } from '../../src/core/usage/books/books';
import { savedSince, savingsOperations } from '../../src/core/usage/ledger';
import { planOperations } from '../../src/core/usage/planOperations';
import * as priceTable from '../../src/core/usage/priceTable';
import { Prices } from '../../src/core/usage/prices';
import { NO_USAGE } from '../../src/core/usage/requests';
import { Spending, timelinesIn } from '../../src/core/usage/spending';
import { coreBus } from '../support/coreBus.mjs';

const engine = await initSqlJs();
const NOW = Date.parse('2026-06-01T13:00Z');
const costing = (id, usd, at = NOW) => ({ id, at, model: 'claude-opus-4-7', ...NO_USAGE, output: usd * 40_000 });

/** Each `open` is a new hub's, with nothing closed or flushed before it. */
function stateWith(files = {}) {
  const state = stateFolder(fs.mkdtempSync(join(tmpdir(), 'oracle-books-')));
  fs.mkdirSync(state.root);
  onTestFinished(() => fs.rmSync(state.home, { recursive: true }));
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(state[name], text);
  function open() {
    const books = new Books(state, { engine, now: () => NOW, assertOwner() {}, log() {} });
    onTestFinished(() => books.close());
    return { books, spending: new Spending(books, () => new Prices(priceTable)) };
  }
  return { state, open };
}

function spendOnTask({ spending }, ...requests) {
  spending.noteWork({ name: 'coder', task: 't1', from: 0 });
  for (const request of requests) spending.add({ session: 's1', requests: [request] }, 'coder');
}

test('spend is on disk once it is acknowledged, and a report that is sent again adds nothing', () => {
  const { open } = stateWith();
  spendOnTask(open(), costing('a', 1));
  const next = open();
  spendOnTask(next, costing('a', 1), costing('b', 2));
  expect(next.spending.spentOnTask('t1')).toBe(3);
});

test('two requests whose ids have one checksum both count', () => {
  const opened = stateWith().open();
  expect(crc32('plumless')).toBe(crc32('buckeroo'));
  spendOnTask(opened, costing('plumless', 1), costing('buckeroo', 1));
  expect(opened.spending.spentOnTask('t1')).toBe(2);
});

test('savings are on disk once they are acknowledged, and count once if they are sent again', () => {
  const { open } = stateWith();
  const entry = { day: '2026-06-01', tally: { hits: 2 }, files: {} };
  const call = { caller: { role: 'agent', instance: 'one' }, request: 'request 1' };
  savingsOperations.addSavings.run({ ...call, books: open().books }, entry);
  const { books } = open();
  savingsOperations.addSavings.run({ ...call, books }, entry);
  expect(savedSince(books.sql)).toEqual({ hits: 2 });
});

test('a damaged record costs only itself, and is reported', () => {
  const { state, open } = stateWith();
  spendOnTask(open(), costing('first', 1), costing('second', 2), costing('third', 4));
  const journal = join(state.books, fs.readdirSync(state.books)[0]);
  fs.writeFileSync(journal, fs.readFileSync(journal, 'utf8').replace('second', 'sekond'));
  const { books, spending } = open();
  expect(spending.spentOnTask('t1')).toBe(5);
  expect(books.newDamage).toContainEqual(expect.stringContaining('1 damaged line'));
});

test('a copy has what the hub has, and writes nothing', () => {
  const { state, open } = stateWith();
  expect(timelinesIn(copyOfBooks(state, engine)).work).toEqual({});
  expect(fs.readdirSync(state.root)).toEqual([]);
  spendOnTask(open(), costing('a', 1));
  expect(timelinesIn(copyOfBooks(state, engine)).work).toEqual({ coder: [{ from: 0, value: 't1' }] });
});

test('books in format 3 open whole', () => {
  const { state, open } = stateWith();
  fs.cpSync(join(import.meta.dirname, '../fixtures/books-3'), state.books, { recursive: true });
  const { books, spending } = open();
  expect(books.newDamage).toEqual([]);
  expect(spending.spentOnTask('t1')).toBe(2);
  expect(spending.usageOf('coder')).toMatchObject({ spentUsd: 3, contextTokens: 200_000 });
  expect(savedSince(books.sql)).toEqual({ hits: 3 });
});

describe('the files of earlier releases', () => {
  const spending = fs.readFileSync(join(import.meta.dirname, '../fixtures/spending-1.json'), 'utf8');

  test('are taken in once, and left as they are', () => {
    const { state, open } = stateWith({ spending, savings: '{"days": {"2026-06-01": {"hits": 3}}}' });
    open();
    const opened = open();
    expect(opened.spending.spentOnTask('t1')).toBe(2);
    expect(opened.spending.spentOnDay('2026-06-01')).toBe(3);
    expect(opened.spending.announcedOf('t1')).toMatchObject({ limitUsd: 2.5, percent: 80 });
    expect(savedSince(opened.books.sql)).toEqual({ hits: 3 });
    expect(fs.readFileSync(state.spending, 'utf8')).toBe(spending);
  });

  test('keep a request that they have counted from counting again', () => {
    const opened = stateWith({ spending: spending.replace('13i5hd9', crc32('a').toString(36)) }).open();
    spendOnTask(opened, costing('a', 1));
    expect(opened.spending.spentOnTask('t1')).toBe(2);
  });

  test.each([
    ['a field of the wrong type', spending.replace('"tokens":200000', '"tokens":"many"'), 'has 1 damaged value'],
    ['a list that is none', spending.replace('[["t1 2.5",80]]', '7'), 'has 1 damaged value'],
    ['its end cut off', spending.slice(0, -40), 'is not whole'],
  ])('lose only what is damaged, with %s', (_, text, report) => {
    const opened = stateWith({ spending: text }).open();
    expect(opened.spending.spentOnTask('t1')).toBe(2);
    expect(opened.spending.usageOf('coder').spentUsd).toBe(3);
    expect(opened.books.newDamage).toEqual([expect.stringContaining(report)]);
  });

  test('lose only the counter of savings that is damaged', () => {
    const { books } = stateWith({ savings: '{"days": {"2026-06-01": {"hits": 3, "misses": null}}}' }).open();
    expect(savedSince(books.sql)).toEqual({ hits: 3 });
  });
});

describe('budgets', () => {
  async function budgeted() {
    const { named, connect, clock, bus, settings } = coreBus();
    const [coder, person] = [await named('coder'), connect('person')];
    await person.call('createTask', { title: 'Cart', assignee: 'coder', budget: 10 });
    const spend = (usd, more) =>
      coder.call('reportUsage', {
        session: 's1',
        requests: [{ ...costing(`r${++clock.now}`, usd, clock.now), ...more }],
      });
    const subjects = () =>
      bus.sql
        .all("SELECT content ->> 'subject' AS subject FROM messages WHERE recipient = 'human'")
        .map(({ subject }) => subject);
    return { person, spend, subjects, settings };
  }

  test("a task's warns again when it is set back to an earlier amount", async () => {
    const { person, spend, subjects } = await budgeted();
    await spend(10);
    for (const budget of [50, 10]) await person.call('updateTask', { id: 't1', budget });
    await spend(1);
    await spend(1);
    expect(subjects()).toEqual(Array(2).fill('Task t1 has reached 100% of its budget'));
  });

  test('so does the daily one', async () => {
    const { spend, subjects, settings } = await budgeted();
    for (const limit of [1, 50, 1, 1]) {
      settings().dailyBudgetUsd = limit;
      await spend(1);
    }
    expect(subjects()).toEqual(Array(2).fill(expect.stringMatching(/^Today .* 100%/)));
  });

  test('say once that they cannot count a model with no price', async () => {
    const { spend, subjects } = await budgeted();
    await spend(1, { model: 'odd' });
    await spend(1, { model: 'odd' });
    expect(subjects()).toEqual(['Budgets leave out a model']);
  });
});

describe("a plan's readings", () => {
  const reading = (at, usedPercent) => ({ client: 'one', windowMinutes: 300, usedPercent, resetsAt: NOW + 1000, at });
  const report = (hub, ...readings) => planOperations.reportPlan.run(hub, { readings });
  const stored = (hub) => planOperations.plans.run(hub, { withPast: true }).map((each) => [each.at, each.usedPercent]);

  test('are on disk once acknowledged, with only the ends of a run that says the same', () => {
    const { open } = stateWith();
    report(open(), reading(1, 5), reading(2, 5), reading(3, 5), reading(4, 6), reading(4, 6));
    report(open(), reading(2, 5));
    expect(stored(open())).toEqual([
      [1, 5],
      [3, 5],
      [4, 6],
    ]);
  });

  test('are the latest 1,000 of a window', () => {
    const hub = stateWith().open();
    report(hub, ...Array.from({ length: 1005 }, (_, index) => reading(index + 1, index % 100)));
    expect(stored(hub).map(([at]) => at)).toEqual(Array.from({ length: 1000 }, (_, index) => index + 6));
  });

  test('are never from the future', () => {
    const hub = stateWith().open();
    report(hub, reading(2 * NOW, 5));
    expect(stored(hub)).toEqual([[NOW, 5]]);
  });
});
