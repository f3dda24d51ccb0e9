import { expect, test } from 'vitest';
import { EvictionPolicy } from '../../src/core/cache/files/eviction';
import { SegmentedIndex } from '../../src/core/cache/search/segmentedIndex';
import { countTerms } from '../../src/core/cache/search/tokenizer';

test.each([
  ['cache.getUserName(id)', 'cache getusername get user name id'],
  ['get_user_names', 'getusername get user name'],
  ['std::vector HTTPServer2', 'std vector httpserver2 http server'],
  ['Größe größe Привет', 'größe привет'],
  ['用户名', '用 户 名 用户 户名'],
])('%s is cut into: %s', (text, terms) => expect([...countTerms(text).keys()].join(' ')).toBe(terms));

test('scores are the same whichever segments the files are in', () => {
  const file = (index, extra = '') => ({
    path: `f${index}`,
    terms: countTerms(`${'common '.repeat(1 + (index % 7))} word${index % 13} ${extra}`),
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
