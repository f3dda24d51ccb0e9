// What a merge leaves in the target's history, and on the task's branch.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitIn } from '../support/npmProject.mjs';
import { expectFailure, sandbox } from '../support/sandbox.mjs';
import { CHECK, commit, numbered, team, writeIn } from '../support/taskProject.mjs';

const TAX = { 'src/tax.js': '// tax\n' };
const KEY = `-----BEGIN PRIVATE KEY-----\n${'A'.repeat(64)}\n`;
const subjects = (git, ...args) =>
  git('log', '--format=%s', ...args)
    .trim()
    .split('\n');
const everCommitted = (git) => git('log', '--format=', '--name-only', '-m', 'main');

/** A task whose worker has made two commits and left one more file uncommitted, while main went on. */
async function withCommits(box, { git, started }, title = 'Tax') {
  const work = await started(title, {});
  const there = gitIn(box, work.worktree);
  for (const step of [1, 2]) {
    writeIn(work.worktree, { [`src/${title}${step}.js`]: '' });
    there('add', '.');
    there('commit', '-m', `wip ${step}`);
  }
  writeIn(work.worktree, { [`src/${title}3.js`]: '' });
  commit(git, box.project, { [title]: '' });
  return work;
}

test('the target stays the first parent, with one commit for each task', async () => {
  const box = sandbox();
  const shop = await team(box);
  const works = [await withCommits(box, shop, 'Tax'), await withCommits(box, shop, 'Fee')];
  for (const { id } of works) expect((await shop.land(id)).code).toBe(0);
  expect(subjects(shop.git, '--first-parent')).toEqual(['Fee', 'Tax', 'Change Fee', 'Change Tax', 'Start the shop']);
  expect(subjects(shop.git, 'main^..main^2')).toEqual(['Fee', 'wip 2', 'wip 1']);
});

test.each([
  ['--merge', ['In my words', 'Change Tax'], 1],
  ['--squash', ['In my words', 'Change Tax'], 0],
  ['--rebase', ['In my words', 'wip 2', 'wip 1', 'Change Tax'], 0],
])('with %s, -m is the message of the commit that lands, and that is the one checked', async (method, line, merges) => {
  const box = sandbox();
  const shop = await team(box);
  const { git, tip, passes, land } = shop;
  const { id, worktree } = await withCommits(box, shop);
  expect((await land(id, method, '-m', 'In my words')).stdout).toContain('Removed its worktree and branch');
  expect(subjects(git, '--first-parent')).toEqual([...line, 'Start the shop']);
  expect(Number(git('rev-list', '--merges', '--count', 'main'))).toBe(merges);
  expect(passes().at(-1)).toBe(tip());
  expect(existsSync(worktree)).toBe(false);
});

test('a repository can have its own method, and a rebase keeps authors and messages', async () => {
  const box = sandbox();
  const { git, started, land } = await team(box);
  await box.ok(['config', 'set', 'mergeMethod', JSON.stringify({ [box.project]: 'rebase' })]);
  const { id, worktree } = await started('Tax', {});
  commit(gitIn(box, worktree), worktree, TAX);
  commit(git, box.project, { other: '' });
  expect((await land(id)).code).toBe(0);
  expect(git('log', '-2', '--format=%an, %cn: %s')).toBe(
    'test, The User: Change src/tax.js\ntest, test: Change other\n',
  );
});

test('commits that do not apply one by one are squashed, and the merge says so', async () => {
  const box = sandbox();
  const { git, started, land } = await team(box);
  const { id, worktree } = await started('List', {});
  commit(gitIn(box, worktree), worktree, { 'src/list.js': numbered({ 2: 'task' }) });
  commit(git, box.project, { 'src/list.js': numbered({ 2: 'main' }) });
  await expectFailure(land(id, '--rebase', '--json'), 'sent_back', /conflicts with main/);
  writeIn(worktree, { 'src/list.js': numbered({ 2: 'both' }) });
  expect((await land(id, '--rebase')).stdout).toContain('Its commits are squashed');
  expect(subjects(git)).toEqual(['List', 'Change src/list.js', 'Start the shop']);
  expect(box.read('src/list.js')).toBe(numbered({ 2: 'both' }));
});

test('two methods at once, or an empty message, are refused', async () => {
  const { approved, task } = await team(sandbox());
  const { id } = await approved('Tax', TAX);
  expect((await task('merge', id, '--squash', '--rebase')).stderr).toMatch(/cannot be used with/);
  await expectFailure(task('merge', id, '-m', ' ', '--json'), 'invalid_argument', /message is empty/);
});

test("an approved task's branch holds its work, and approving runs no hook", async () => {
  const box = sandbox();
  const { git, started, submit, approve } = await team(box);
  const { id, branch, worktree } = await started('Tax', { ...TAX, '.env': 'A=1' });
  await submit(id);
  const hooks =
    'pre-commit prepare-commit-msg commit-msg post-commit reference-transaction post-index-change post-checkout';
  for (const name of hooks.split(' '))
    writeIn(box.project, { [`.git/hooks/${name}`]: '#!/bin/sh\ntouch "$HOME/hooked"\n' });
  await approve(id);

  expect(existsSync(join(box.home, 'hooked'))).toBe(false);
  expect(git('log', '--format=%an: %s', '--name-only', `main..${branch}`)).toBe('The User: Tax\n\nsrc/tax.js\n');
  expect(gitIn(box, worktree)('status', '--short')).toBe('?? .env\n');
});

test("a hook sees the task's change staged, on a branch that is named like the task's", async () => {
  const box = sandbox();
  const { git, approved, task } = await team(box);
  const { id } = await approved('Tax', TAX);
  const hook = '#!/bin/sh\n(git branch --show-current; git diff --cached --name-only) > "$HOME/seen"\n';
  writeIn(box.project, { '.git/hooks/pre-commit': hook });
  await task('merge', id);
  expect(readFileSync(join(box.home, 'seen'), 'utf8')).toBe('oracle/t1-tax-merging\nsrc/tax.js\n');
  expect(git('branch', '--format=%(refname:short)')).toBe('main\n');
});

test('what a hook adds to the commit is checked too', async () => {
  const box = sandbox();
  const { tip, approved, task } = await team(box);
  const { id } = await approved('Tax', TAX);
  writeIn(box.project, { '.git/hooks/pre-commit': '#!/bin/sh\necho "throw 1" > src/made.js; git add src\n' });
  const before = tip();
  await expectFailure(task('merge', id, '--json'), 'sent_back', /its check fails[^]*A git hook changed src\/made\.js/);
  expect(tip()).toBe(before);
});

test('whether a submission merges cleanly is judged against the present target, and names the task that it clashes with', async () => {
  const box = sandbox();
  const { lead, started, submit, approved, task, mailOf } = await team(box);
  const { id } = await started('Second', { 'src/list.js': numbered({ 2: 'second' }) });
  expect(await submit(id)).toContain('up to date with main, and merges cleanly');
  await task('merge', (await approved('Apart', { 'src/list.js': numbered({ 19: 'apart' }) })).id);
  expect(await lead.text('oracle_task_get', { id })).toContain('1 commit behind main, and merges cleanly');
  await task('merge', (await approved('First', { 'README.md': '', 'src/list.js': numbered({ 2: 'first' }) })).id);

  const shown = await box.ok(['task', 'get', id]);
  expect(shown).toMatch(/2 commits behind main, and conflicts with it in src\/list\.js, which .*t3 changed too/);
  expect(shown + (await mailOf('lead'))).not.toContain('merges cleanly');
});

test("a hook that adds everything does not bring the worker's .env", async () => {
  const box = sandbox();
  const { git, approved, task } = await team(box);
  const { id } = await approved('Tax', { ...TAX, '.env': 'A=1' });
  writeIn(box.project, { '.git/hooks/pre-commit': '#!/bin/sh\ngit add .\n' });
  expect((await task('merge', id)).code).toBe(0);
  expect(everCommitted(git)).not.toContain('.env');
});

test('a secret that a hook itself adds stops the merge', async () => {
  const box = sandbox();
  const { tip, approved, task } = await team(box);
  const { id } = await approved('Tax', TAX);
  writeIn(box.project, { '.git/hooks/pre-commit': '#!/bin/sh\necho A=1 > .env; git add .env\n' });
  const before = tip();
  await expectFailure(task('merge', id, '--json'), 'new_secrets', /would bring what looks like secrets into it: \.env/);
  expect(tip()).toBe(before);
});

test('a secret that was committed and removed again is named, and a squash leaves it out', async () => {
  const box = sandbox();
  const { git, started, submit, approve, task } = await team(box);
  const { id, worktree } = await started('Tax', {});
  const there = gitIn(box, worktree);
  commit(there, worktree, { ...TAX, '.env': 'A=1' });
  there('rm', '.env');
  there('commit', '-m', 'Oops');
  expect(await submit(id)).toContain('.env (in an earlier commit)');
  await approve(id);

  for (const method of ['--merge', '--rebase'])
    await expectFailure(task('merge', id, method, '--json'), 'new_secrets', /earlier commit[^]*--squash/);
  expect((await task('merge', id, '--squash')).code).toBe(0);
  expect(everCommitted(git)).not.toContain('.env');
});

test.each([
  ['a key inside another file', { 'config.yml': `name: shop\nkey: |\n  ${KEY}` }, 'config.yml'],
  ['a login in a tracked file that had none', { '.npmrc': '_authToken=hunter2\n' }, '.npmrc'],
])('%s stops the merge until the person says to go on', async (_, files, path) => {
  const box = sandbox();
  const { git, started, land, task } = await team(box);
  commit(git, box.project, { '.npmrc': 'fund=false\n' });
  const { id, worktree } = await started('Tax', {});
  commit(gitIn(box, worktree), worktree, files);
  await expectFailure(land(id, '--json'), 'new_secrets', new RegExp(`secrets into it: ${path}`));
  await expectFailure(task('merge', id, '--allow-secrets', '--json'), 'new_secrets', /Only the user can allow/);
  expect(await box.asPerson(['task', 'merge', id, '--allow-secrets'])).toContain(
    `On your word, it brought what looks like secrets: ${path}`,
  );
});

test.each([
  ['git mv', (there) => there('mv', 'certs', 'tls')],
  ['a move that is not staged', (there) => [there('mv', 'certs', 'tls'), there('reset')]],
])('a tracked secret is no new one after %s', async (_, move) => {
  const box = sandbox();
  const { git, started, land } = await team(box);
  commit(git, box.project, { 'certs/ca.pem': 'public' });
  const { id, worktree } = await started('Move', {});
  move(gitIn(box, worktree));
  expect((await land(id)).code).toBe(0);
  expect(git('show', 'main:tls/ca.pem')).toBe('public');
});

test('a secret file that main has gained is not deleted by a task that had main merged in', async () => {
  const box = sandbox();
  const { git, approved, land, task } = await team(box);
  const { id, worktree } = await approved('List', { 'src/list.js': numbered({ 2: 'task' }) });
  commit(git, box.project, { 'certs/ca.pem': 'public', 'src/list.js': numbered({ 2: 'main' }) });
  await expectFailure(task('merge', id, '--json'), 'sent_back', /conflicts/);
  writeIn(worktree, { 'src/list.js': numbered({ 2: 'both' }) });
  expect((await land(id)).code).toBe(0);
  expect(box.read('certs/ca.pem')).toBe('public');
});

const manifest = (fields) =>
  JSON.stringify({ name: 'shop', scripts: { test: 'node scripts/run.js', pretest: 'sh scripts/outer.sh' }, ...fields });
const TESTED = {
  'package.json': manifest(),
  'scripts/run.js': '',
  'scripts/outer.sh': 'sh scripts/inner.sh',
  'scripts/inner.sh': '',
  'test/exit.test.js': "test('runs', () => {});\n",
  'pyproject.toml': '[tool.pytest.ini_options]\naddopts = "-q"\n',
  'test/tax.test.js': "test('adds', () => {});\ntest('rounds', () => {});\n",
  'test/fee.test.js': "test('adds a fee', () => {});\n",
  'test/test_tax.py': 'def test_adds(): pass\n',
};

test('a submission says wherever it is shown that it changes what its checks run', async () => {
  const box = sandbox();
  const { git, lead, started, submit, approve, get, mailOf } = await team(box);
  commit(git, box.project, TESTED);
  const { id } = await started('Green', { 'package.json': manifest({ scripts: { test: 'true' } }) });
  const shown = [
    await submit(id),
    await lead.text('oracle_task_get', { id }),
    await box.ok(['task', 'diff', id, '--stat']),
    await mailOf('lead'),
    await approve(id),
  ];
  for (const text of shown) expect(text).toContain('It changes what its checks run: scripts (package.json).');
  expect(await lead.text('oracle_task_list')).toContain('changes what is checked');
  expect((await get(id)).submission.checkChanges).toEqual([{ path: 'package.json', kind: 'script' }]);
});

test('each kind of change to the checks is told from ordinary work', async () => {
  const box = sandbox();
  const { git, started, submit, get } = await team(box);
  commit(git, box.project, TESTED);
  async function kindsOf(files, ...gitArguments) {
    const { id, worktree } = await started('Work', files, { checks: [CHECK, 'npm test'] });
    if (gitArguments.length > 0) gitIn(box, worktree)(...gitArguments);
    await submit(id);
    return Object.fromEntries((await get(id)).submission.checkChanges.map(({ path, kind }) => [path, kind]));
  }

  const ordinary = {
    ...TAX,
    'package.json': manifest({ version: '2.0.0', devDependencies: {} }),
    'pyproject.toml': `[project]\nversion = "2"\n${TESTED['pyproject.toml']}`,
    'test/tax.test.js': `${TESTED['test/tax.test.js']}test('is new', () => {});\n`,
  };
  expect(await kindsOf(ordinary, 'mv', 'test/fee.test.js', 'test/fees.test.js')).toEqual({});

  const weakening = {
    'check.js': '',
    'scripts/run.js': '// nothing',
    'scripts/inner.sh': 'true',
    'test/exit.test.js': `process.exit(0);\n${TESTED['test/exit.test.js']}`,
    'pyproject.toml': '[tool.pytest.ini_options]\naddopts = "-k nothing"\n',
    'vitest.config.mjs': '',
    '.github/workflows/ci.yml': '',
    '.husky/pre-commit': '',
    '.claude/settings.json': '{}',
    'test/tax.test.js': "test('adds', () => {});\n// test('rounds', () => {});\n",
    'test/test_tax.py': '@pytest.mark.skip\ndef test_adds(): pass\n',
  };
  expect(await kindsOf(weakening, 'mv', 'test/fee.test.js', 'test/fee.test.js.off')).toEqual({
    'check.js': 'script',
    'scripts/run.js': 'script',
    'scripts/inner.sh': 'script',
    'test/exit.test.js': 'testSkipped',
    'pyproject.toml': 'configuration',
    'vitest.config.mjs': 'configuration',
    '.github/workflows/ci.yml': 'ci',
    '.husky/pre-commit': 'hook',
    '.claude/settings.json': 'agents',
    'test/tax.test.js': 'testDeleted',
    'test/fee.test.js': 'testDeleted',
    'test/test_tax.py': 'testSkipped',
  });
});

test("a hook that adds everything leaves out what the user's own rules ignore", async () => {
  const box = sandbox();
  const { git, approved, task } = await team(box);
  commit(git, box.project, { '.worktreeinclude': 'private.yml\n' });
  writeIn(box.home, { '.config/git/ignore': 'private.yml' });
  writeIn(box.project, { 'private.yml': 'mine', '.git/hooks/pre-commit': '#!/bin/sh\ngit add .\n' });
  expect((await task('merge', (await approved('Tax', TAX)).id)).code).toBe(0);
  expect(everCommitted(git)).not.toContain('private.yml');
});

test('no hook that could publish the commit runs before it is checked', async () => {
  const box = sandbox();
  const { approved, task } = await team(box);
  const { id } = await approved('Tax', TAX);
  writeIn(box.project, {
    '.git/hooks/pre-commit': '#!/bin/sh\n',
    '.git/hooks/post-commit': '#!/bin/sh\ntouch "$HOME/pushed"\n',
  });
  expect((await task('merge', id)).code).toBe(0);
  expect(existsSync(join(box.home, 'pushed'))).toBe(false);
});

test('a rebase does not get round a hook', async () => {
  const box = sandbox();
  const { started, land } = await team(box);
  const { id, worktree } = await started('Tax', {});
  commit(gitIn(box, worktree), worktree, TAX);
  writeIn(box.project, { '.git/hooks/pre-commit': '#!/bin/sh\necho no tabs; exit 1\n' });
  await expectFailure(land(id, '--rebase', '--json'), 'commit_failed', /no tabs/);
});

test('a tracked secret that is moved and edited lands under its new name', async () => {
  const box = sandbox();
  const { git, started, land } = await team(box);
  commit(git, box.project, { '.env.test': 'A=1\nB=2\nC=3\n' });
  const { id, worktree } = await started('Move', { 'config/.env.test': 'A=1\nB=2\nC=3\nD=4\n', '.env': 'KEY=real\n' });
  gitIn(box, worktree)('rm', '.env.test');
  expect((await land(id)).code).toBe(0);
  expect(git('diff', '--name-status', 'main^', 'main')).toMatch(/^R\d+\t\.env\.test\tconfig\/\.env\.test\n$/);
});
