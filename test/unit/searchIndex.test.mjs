import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { DIST } from '../../scripts/sandbox.mjs';
import { EvictionPolicy } from '../../src/core/cache/files/eviction';
import { analyseFile } from '../../src/core/cache/search/relevance';
import { Searchers } from '../../src/core/cache/search/searchers';
import { SegmentedIndex } from '../../src/core/cache/search/segmentedIndex';
import { countTerms } from '../../src/core/cache/search/tokenizer';

test.each([
  ['cache.getUserName(id)', 'cach getusernam get user name id'],
  ['get_user_names', 'getusernam get user name'],
  ['std::vector HTTPServer2', 'std vector httpserver2 http server'],
  ['Größe größe Привет', 'gross привет'],
  ['Résumé resumes resuming', 'resum'],
  ['ガ カ', 'ガ カ'],
  ['用户名', '用 户 名 用户 户名'],
])('%s is cut into: %s', (text, terms) => expect([...countTerms(text).keys()].join(' ')).toBe(terms));

test('scores are the same whichever segments the files are in', () => {
  const file = (index, extra = '') => ({
    path: `f${index}`,
    ...analyseFile('file', `${'common '.repeat(1 + (index % 7))} word${index % 13} ${extra}`),
  });
  const files = Array.from({ length: 200 }, (_, index) => file(index, index % 10 ? '' : 'rare'));
  const [whole, pieces] = [new SegmentedIndex(), new SegmentedIndex()];
  whole.add(files);
  pieces.add([...files.map((_, index) => file(index, 'outdated')), file(999, 'rare')]);
  pieces.add(files.slice(30));
  for (const one of files.slice(0, 30)) pieces.add([one]);
  pieces.remove('f999');
  const terms = ['rare', 'common', 'word3', 'outdated'];
  expect(pieces.search(terms)).toEqual(whole.search(terms));
  expect(whole.search(terms).hits[0].path).toBe('f120');
  expect(pieces.pathsToRepack()).toHaveLength(30);
});

test.each([
  ['its name', 'cookie', { 'src/a.ts': 'cookie cookie', 'src/cookie.ts': 'cookie jar' }, 'src/cookie.ts'],
  ['its name alone', 'cookie', { 'src/a.ts': 'jar', 'src/cookie.ts': '' }, 'src/cookie.ts'],
  ['its folder', 'etag', { 'src/a.ts': 'etag etag', 'src/etag/index.ts': 'etag hash' }, 'src/etag/index.ts'],
  ['a function', 'retry', { 'a.py': 'retry(); retry()', 'b.py': 'def retry(): pass' }, 'b.py'],
  ['a Go method', 'retry', { 'a.go': 'retry(); retry()', 'b.go': 'func (c *C) Retry() error' }, 'b.go'],
  ['a Java method', 'retry', { 'A.java': 'retry(); retry();', 'B.java': '  void retry(int n) {' }, 'B.java'],
  ['another form of the word', 'parsing', { 'a.ts': 'other', 'b.ts': 'parsed' }, 'b.ts'],
  ['source over a test', 'retry', { 'a.test.ts': 'retry retry', 'b.ts': 'retry once' }, 'b.ts'],
  ['source over a Java test', 'retry', { 'ApiTest.java': 'retry retry', 'Latest.java': 'retry once' }, 'Latest.java'],
  ['source over a fixture', 'retry', { 'fixtures/a.ts': 'retry retry', 'src/b.ts': 'retry once' }, 'src/b.ts'],
  ['source over its bundle', 'retry', { 'dist/a.js': 'retry retry', 'lib/b.js': 'retry once' }, 'lib/b.js'],
  ['source over docs', 'retry', { 'a.md': 'retry retry', 'b.ts': 'retry once' }, 'b.ts'],
  ['a test that is asked for', 'retry tests', { 'a.ts': 'retry once', 'b.spec.ts': 'retry retry' }, 'b.spec.ts'],
  ['docs that are asked for', 'retry docs', { 'a.ts': 'retry once', 'b.md': 'retry retry' }, 'b.md'],
])('a file comes first for %s', (_, query, files, first) => {
  const index = new SegmentedIndex();
  index.add(Object.entries(files).map(([path, text]) => ({ path, ...analyseFile(path, text) })));
  expect(index.search([...countTerms(query).keys()]).hits[0].path).toBe(first);
});

test("an unused index's thread is ended, also after it was used again, and the next search gets a new one", async () => {
  const searchers = new Searchers(DIST, 50);
  const first = searchers.of('project');
  expect(searchers.of('project')).toBe(first);
  await once(first.worker, 'exit');
  const next = searchers.of('project');
  onTestFinished(() => next.worker.terminate());
  expect(next).not.toBe(first);
});

test('eviction keeps the working set through a large warm, and drops what is old or too much', () => {
  const now = 100 * 86_400_000;
  const entries = (prefix, count, more) =>
    Array.from({ length: count }, (_, index) => ({
      path: `${prefix}${index}`,
      weight: 1,
      frequency: 0,
      lastReadAt: now,
      ...more,
    }));
  const working = entries('hot', 90, { frequency: 2, lastReadAt: now - 86_400_000 });
  const policy = new EvictionPolicy();
  const victims = policy.choose([...working, ...entries('warmed', 1000)], 100, now);
  expect(victims).toHaveLength(990);
  expect(victims.filter((path) => path.startsWith('hot'))).toEqual([]);
  expect(policy.choose(entries('old', 1, { frequency: 9, lastReadAt: now - 30 * 86_400_000 }), 100, now)).toEqual([
    'old0',
  ]);
  expect(policy.earlierFrequency('old0')).toBe(9);
  expect(policy.choose(entries('large', 6, { weight: 10_000_000 }), 100, now)).toHaveLength(1);
});
