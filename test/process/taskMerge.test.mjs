import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitIn } from '../support/npmProject.mjs';
import { expectFailure, refusal, sandbox } from '../support/sandbox.mjs';
import { BROKEN, keptFiles, numbered, team, writeIn } from '../support/taskProject.mjs';

test('merge commits as the user, checks the merged files, moves the target and cleans up, and only then are dependants ready', async () => {
  const box = sandbox();
  const { git, tip, passes, lead, create, approved, task, get, mailOf } = await team(box);
  const { id, worktree, agent } = await approved('Add tax', { 'src/tax.js': '// tax\n' });
  const next = await create('Use tax', { dependsOn: [id], assignee: 'later' });
  expect(await box.ok(['claim', 'src/tax.js', '-a', agent])).toContain('tax.js');
  await expectFailure(task('start', next, '--no-launch', '--json'), 'not_ready', /waits for t1/);
  await expectFailure(box.oracle(['task', 'merge', id, '-a', agent, '--json']), 'not_permitted');
  box.write('main.txt', 'from main');
  git('add', '.');
  git('commit', '-m', 'Go on');
  writeIn(box.project, { 'README.md': 'uncommitted', '.git/hooks/commit-msg': '#!/bin/sh\necho Hooked: yes >> "$1"' });

  expect((await task('merge', id)).stdout).toMatch(
    /^t1 done.*merged as \w{7}\)\nIt is in main.\nRemoved its worktree and branch/,
  );
  expect(passes().at(-1)).toBe(tip());
  expect(git('log', '-1', '--format=%an: %B', 'main')).toBe('The User: Add tax\n\nIt is done.\nHooked: yes\n\n');
  expect(git('status', '--short')).toBe(' M README.md\n');
  expect(git('branch', '--format=%(refname:short)')).toBe('main\n');
  expect(existsSync(worktree)).toBe(false);
  expect(await get(id)).toMatchObject({ status: 'done', merge: { commit: tip(), isByHand: false } });
  expect(await lead.text('oracle_claim')).not.toContain('tax.js');
  expect(await mailOf('later')).toContain('t2 is ready to start');
  expect((await task('merge', id)).stdout).toContain('merged already');
});

test('two merges at once take turns, and a conflict goes back to a worker who needs no git', async () => {
  const box = sandbox();
  const { git, approved, submit, approve, task, get, mailOf, lead } = await team(box);
  const both = [
    await approved('First', { 'src/list.js': numbered({ 2: 'first' }) }),
    await approved('Second', { 'src/list.js': numbered({ 2: 'second' }) }),
  ];
  const outcomes = await Promise.all(both.map(({ id }) => task('merge', id)));
  expect(outcomes.map(({ code }) => code).sort()).toEqual([0, 1]);
  const lost = outcomes.findIndex(({ code }) => code === 1);
  const { id, worktree, agent } = both[lost];
  expect(outcomes[lost].stderr).toMatch(/went back to .* conflicts with main:\nsrc\/list.js/);
  expect(await get(id)).toMatchObject({ status: 'in_progress' });
  expect(await mailOf(agent)).toMatch(/came back[^]*conflicts in:\n> src\/list.js/);
  expect(git('log', '--oneline', 'main').trim().split('\n')).toHaveLength(2);

  await expectFailure(
    box.oracle(['task', 'submit', id, '-a', agent, '--summary', 'No.', '--json']),
    'conflict',
    /Conflict markers are left in src\/list.js/,
  );
  writeIn(worktree, { 'src/list.js': numbered({ 2: 'both' }) });
  expect(await submit(id)).toContain('up to date with main');
  expect(await lead.text('oracle_task_get', { id, diff: 'all' })).toMatch(/\n-\/\/ (first|second)\n\+\/\/ both/);
  await approve(id);
  expect((await task('merge', id)).code).toBe(0);
  expect(box.read('src/list.js')).toBe(numbered({ 2: 'both' }));
});

test('tasks that pass alone and fail together are not both merged, even if the second has no check', async () => {
  const box = sandbox();
  const { tip, approved, started, submit, task, get, mailOf } = await team(box);
  const usesPrice = { 'src/total.js': 'require("./price").price();\n' };
  const checked = await approved('Total', usesPrice);
  const unchecked = await approved('Total again', usesPrice, { checks: [] });
  const late = await started('Late', { 'src/price.js': '// late\n' });
  expect(
    (await task('merge', (await approved('Rename', { 'src/price.js': 'exports.cost = () => 1;\n' })).id)).code,
  ).toBe(0);
  const before = tip();

  await expectFailure(
    task('merge', checked.id, '--json'),
    'sent_back',
    /its check fails on the merged files[^]*price is not a function/,
  );
  await expectFailure(task('merge', unchecked.id, '--json'), 'sent_back', /the check of t4 fails[^]*--only-own-checks/);
  expect(tip()).toBe(before);
  expect(await get(checked.id)).toMatchObject({ status: 'in_progress', checklist: [{ done: false }] });
  expect(await mailOf(checked.agent)).toContain('price is not a function');
  expect(await submit(late.id)).toContain('1 commit behind main, and conflicts with it in src/price.js');
});

test("merge refuses files that were not approved, and never overwrites one of the user's", async () => {
  const box = sandbox();
  const { git, tip, approved, task } = await team(box);
  const { id, worktree } = await approved('Tax', { 'src/tax.js': '// tax\n', 'README.md': 'new', '.env': 'A=1' });
  const before = tip();
  git('config', 'merge.autoStash', 'true');

  writeIn(worktree, { 'src/late.js': BROKEN });
  await expectFailure(task('merge', id, '--json'), 'files_changed', /changed since it was approved: src\/late.js/);
  rmSync(join(worktree, 'src/late.js'));
  writeIn(box.project, { '.git/hooks/pre-commit': '#!/bin/sh\necho no tabs; exit 1' });
  await expectFailure(task('merge', id, '--json'), 'commit_failed', /would not commit[^]*no tabs/);
  rmSync(box.path('.git/hooks/pre-commit'));
  for (const path of ['README.md', 'src/tax.js']) {
    box.write(path, 'mine');
    await expectFailure(task('merge', id, '--json'), 'target_busy', new RegExp(`main is untouched[^]*${path}`));
    expect(box.read(path)).toBe('mine');
    git('checkout', '.');
  }
  expect(tip()).toBe(before);
  expect(git('stash', 'list')).toBe('');

  git('switch', '-c', 'elsewhere');
  expect((await task('merge', id)).stdout).toMatch(/merged as[^]*Left out.*\.env[^]*are kept .*: \.env/);
  expect(git('ls-tree', '-r', '--name-only', 'main')).toMatch(/^(?![^]*\.env)[^]*src\/tax.js/);
  expect(keptFiles(box)).toEqual({ '.env': 'A=1' });
  expect(tip('elsewhere')).toBe(before);
});

test('a merge by hand is noticed or can be marked, and a worktree stays while an agent or unmerged work is in it', async () => {
  const box = sandbox();
  const { git, tip, approved, task, get } = await team(box);
  const squashed = await approved('Tax', { 'src/tax.js': '// tax\n' });
  const rewritten = await approved('Fee', { 'src/fee.js': '// fee\n' });
  expect(await get(squashed.id)).toMatchObject({ awaitsMerge: true });
  git('merge', '--squash', squashed.branch);
  box.write('src/fee.js', '// another fee\n');
  git('add', '.');
  git('commit', '-m', 'Tax (#1)');

  expect(await box.ok(['task', 'list'])).toMatch(/t2 done.*not merged yet\)\nt1 done.*merged by hand, unchecked, as/);
  expect(await get(squashed.id)).toMatchObject({ merge: { commit: tip() } });
  const visitor = await box.agent({ cwd: squashed.worktree });
  await visitor.text('oracle_msg_register', { name: 'visitor' });
  expect((await task('merge', squashed.id)).stdout).toContain('visitor is still there');
  await visitor.close();
  expect((await task('merge', squashed.id)).stdout).toContain('Removed its worktree and branch');
  expect((await task('merge', rewritten.id, '--already-merged')).stdout).toMatch(
    /merged by hand[^]*has commits that main lacks/,
  );
});

test('a conflict that the worker leaves as it had it is merged once the reviewer has been told, even with no markers', async () => {
  const box = sandbox();
  const { git, approved, submit, approve, task, mailOf } = await team(box);
  box.write('logo.bin', '\0old');
  git('add', '.');
  git('commit', '-m', 'Logo');
  const { id, agent } = await approved('Logo', { 'logo.bin': '\0task' });
  box.write('logo.bin', '\0main');
  git('commit', '-am', 'Another logo');
  git('branch', '-m', 'trunk');

  await expectFailure(task('merge', id, '--json'), 'no_target', /main.*no longer exists[^]*--into/);
  await expectFailure(task('merge', id, '--into', 'trunk', '--json'), 'sent_back', /conflicts with trunk:\nlogo.bin/);
  expect(await mailOf(agent)).toMatch(/no markers.*logo.bin/);
  expect(await submit(id)).toContain('undoes what trunk did to: logo.bin');
  await approve(id);
  expect((await task('merge', id)).code).toBe(0);
  expect(box.read('logo.bin')).toBe('\0task');

  await task('update', id, '--status', 'pending');
  box.write('README.md', "the person's");
  expect(await box.ok(['task', 'diff', id])).not.toContain('README.md');
});

test('no check passes on files that would not be merged: a secret file, a submodule or another branch', async () => {
  const box = sandbox();
  const { git, tip, approved, started, approve, submit, task } = await team(box);
  const secret = await approved('Sign', {
    'test.key': 'k',
    'src/sign.js': 'require("fs").readFileSync("test.key");\n',
  });
  const before = tip();
  await expectFailure(task('merge', secret.id, '--json'), 'sent_back', /its check fails[^]*ENOENT/);
  expect(readFileSync(join(secret.worktree, 'test.key'), 'utf8')).toBe('k');

  const left = await started('Tax', { 'src/tax.js': '// tax\n' });
  const there = gitIn(box, left.worktree);
  await submit(left.id);
  there('add', '.');
  there('commit', '-m', 'Tax');
  there('switch', '-c', 'next', 'main');
  writeIn(left.worktree, { 'src/next.js': '// not submitted\n' });
  await approve(left.id);
  expect((await task('merge', left.id)).stdout).toContain('is kept, since it has uncommitted files: src/next.js');
  expect(git('diff', '--name-only', before, tip())).toBe('src/tax.js\n');

  git('clone', '.', '../library');
  const inner = await started('Library', {});
  gitIn(box, inner.worktree)('submodule', 'add', box.path('../library'), 'library');
  writeIn(inner.worktree, { 'library/README.md': 'edited' });
  await expect(submit(inner.id)).rejects.toThrow(
    refusal('dirty_submodule', 'uncommitted changes in the submodule library'),
  );
});
