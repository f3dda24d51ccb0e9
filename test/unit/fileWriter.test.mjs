import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ChangedMeanwhile, FileWriter } from '../../src/core/cache/edits/fileWriter';
import { Journal } from '../../src/core/storage/journal';

function scene() {
  const root = fs.mkdtempSync(join(tmpdir(), 'oracle-writer-'));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  const [state, path] = [join(root, 'state'), join(root, 'file')];
  fs.mkdirSync(state);
  fs.writeFileSync(path, 'old content');
  /** Leaves the log as a hub that was killed in the middle of `act` would, and starts the next one. */
  const crashDuring = (act) => {
    new Journal(join(state, 'changes.log')).append({ state: 'acting', request: 'r', result: 'done', act });
    return new FileWriter(state, () => {});
  };
  return { root, state, path, crashDuring };
}

test('a rename that was not reached is undone, and one that was is remembered', () => {
  const { root, crashDuring } = scene();
  const temporary = join(root, 'temporary');
  fs.writeFileSync(temporary, 'new');
  expect(crashDuring({ kind: 'rename', temporary }).resultOf('r')).toBeUndefined();
  expect(fs.existsSync(temporary)).toBe(false);
  expect(crashDuring({ kind: 'rename', temporary }).resultOf('r')).toBe('done');
});

test.each([
  ['half written', 'NEW content', 'old content', undefined],
  ['wholly written', 'NEW', 'NEW', 'done'],
  ['changed by someone else since', 'theirs', 'theirs', 'done'],
])('a hard-linked file that was %s', (_, found, expected, result) => {
  const { state, path, crashDuring } = scene();
  for (const [file, text] of [
    [join(state, 'before'), 'old content'],
    [join(state, 'after'), 'NEW'],
    [path, found],
  ])
    fs.writeFileSync(file, text);
  expect(crashDuring({ kind: 'inPlace', path }).resultOf('r')).toBe(result);
  expect(fs.readFileSync(path, 'utf8')).toBe(expected);
});

test('a file that something else changed meanwhile is not overwritten', () => {
  const { root, state, path } = scene();
  const earlier = { bytes: fs.readFileSync(path), stats: fs.statSync(path, { bigint: true }) };
  fs.appendFileSync(path, ' and theirs');
  expect(() =>
    new FileWriter(state, () => {}).replace('r', 'done', { path, bytes: Buffer.from('ours'), earlier, umask: 0 }),
  ).toThrow(ChangedMeanwhile);
  expect(fs.readFileSync(path, 'utf8')).toBe('old content and theirs');
  expect(fs.readdirSync(root)).toEqual(['file', 'state']);
});
