import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import initSqlJs from 'sql.js';
import { expect, onTestFinished, test } from 'vitest';
import { RecordStore } from '../../src/core/storage/recordStore';

const engine = await initSqlJs();
const rules = {
  add({ sql, newId }, { text, thenFail }) {
    const id = newId('n');
    sql.run('INSERT INTO notes VALUES (?, ?)', id, text);
    if (thenFail) throw new Error('refused');
    return id;
  },
};

function storeFolder(minJournalBytes) {
  const folder = fs.mkdtempSync(join(tmpdir(), 'oracle-store-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const prepare = (sql) => sql.run('CREATE TABLE IF NOT EXISTS notes (id, text)');
  const open = () =>
    new RecordStore({ folder, engine, prepare, rules, now: () => 1, assertOwner() {}, log() {}, minJournalBytes });
  const files = (prefix) =>
    fs
      .readdirSync(folder)
      .filter((name) => name.startsWith(prefix))
      .sort()
      .map((name) => join(folder, name));
  const fill = (count) => {
    const store = open();
    for (let index = 1; index <= count; index++) store.commit('add', { text: `note ${index}` }, `r${index}`);
    store.close();
  };
  return { open, files, fill };
}

const ids = (store) => store.sql.all('SELECT id FROM notes').map(({ id }) => id);
const corrupt = (path, from, to) => fs.writeFileSync(path, fs.readFileSync(path, 'latin1').replace(from, to), 'latin1');

test('records survive snapshots and restarts, and old generations go', () => {
  const { open, files, fill } = storeFolder(1000);
  fill(400);
  const store = open();
  expect(ids(store)).toHaveLength(400);
  expect(files('snapshot')).toHaveLength(2);
  expect(files('journal')).toHaveLength(2);
  expect(store.warnings()).toEqual([]);
});

test('a resend after a restart gets its first result and adds nothing', () => {
  const { open, fill } = storeFolder(1000);
  fill(100);
  const store = open();
  expect(store.commit('add', { text: 'again' }, 'r3')).toBe('n3');
  expect(store.commit('add', { text: 'again' }, 'r100')).toBe('n100');
  expect(ids(store)).toHaveLength(100);
});

test('a refused change leaves nothing, not even a used id', () => {
  const { open } = storeFolder();
  const store = open();
  expect(() => store.commit('add', { text: 'x', thenFail: true })).toThrow('refused');
  store.commit('add', { text: 'y' });
  expect(ids(store), 'before a restart').toEqual(['n1']);
  expect(ids(open()), 'after a restart').toEqual(['n1']);
});

test('a torn last record is cut off quietly', () => {
  const { open, files, fill } = storeFolder();
  fill(3);
  const [journal] = files('journal');
  fs.truncateSync(journal, fs.statSync(journal).size - 9);
  open().commit('add', { text: 'after' });
  const store = open();
  expect(store.sql.all('SELECT text FROM notes').map(({ text }) => text)).toEqual(['note 1', 'note 2', 'after']);
  expect(store.warnings()).toEqual([]);
});

test('damage in the middle of the journal is kept and reported, and later records keep their ids', () => {
  const { open, files, fill } = storeFolder();
  fill(4);
  corrupt(files('journal')[0], 'note 2', 'nope 2');
  const store = open();
  expect(ids(store)).toEqual(['n1', 'n3', 'n4']);
  expect(store.warnings().join()).toMatch(/1 damaged line.*1 stored change could not be recovered/);
  expect(files('journal').some((path) => path.endsWith('.damaged'))).toBe(true);
});

test('a damaged snapshot is kept and reported, and costs no record', () => {
  const { open, files, fill } = storeFolder(1000);
  fill(400);
  corrupt(files('snapshot').at(-1), 'note 17', 'nope 17');
  const store = open();
  expect(ids(store)).toHaveLength(400);
  expect(store.warnings()).toEqual([expect.stringMatching(/snapshot-.* was damaged/)]);
});
