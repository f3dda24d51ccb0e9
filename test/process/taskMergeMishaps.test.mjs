// What real repositories do to a merge: rewritten targets, ignored code, submodules and hooks.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitIn } from '../support/npmProject.mjs';
import { expectFailure, sandbox } from '../support/sandbox.mjs';
import { team, writeIn } from '../support/taskProject.mjs';

const TAX = { 'src/tax.js': '// tax\n' };

function commit(git, folder, files) {
  writeIn(folder, files);
  git('add', '.');
  git('commit', '-m', `Change ${Object.keys(files)}`);
}

test('a commit that was dropped from the target comes back only once it has been reviewed', async () => {
  const box = sandbox();
  const { git, tip, approved, submit, approve, task } = await team(box);
  commit(git, box.project, { 'debug.txt': 'on' });
  const { id } = await approved('Tax', TAX);
  git('reset', '--hard', 'HEAD^');
  const before = tip();
  await expectFailure(task('merge', id), /began from commits that main lacks.*debug\.txt/);
  expect(tip()).toBe(before);

  await task('update', id, '--status', 'pending');
  expect(await submit(id)).toContain('Changed: 2 files');
  await approve(id);
  expect((await task('merge', id)).code).toBe(0);
});

test('another target does not get the commits of the first, but one that was only reworded is no hindrance', async () => {
  const box = sandbox();
  const { git, approved, task } = await team(box);
  git('switch', '-c', 'feature');
  commit(git, box.project, { 'unfinished.txt': 'soon' });
  const { id } = await approved('Tax', TAX);
  await expectFailure(task('merge', id, '--into', 'main'), /main lacks.*unfinished\.txt/);
  git('commit', '--amend', '-m', 'In other words');
  expect((await task('merge', id, '--into', 'feature')).stdout).toContain('It is in feature.');
});

test('a submit says that its target is gone, and which it has now', async () => {
  const { git, started, submit } = await team(sandbox());
  const { id } = await started('Tax', TAX);
  git('branch', '-m', 'trunk');
  expect(await submit(id)).toContain('Its target was main, which is gone. It is now for trunk.');
});

test('source files that git ignores are named for the review and outlive the merge, unlike what tools make', async () => {
  const box = sandbox();
  const { git, started, submit, approve, task, mailOf } = await team(box);
  commit(git, box.project, { '.gitignore': 'lib/\ndist/\nnode_modules\n*.log\n' });
  const madeByTools = { 'dist/tax.js': '', 'node_modules/a/index.js': '', 'test.log': '' };
  const { id, worktree } = await started('Tax', { ...TAX, 'src/lib/rate.js': '// 19\n', ...madeByTools });
  expect(await submit(id)).toMatch(/git ignores these.*: src\/lib\/rate\.js$/m);
  expect(await mailOf('lead')).toContain('src/lib/rate.js');
  await approve(id);
  expect((await task('merge', id)).stdout).toMatch(/is kept, since .*src\/lib\/rate\.js/);
  expect(existsSync(join(worktree, 'src/lib/rate.js'))).toBe(true);
});

test('an ignored file that the worker wrote cannot make the checks of a merge pass, but one that was built can', async () => {
  const box = sandbox();
  const { git, tip, get, started, approve, task } = await team(box);
  commit(git, box.project, { '.gitignore': 'data/\ndist/\n' });
  const tax = "require('../dist/built.js'); require('./data/rates.json');\n";
  const { id, worktree, agent } = await started('Tax', { 'src/tax.js': tax, 'dist/built.js': '' });
  const worker = await box.agent({ cwd: worktree, env: { ORACLE_AGENT_NAME: agent } });
  async function finish() {
    await worker.text('oracle_task_checklist', { id, index: 0 });
    await worker.text('oracle_task_submit', { id, summary: 'It is done.' });
    await approve(id);
    return task('merge', id);
  }
  await worker.text('write', { path: 'src/data/rates.json', content: '[19]' });
  const before = tip();
  await expectFailure(finish(), /It ran without these.*: src\/data\/rates\.json\n/);
  expect({ main: tip(), status: (await get(id)).status }).toEqual({ main: before, status: 'in_progress' });
  expect(await worker.text('oracle_msg_inbox')).toContain('src/data/rates.json');

  gitIn(box, worktree)('add', '--force', 'src/data/rates.json');
  expect((await finish()).code).toBe(0);
  expect(box.read('src/data/rates.json')).toBe('[19]');
});

test("a submodule's commit must be pushed, and the worktree goes only when nothing in it is not", async () => {
  const box = sandbox();
  const { git, started, submit, approve, task } = await team(box);
  git('config', '--global', 'protocol.file.allow', 'always');
  git('clone', '--bare', '.', '../library.git');
  git('submodule', 'add', box.path('../library.git'), 'library');
  git('commit', '-m', 'Add the library');
  const { id, worktree } = await started('Library', {});
  gitIn(box, worktree)('submodule', 'update', '--init');
  const inLibrary = gitIn(box, join(worktree, 'library'));
  commit(inLibrary, join(worktree, 'library'), TAX);
  await expect(submit(id)).rejects.toThrow('The submodule library is at a commit that its remote lacks');

  inLibrary('push', 'origin', 'HEAD:main');
  inLibrary('branch', 'idea', inLibrary('commit-tree', '-m', 'An idea', 'HEAD^{tree}').trim());
  await submit(id);
  await approve(id);
  expect((await task('merge', id)).stdout).toContain('a submodule has work that is not pushed');
  inLibrary('branch', '-D', 'idea');
  expect((await task('merge', id)).stdout).toContain('Removed its worktree and branch');
  git('submodule', 'update');
  expect(box.read('library/src/tax.js')).toBe('// tax\n');
});

test('hooks in an ignored folder run, and one that rewrites files sends the task back with its output', async () => {
  const box = sandbox();
  const { git, approved, submit, approve, task, mailOf } = await team(box);
  const hook = '#!/bin/sh\ngrep -q tidy src/tax.js && exit 0\necho "// tidy" > src/tax.js; echo reformatted; exit 1\n';
  writeIn(box.project, { '.husky/_/.gitignore': '*', '.husky/_/pre-commit': hook });
  git('config', 'core.hooksPath', '.husky/_');
  const { id, agent } = await approved('Tax', TAX);
  await expectFailure(task('merge', id), /went back .* a git hook changed its files/);
  expect(await mailOf(agent)).toContain('reformatted');
  await submit(id);
  await approve(id);
  expect((await task('merge', id)).code).toBe(0);
  expect(box.read('src/tax.js')).toBe('// tidy\n');
});

test('a target that is being rebased is left alone, and the rebase is named', async () => {
  const box = sandbox();
  const { git, approved, task } = await team(box);
  const { id } = await approved('Tax', TAX);
  git('-c', 'sequence.editor=echo break >', 'rebase', '--interactive', 'HEAD');
  await expectFailure(task('merge', id), /A rebase is not finished/);
});
