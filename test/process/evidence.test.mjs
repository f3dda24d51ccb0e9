import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.mjs';
import { BROKEN, commit, priceTest, team, testedProject, TESTS } from '../support/taskProject.mjs';

const TAX = { 'src/tax.js': 'exports.tax = 5;\n' };
const TAX_TEST = { 'test/tax.js': "require('assert').equal(require('../src/tax.js').tax, 5);\n" };
const DEARER = { 'src/price.js': 'exports.price = () => 2;\n' };
const INLINE = (sum) => `fn sum() { ${sum} }\n#[cfg(test)]\nmod tests { #[test] fn sums() { ${sum} } }\n`;

test('the two questions are answered, or said to have no answer', { timeout: 240_000 }, async () => {
  const box = sandbox();
  const shop = await team(box, {}, testedProject(box));
  commit(shop.git, box.project, { 'src/lib.rs': INLINE(1) });
  const cases = [
    ['a tested change', { ...TAX, ...TAX_TEST }, true, true],
    ['a test that shows nothing', { ...TAX, 'test/tax.js': '// passes\n' }, false, true],
    ['no test', TAX, null, true],
    ['only a test', { 'test/more.js': priceTest(1) }, null, true],
    ['a changed expectation', { ...DEARER, 'test/price.js': priceTest(2) }, true, false, true],
    ['a deleted test', { ...DEARER, 'test/price.js': null }, null, false, true],
    ['a new test that ends the run', { ...DEARER, 'test/a.js': 'process.exit(0);' }, false, false, true],
    ['a changed runner', { ...DEARER, 'run.js': '' }, null, null],
    ['tests among the code', { 'src/lib.rs': INLINE(2) }, null, null, true],
    ['a source whose name ends in "tests"', { 'src/contests.js': '' }, null, true],
    ['a check that runs no test', { ...DEARER, 'test/price.js': priceTest(2) }, null, null, true, ['node check.js']],
    [
      'a check of an old test and a new one',
      { ...TAX, ...TAX_TEST },
      true,
      true,
      undefined,
      ['node --test test/price.js test/tax.js'],
    ],
    ['a check of only the new test', { ...TAX, ...TAX_TEST }, true, null, undefined, ['node test/tax.js']],
    ['no check', { ...TAX, ...TAX_TEST }, null, null, undefined, []],
  ];
  const found = [];
  for (const [title, files, , , , checks = [TESTS]] of cases) {
    const written = Object.entries(files).filter(([, text]) => text !== null);
    const { id, worktree } = await shop.started(title, Object.fromEntries(written), { checks });
    for (const path of Object.keys(files).filter((each) => files[each] === null)) rmSync(join(worktree, path));
    await shop.submit(id);
    const { evidence } = await box.json(['task', 'review', id, '--evidence-only', '-a', 'lead']);
    found.push([
      title,
      evidence.newTestsFailWithoutChange,
      evidence.oldTestsPassWithChange,
      evidence.changesExpectations,
    ]);
  }
  expect(found).toEqual(cases.map(([title, , fails, passes, holds]) => [title, fails, passes, holds]));
  expect(shop.git('status', '--short')).toBe('');
  expect(await box.ok(['task', 'get', 't10'])).toContain('it adds or changes no test');

  const words =
    /new tests fail without its change[^]*own tests, as of \w{7}, fail with its change. It has changed test\/price.js[^]*2 == 1/;
  expect(await box.ok(['task', 'get', 't5'])).toMatch(words);
  expect(await box.ok(['task', 'diff', 't5'])).toMatch(words);
  expect(await shop.lead.text('oracle_task_get', { id: 't5' })).toMatch(words);
  expect(await box.ok(['task', 'list'])).toMatch(/^t5 .*changes what the tests expect/m);
});

test('it is of the target as it is now, and of that submission alone', async () => {
  const box = sandbox();
  const shop = await team(box, {}, testedProject(box));
  const evidenceOf = async (id) => (await box.json(['task', 'review', id, '--evidence-only', '-a', 'lead'])).evidence;
  const { id } = await shop.started('Tax', { ...TAX, ...TAX_TEST }, { checks: [TESTS] });
  await shop.submit(id);

  commit(shop.git, box.project, { 'test/untaxed.js': `if (require('fs').existsSync('src/tax.js')) ${BROKEN}` });
  // Its own tests hide nothing, so a merge would send it back.
  expect(await evidenceOf(id)).toMatchObject({ oldTestsPassWithChange: false, target: shop.tip() });
  expect(await evidenceOf(id)).not.toHaveProperty('changesExpectations');

  commit(shop.git, box.project, { 'test/untaxed.js': BROKEN });
  expect(await evidenceOf(id)).toMatchObject({ newTestsFailWithoutChange: null, oldTestsPassWithChange: null });
  expect(await box.ok(['task', 'get', id])).toContain('they fail on the target too');

  await shop.task('close', id, '--reject');
  await shop.submit(id);
  expect(await box.json(['task', 'get', id])).not.toHaveProperty('evidence');
});
