import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { expectFailure, sandbox } from '../support/sandbox.mjs';
import { BROKEN, CHECK, commit, numbered, team } from '../support/taskProject.mjs';

/** Each of these passes in its own worktree, and fails once it is merged without its ignored file. */
const CULPRIT = { 'local.json': '{}', 'src/culprit.js': "require('../local.json');\n" };

async function submitted(changes) {
  const box = sandbox();
  const shop = await team(box);
  // Each run in the clean checkout is logged, whether or not it passes.
  const counting = `if (/clean-checkout/.test(__dirname)) require('fs').appendFileSync(process.env.HOME + '/runs', '.');`;
  box.write('check.js', counting + box.read('check.js'));
  shop.git('commit', '-am', 'Count the runs');
  const ids = [];
  for (const [index, files] of changes.entries()) {
    const { id } = await shop.started(`Task ${index + 1}`, files ?? { [`src/task${index + 1}.js`]: '' });
    await shop.submit(id);
    ids.push(id);
  }
  const runs = () => (existsSync(join(box.home, 'runs')) ? readFileSync(join(box.home, 'runs'), 'utf8').length : 0);
  const land = (...args) => box.oracle(['task', 'land', ...args, '-a', 'lead']);
  const subjects = () => shop.git('log', '--reverse', '--format=%s').trim().split('\n').slice(2);
  /** Every commit that main has pointed at since. */
  const stops = () => shop.git('reflog', '--format=%H', 'main').trim().split('\n').slice(0, -2);
  return { box, ...shop, ids, runs, land, subjects, stops };
}

test('eight good tasks land with one run of the check, each as its own commit', async () => {
  const { box, git, ids, land, runs, subjects, stops, passes, tip, get } = await submitted(Array(8).fill());
  const { code, stdout } = await land(...ids, '--json');
  expect(code).toBe(0);
  expect(runs()).toBe(1);
  expect(subjects()).toEqual(ids.map((_, index) => `Task ${index + 1}`));
  expect(stops()).toEqual([passes().at(-1)]);
  expect(JSON.parse(stdout).map(({ merge }) => merge.commit)).toEqual(
    git('rev-list', '--reverse', '-8', 'main').trim().split('\n'),
  );
  expect(await get('t1')).toMatchObject({ checklist: [{ verification: { commit: tip() } }] });
  expect(git('status', '--short') + git('branch', '--list', 'oracle/*')).toBe('');
  expect(await box.ok(['task', 'land', 't1', '-a', 'lead'])).toContain('merged already');
});

test.each([0, 6])('a culprit at place %i of eight goes back, and the rest land in at most six runs', async (at) => {
  const { ids, land, runs, subjects, stops, passes, get, mailOf } = await submitted(Array(8).fill().with(at, CULPRIT));
  const { code, stdout } = await land(...ids);
  expect(code).toBe(1);
  expect(stdout).toMatch(new RegExp(`${ids[at]} has not landed. ${ids[at]} went back[^]*local.json`));
  expect(runs()).toBeLessThanOrEqual(6);
  expect(subjects()).toEqual(ids.map((_, index) => `Task ${index + 1}`).toSpliced(at, 1));
  expect(passes()).toEqual(expect.arrayContaining(stops()));
  const { status, assignee } = await get(ids[at]);
  expect(status).toBe('in_progress');
  expect(await mailOf(assignee)).toContain("Cannot find module '../local.json'");
});

test('a task is judged only against what really lands', async () => {
  const list = (text) => ({ 'src/list.js': numbered({ 5: text }) });
  const uses = { 'src/uses.js': "if (require('./price.js').price() !== 1) throw new Error('dearer');" };
  const dearer = { 'src/price.js': 'exports.price = () => 2;\n' };
  const { ids, land, subjects, get } = await submitted([
    { ...CULPRIT, ...list('one') },
    list('two'),
    uses,
    list('four'),
    dearer,
  ]);
  const outcomes = JSON.parse((await land(...ids, '--json')).stdout);
  // The second conflicts only with the first, which does not land.
  expect(subjects()).toEqual(['Task 2', 'Task 3']);
  expect(outcomes.map(({ error }) => error?.message.replace(/.*since /, ''))).toEqual([
    'its check fails on the merged files:',
    undefined,
    undefined,
    'it conflicts with main:',
    'its check fails on the merged files:',
  ]);
  expect(outcomes[3].error.evidence).toBe('src/list.js, which t2 changed too');
  expect(readFileSync(join((await get('t5')).worktree, 'src/uses.js'), 'utf8')).toContain('dearer');
});

test("the batch is checked with every task's checks, and an uncommitted file stops only the task that would overwrite it", async () => {
  const { box, land, subjects, started, submit } = await submitted([undefined, { 'README.md': 'new' }]);
  await box.ok(['config', 'set', 'allowedCommands', JSON.stringify([CHECK, 'node alone.js'])]);
  const alone = { 'alone.js': `if (require('fs').existsSync('src/late.js')) ${BROKEN}` };
  await submit((await started('Alone', alone, { checks: ['node alone.js'] })).id);
  await submit((await started('Late', { 'src/late.js': '' })).id);
  box.write('README.md', "the user's edit");
  const outcomes = JSON.parse((await land('t1', 't2', 't3', 't4', '--json')).stdout);
  expect(outcomes.map(({ error }) => error?.code)).toEqual([undefined, 'target_busy', undefined, 'sent_back']);
  expect(outcomes[3].error.message).toContain('the check of t3 fails');
  expect(subjects()).toEqual(['Task 1', 'Alone']);
  expect(box.read('README.md')).toBe("the user's edit");
});

test('nothing is approved if one of the tasks is unknown, not submitted or not yours', async () => {
  const { box, land, get, started } = await submitted([undefined]);
  await started('Open', {});
  await expectFailure(land('t1', 't9', '--json'), 'not_found');
  await expectFailure(land('t1', 't2', '--json'), 'wrong_state');
  await expectFailure(box.oracle(['task', 'land', 't1', '-a', 'other', '--json']), 'not_permitted');
  await expectFailure(land('t1', '--pr', '--json'), 'no_remote');
  expect((await get('t1')).status).toBe('review');
});

test('no task is blamed for a target that is broken itself', async () => {
  const { box, git, land, get } = await submitted([undefined, undefined]);
  commit(git, box.project, { 'src/broken.js': BROKEN });
  await expectFailure(land('t1', 't2', '--json'), 'target_broken');
  expect([(await get('t1')).awaitsMerge, (await get('t2')).awaitsMerge]).toEqual([true, true]);
});
