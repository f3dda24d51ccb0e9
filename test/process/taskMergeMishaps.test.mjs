// What real repositories do to a merge: rewritten targets, submodules and hooks.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitIn } from '../support/npmProject.mjs';
import { expectFailure, refusal, sandbox } from '../support/sandbox.mjs';
import { commit, team, writeIn } from '../support/taskProject.mjs';

const TAX = { 'src/tax.js': '// tax\n' };

test('a commit that was dropped from the target comes back only once it has been reviewed', async () => {
  const box = sandbox();
  const { git, tip, approved, submit, approve, task } = await team(box);
  commit(git, box.project, { 'debug.txt': 'on' });
  const { id } = await approved('Tax', TAX);
  git('reset', '--hard', 'HEAD^');
  const before = tip();
  await expectFailure(task('merge', id, '--json'), 'not_reviewed', /began from commits that main lacks.*debug\.txt/);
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
  await expectFailure(task('merge', id, '--into', 'main', '--json'), 'not_reviewed', /main lacks.*unfinished\.txt/);
  git('commit', '--amend', '-m', 'In other words');
  expect((await task('merge', id, '--into', 'feature')).stdout).toContain('It is in feature.');
});

test('a submit says that its target is gone, and which it has now', async () => {
  const { git, started, submit } = await team(sandbox());
  const { id } = await started('Tax', TAX);
  git('branch', '-m', 'trunk');
  expect(await submit(id)).toContain('Its target was main, which is gone. It is now for trunk.');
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
  await expect(submit(id)).rejects.toThrow(
    refusal('unpushed_submodule', 'The submodule library is at a commit that its remote lacks'),
  );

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
  await expectFailure(task('merge', id, '--json'), 'sent_back', /went back .* a git hook changed its files/);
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
  await expectFailure(task('merge', id, '--json'), 'unfinished');
});
