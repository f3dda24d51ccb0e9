// A merge's checks run on the very commit that lands, with nothing else of the worker's or the user's in reach.
import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { gitIn } from '../support/npmProject.mjs';
import { expectFailure, refusal, sandbox } from '../support/sandbox.mjs';
import { commit, team, writeIn } from '../support/taskProject.mjs';

const TAX = { 'src/tax.js': '// tax\n' };
const needs = (condition) => `if (!(${condition})) throw new Error('unmet');\n`;
const textOf = (path) => `require('fs').readFileSync('${path}', 'utf8')`;
const exists = (path) => `require('fs').existsSync('${path}')`;

/** Sets the repository's set-up to a script, and gives how often that has run in the clean checkout. */
async function withSetup(box, script) {
  const counted = `pwd >> "$HOME/setups"; ${script}`;
  await box.ok(['config', 'set', 'worktreeSetup', JSON.stringify({ [box.project]: counted })]);
  return () => readFileSync(join(box.home, 'setups'), 'utf8').match(/clean-checkout/g)?.length ?? 0;
}

const npmIn = (box, cwd, ...args) =>
  execFileSync('npm', [...args, '--offline', '--no-audit', '--silent'], {
    cwd,
    env: box.env,
    shell: process.platform === 'win32',
  });

/** Has the project depend on a real package, `rates`, from a packed file of its own. */
function dependOnRates(box, git, version) {
  const folder = join(box.root, 'rates');
  writeIn(folder, {
    'package.json': JSON.stringify({ name: 'rates', version }),
    'index.js': `exports.version = '${version}';`,
  });
  npmIn(box, folder, 'pack', '--pack-destination', box.project);
  box.write('package.json', JSON.stringify({ name: 'shop', dependencies: { rates: `file:rates-${version}.tgz` } }));
  npmIn(box, box.project, 'install');
  commit(git, box.project, {});
}

test('with no set-up command, the checks run on the packages of the merged lockfile, and the worker gets those too', async () => {
  const box = sandbox();
  const { git, tip, approved, task, land } = await team(box);
  dependOnRates(box, git, '1.0.0');
  const { id, worktree } = await approved('Tax', { 'src/tax.js': needs("require('rates').version === '1.0.0'") });
  dependOnRates(box, git, '2.0.0');
  const before = tip();

  await expectFailure(
    task('merge', id, '--json'),
    'sent_back',
    /its check fails[^]*package-lock.json implies: npm ci[^]*unmet/,
  );
  expect(tip()).toBe(before);
  writeIn(worktree, { 'src/tax.js': needs("require('rates').version === '2.0.0'") });
  expect((await land(id)).stdout).toMatch(/implies: npm ci\nRemoved its worktree/);
});

test('a lockfile whose tool is not on PATH is named', async () => {
  const box = sandbox();
  const { git, create, start } = await team(box);
  commit(git, box.project, { Pipfile: '', 'Pipfile.lock': '{}' });
  expect((await start(await create('Tax'))).findings).toEqual([
    'Nothing is installed for Pipfile.lock, since pipenv is not on PATH.',
  ]);
});

test('a manifest that no longer fits its lockfile goes back to the worker who changed it', async () => {
  const box = sandbox();
  const { git, approved, task } = await team(box);
  dependOnRates(box, git, '1.0.0');
  const { id } = await approved('Tax', {
    'package.json': JSON.stringify({ dependencies: { other: 'file:missing.tgz' } }),
  });
  await expectFailure(task('merge', id, '--json'), 'sent_back', /went back .* its packages cannot be installed/);
});

test('a set-up that fails by itself leaves the task approved, and another can be given', async () => {
  const box = sandbox();
  const { approved, task, get } = await team(box);
  const { id } = await approved('Tax', TAX);
  await withSetup(box, 'echo no network; exit 3');
  await expectFailure(task('merge', id, '--json'), 'setup_failed', /set-up command failed with exit 3[^]*no network/);
  expect(await get(id)).toMatchObject({ awaitsMerge: true });
  expect((await task('merge', id, '--setup', '')).code).toBe(0);
});

test('an edit of a tracked .env.test lands', async () => {
  const box = sandbox();
  const { git, approved, task } = await team(box);
  commit(git, box.project, { '.env.test': 'RATE=7' });
  const { id } = await approved('Tax', {
    '.env.test': 'RATE=19',
    'src/tax.js': needs(`${textOf('.env.test')} === 'RATE=19'`),
  });
  expect((await task('merge', id)).code).toBe(0);
  expect(git('show', 'main:.env.test')).toBe('RATE=19');
});

test.each([
  ['an ignored file', 'src/lib/rate.js', /git ignores these.*: src\/lib\/rate\.js/, () => {}],
  ['a folder with a .git of its own', 'web/rate.js', /a \.git of their own.*: web\//, (there) => there('init', 'web')],
  [
    'an edit that git is told not to see',
    'README.md',
    /not be merged.*: README\.md/,
    (there) => there('update-index', '--assume-unchanged', 'README.md'),
  ],
  ['an edit of an installed package', 'node_modules/rate.js', /not be merged.*: node_modules\/rate\.js/, () => {}],
])('%s is named at submit, and cannot make a merge pass', async (_, path, notice, prepare) => {
  const box = sandbox();
  const { git, tip, started, submit, approve, task } = await team(box);
  commit(git, box.project, { '.gitignore': 'lib/\nnode_modules\n' });
  await withSetup(box, 'mkdir node_modules; echo 7 > node_modules/rate.js');
  const { id, worktree } = await started('Tax', { [path]: '19', 'src/tax.js': needs(`${textOf(path)} === '19'`) });
  prepare(gitIn(box, worktree));
  const before = tip();

  expect(await submit(id)).toMatch(notice);
  await approve(id);
  await expectFailure(task('merge', id, '--json'), 'sent_back', /its check fails on the merged files/);
  expect(tip()).toBe(before);
});

test('a repository that was committed with no entry in .gitmodules is refused at submit', async () => {
  const box = sandbox();
  const { git, started, submit } = await team(box);
  const { id, worktree } = await started('Web', {});
  git('clone', '.', join(worktree, 'web'));
  commit(gitIn(box, worktree), worktree, TAX);
  await expect(submit(id)).rejects.toThrow(
    refusal('nested_repository', /committed as repositories of their own.*: web/),
  );
});

/** Gives a function that moves the submodule `library` ahead on main, to a commit with these files. */
function withLibrary(box, git) {
  git('config', '--global', 'protocol.file.allow', 'always');
  const origin = join(box.root, 'library');
  git('init', '-b', 'main', origin);
  commit(gitIn(box, origin), origin, { 'rate.txt': '7' });
  git('submodule', 'add', origin, 'library');
  git('commit', '-m', 'Add the library');
  return (files) => {
    commit(gitIn(box, origin), origin, files);
    git('submodule', 'update', '--remote');
    git('commit', '-am', 'Move the library');
  };
}

test('a submodule that main has moved stays moved, and the checks see its new files', async () => {
  const box = sandbox();
  const { git, approved, task, land } = await team(box);
  const move = withLibrary(box, git);
  const { id, worktree } = await approved('Tax', { 'src/tax.js': needs(`${textOf('library/rate.txt')} === '7'`) });
  move({ 'rate.txt': '19' });
  const pointer = git('rev-parse', 'main:library');

  await expectFailure(task('merge', id, '--json'), 'sent_back', /its check fails/);
  writeIn(worktree, { 'src/tax.js': needs(`${textOf('library/rate.txt')} === '19'`) });
  expect((await land(id)).code).toBe(0);
  expect(git('rev-parse', 'main:library')).toBe(pointer);
});

test('a worker who merges main without updating a submodule does not move it back', async () => {
  const box = sandbox();
  const { git, started, submit, approve, task } = await team(box);
  const move = withLibrary(box, git);
  const { id, worktree } = await started('Tax', TAX);
  move({ 'rate.txt': '19' });
  const pointer = git('rev-parse', 'main:library');
  gitIn(box, worktree)('merge', 'main');

  expect(await submit(id)).toMatch(/1 file[^]*older commit.*: library/);
  await approve(id);
  expect((await task('merge', id)).code).toBe(0);
  expect(git('rev-parse', 'main:library')).toBe(pointer);
});

test('packages are installed again only when what the set-up reads has changed', async () => {
  const box = sandbox();
  const { git, approved, task } = await team(box);
  commit(git, box.project, { 'db/schema.txt': 'one' });
  const installs = await withSetup(box, 'mkdir -p node_modules; cp db/schema.txt node_modules');
  const merge = async (files) => expect((await task('merge', (await approved('Work', files)).id)).code).toBe(0);
  await merge(TAX);
  await merge({ 'src/fee.js': '', 'fee.md': '' });
  expect(installs()).toBe(1);

  const { id, worktree } = await approved('Schema', { 'db/schema.txt': 'two' });
  expect(readFileSync(join(worktree, 'node_modules/schema.txt'), 'utf8')).toBe('one');
  commit(git, box.project, { 'src/db.js': needs(`${textOf('node_modules/schema.txt')} === 'two'`) });
  expect((await task('merge', id)).code).toBe(0);
  expect(installs()).toBe(2);
});

test.each([
  ['dist/out.js', 1],
  ['untracked.txt', 1],
  ['node_modules/.cache/out', 1],
  ['node_modules/rate.js', 2],
])('what an earlier check wrote to %s is gone at the next merge', async (path, expectedInstalls) => {
  const box = sandbox();
  const { git, approved, task } = await team(box);
  commit(git, box.project, { '.gitignore': 'dist/\nnode_modules\n' });
  const installs = await withSetup(box, 'mkdir node_modules; echo 7 > node_modules/rate.js');
  const isMerging = "process.cwd().includes('clean-checkout')";
  const write = `fs.mkdirSync(require('path').dirname('${path}'), { recursive: true }), fs.writeFileSync('${path}', 'left')`;
  const first = await approved('Build', { 'src/build.js': `const fs = require('fs'); if (${isMerging}) ${write};` });
  expect((await task('merge', first.id)).code).toBe(0);

  const second = await approved('Use', { 'src/build.js': needs(`!${exists(path)} || ${textOf(path)} !== 'left'`) });
  expect((await task('merge', second.id)).code).toBe(0);
  expect(installs()).toBe(expectedInstalls);
});

test('a check that edits a tracked file merges nothing', async () => {
  const box = sandbox();
  const { tip, approved, task } = await team(box);
  const edit = "if (process.cwd().includes('clean-checkout')) require('fs').writeFileSync('README.md', 'fixed');";
  const { id } = await approved('Fix', { 'src/fix.js': edit });
  const before = tip();
  await expectFailure(
    task('merge', id, '--json'),
    'files_changed',
    /Files changed while the checks of t1 ran.*README\.md/,
  );
  expect(tip()).toBe(before);
});

test("the clean checkout has the user's present files of .worktreeinclude, and not the worker's", async () => {
  const box = sandbox();
  const { git, approved, task } = await team(box);
  commit(git, box.project, { '.worktreeinclude': 'local.json\n' });
  box.write('local.json', 'one');
  expect((await task('merge', (await approved('Tax', TAX)).id)).code).toBe(0);
  const { id } = await approved('Fee', {
    'local.json': 'two',
    'src/fee.js': needs(`${textOf('local.json')} !== 'one'`),
  });
  box.write('local.json', 'three');
  commit(git, box.project, { 'src/own.js': needs(`${textOf('local.json')} === 'three'`) });
  expect((await task('merge', id)).code).toBe(0);
});

test('new attributes apply to the files that were checked out before', async () => {
  const box = sandbox();
  const { approved, task } = await team(box);
  expect((await task('merge', (await approved('Tax', TAX)).id)).code).toBe(0);
  const files = {
    '.gitattributes': '*.md text eol=crlf\n',
    'src/lines.js': needs(`!${textOf('README.md')}.includes('\\r')`),
  };
  await expectFailure(task('merge', (await approved('Windows', files)).id, '--json'), 'sent_back', /its check fails/);
});

test('a sparse checkout of the user hides no file from the checks', async () => {
  const box = sandbox();
  const { git, approved, task } = await team(box);
  commit(git, box.project, { 'far/away.txt': 'here' });
  git('sparse-checkout', 'set', 'src');
  const { id } = await approved('Tax', { 'src/tax.js': needs(`!${exists('far/away.txt')}`) });
  await expectFailure(task('merge', id, '--json'), 'sent_back', /its check fails/);
});

test("worktrees inside the checkout do not let a merge's checks find the user's packages", async () => {
  const box = sandbox();
  const { git, approved, task } = await team(box);
  commit(git, box.project, { '.gitignore': 'node_modules\n.trees\n' });
  box.write('node_modules/undeclared.js', '');
  await box.ok(['config', 'set', 'worktreeFolder', box.path('.trees')]);
  const { id } = await approved('Tax', { 'src/tax.js': "require('undeclared');" });
  await expectFailure(task('merge', id, '--json'), 'sent_back', /Cannot find module 'undeclared'/);
});

test("a search path that names the user's checkout is pointed at the one that is checked", async () => {
  const box = sandbox();
  box.env.NODE_PATH = box.path('modules');
  const { git, started, submit } = await team(box);
  commit(git, box.project, { 'modules/rate.js': '', 'src/tax.js': "require('rate');" });
  const { id } = await started('Break', { 'modules/rate.js': 'throw new Error("broken");' });
  await expect(submit(id)).rejects.toThrow(refusal('check_failed', 'broken'));
});

test("an installed link to the user's sources is pointed at the merged ones", async () => {
  const box = sandbox();
  const { git, approved, task } = await team(box);
  commit(git, box.project, { 'packages/rate/index.js': 'module.exports = 7;' });
  await withSetup(box, `mkdir node_modules; ln -s "${box.path('packages/rate')}" node_modules/rate`);
  const { id } = await approved('Tax', {
    'packages/rate/index.js': 'module.exports = 19;',
    'src/tax.js': needs("require('rate') === 19"),
  });
  expect((await task('merge', id)).code).toBe(0);
});

test("a set-up that links node_modules to the user's is never committed, and their packages stay", async () => {
  const box = sandbox();
  const { git, approved, task } = await team(box);
  commit(git, box.project, { '.gitignore': 'node_modules/\n' });
  writeIn(box.project, { 'node_modules/rate.js': '', '.git/hooks/pre-commit': '#!/bin/sh\ngit add .\n' });
  await withSetup(box, `ln -s "${box.path('node_modules')}" node_modules`);
  const { id, worktree } = await approved('Tax', { 'src/tax.js': "require('rate');" });
  expect((await task('merge', id)).code).toBe(0);
  expect(git('diff', '--name-only', 'main^', 'main')).toBe('src/tax.js\n');
  expect(lstatSync(box.path('node_modules/rate.js')).isFile()).toBe(true);
  expect(existsSync(worktree)).toBe(false);
});

test('borrowed packages give way to those of the lockfile', async () => {
  const box = sandbox();
  const { git, approved, task } = await team(box);
  dependOnRates(box, git, '1.0.0');
  box.write('node_modules/undeclared.js', '');
  await withSetup(box, `ln -s "${box.path('node_modules')}" node_modules`);
  const { id } = await approved('Tax', { 'src/tax.js': "require('rates'); require('undeclared');" });
  await expectFailure(task('merge', id, '--json'), 'sent_back', /cannot rely on[^]*Cannot find module 'undeclared'/);
  expect(existsSync(box.path('node_modules/undeclared.js'))).toBe(true);
});

test("borrowed packages that lead to the user's sources are refused, with the cure", async () => {
  const box = sandbox();
  const { git, approved, task } = await team(box);
  commit(git, box.project, { 'packages/rate/index.js': '' });
  mkdirSync(box.path('node_modules'));
  symlinkSync('../packages/rate', box.path('node_modules/rate'));
  await withSetup(box, `ln -s "${box.path('node_modules')}" node_modules`);
  const { id } = await approved('Tax', TAX);
  await expectFailure(
    task('merge', id, '--json'),
    'other_checkout',
    /node_modules\/rate leads to the sources in [^]*--setup/,
  );
});

test("a worker's own link to a checkout is left out, and refused if it is committed", async () => {
  const box = sandbox();
  const { started, submit, task } = await team(box);
  const { id, worktree } = await started('Tax', TAX);
  symlinkSync(box.path('README.md'), join(worktree, 'guide.md'));
  symlinkSync('README.md', join(worktree, 'fine.md'));
  expect(await submit(id)).toMatch(/2 files[^]*links lead to a checkout.*: guide\.md/);
  await task('close', id, '--reject');
  commit(gitIn(box, worktree), worktree, {});
  await expect(submit(id)).rejects.toThrow(refusal('local_link', /links are committed.*: guide\.md/));
});

test('a clean checkout that was deleted or damaged is made again', async () => {
  const box = sandbox();
  const { approved, task } = await team(box);
  const merge = async (name) => expect((await task('merge', (await approved(name, { [name]: '' })).id)).code).toBe(0);
  await merge('one');
  rmSync(`${box.project}.worktrees`, { recursive: true });
  await merge('two');
  box.write('.git/worktrees/clean-checkout/index', 'garbage');
  await merge('three');
});

test('the checks see what the set-up generates in a tracked file, which is never committed', async () => {
  const box = sandbox();
  const { git, approved, task } = await team(box);
  commit(git, box.project, { 'schema.txt': '// sound', 'src/generated.js': '' });
  await withSetup(box, 'cp schema.txt src/generated.js');
  expect((await task('merge', (await approved('Tax', TAX)).id)).code).toBe(0);
  expect(git('diff', '--name-only', 'main^', 'main')).toBe('src/tax.js\n');
  await expectFailure(
    task('merge', (await approved('Schema', { 'schema.txt': 'throw 1' })).id, '--json'),
    'sent_back',
    /its check fails/,
  );
});

test('a new settings file, which the set-up only looked for, has it run again', async () => {
  const box = sandbox();
  const { approved, task } = await team(box);
  await withSetup(box, 'if [ -f build.config.sh ]; then sh build.config.sh; fi');
  expect((await task('merge', (await approved('Tax', TAX)).id)).code).toBe(0);
  await expectFailure(
    task('merge', (await approved('Build', { 'build.config.sh': 'exit 3' })).id, '--json'),
    'setup_failed',
    /failed with exit 3/,
  );
});

test("a program that only the user's checkout has installed is not on a check's PATH", async () => {
  const box = sandbox();
  box.env.PATH = [box.path('node_modules/.bin'), box.env.PATH].join(delimiter);
  const { started, submit } = await team(box);
  writeIn(box.project, { 'node_modules/.bin/undeclared': '#!/bin/sh\n' });
  const { id } = await started('Tax', { 'src/tax.js': "require('child_process').execFileSync('undeclared');" });
  await expect(submit(id)).rejects.toThrow(refusal('check_failed', 'ENOENT'));
});

test('packages are installed in a folder that a script goes into', async () => {
  const box = sandbox();
  const { git, create, start } = await team(box);
  writeIn(box.project, { 'package.json': '{"scripts": {"test": "cd web && npm test"}}', 'web/package.json': '{}' });
  npmIn(box, box.path('web'), 'install');
  commit(git, box.project, {});
  expect((await start(await create('Tax'))).findings).toEqual([
    'Its packages are from the command that web/package-lock.json implies: npm ci',
  ]);
});

test('with no check and no hook, a merge sets nothing up', async () => {
  const box = sandbox();
  const { approved, task } = await team(box);
  const installs = await withSetup(box, 'true');
  expect((await task('merge', (await approved('Docs', TAX, { checks: [] })).id)).code).toBe(0);
  expect(installs()).toBe(0);
});
