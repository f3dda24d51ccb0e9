// Passes, searches and the pause are each what they are said to be.
import { rmSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { npmProject } from '../support/npmProject.mjs';
import { expectRefusal, refusal, sampleText, sandbox, STRUCTURED } from '../support/sandbox.mjs';
import { commit, team, writeIn } from '../support/taskProject.mjs';

test.each([
  ['PYTEST_ADDOPTS', '-k "not slow"', /Not ready.*not run on these files[^]*only the tests that PYTEST_ADDOPTS picks/],
  ['PYTEST_ADDOPTS', '-q --color=yes -p no:cacheprovider', /^Ready/],
  ['GOFLAGS', '-run=TestOne', /^Not ready/],
])('with %s=%s, "ready" goes by whether the whole suite ran', async (name, value, answer) => {
  const box = sandbox({ [name]: value });
  npmProject(box);
  const agent = await box.agent();
  await agent.text('oracle_run', { commands: ['npm test', 'npm run lint'] });
  expect(await agent.text('oracle_ask', { question: 'Ready to push?' })).toMatch(answer);
});

test("a filter in the environment does not narrow a task's check", async () => {
  const box = sandbox({ PYTEST_ADDOPTS: '-k fine' });
  const { started, submit } = await team(box);
  box.write('package.json', '{"scripts": {"test": "node check.js"}}');
  const files = {
    'package.json': box.read('package.json'),
    'src/tax.js': 'if (!process.env.PYTEST_ADDOPTS) throw new Error("unfiltered");',
  };
  const { id } = await started('Tax', files, { checks: ['npm test'] });
  await expect(submit(id)).rejects.toThrow(refusal('check_failed', 'unfiltered'));
});

test('a pass is not reused after a script on PATH was edited in place', async () => {
  const box = sandbox();
  box.env.PATH = [join(box.home, 'bin'), box.env.PATH].join(delimiter);
  const { git } = npmProject(box);
  writeIn(box.home, { 'bin/helper': '#!/bin/sh\nexit 0\n' });
  commit(git, box.project, { 'package.json': '{"scripts": {"test": "helper"}}' });
  const agent = await box.agent();
  const run = () => agent.text('oracle_run', { commands: ['npm test'] });
  await run();
  expect(await run()).toMatch(/not run again, since the project's files, .*programs on PATH/);
  writeIn(box.home, { 'bin/helper': '#!/bin/sh\nexit 3\n' });
  expect(await run()).toContain('exit 3');
});

test('grep, glob and search find a tracked file that an ignore rule matches, and no other ignored one', async () => {
  const box = sandbox();
  const { git } = npmProject(box);
  writeIn(box.project, { 'dist/tracked.js': 'const needle = 1;\n', 'dist/untracked.js': 'const needle = 2;\n' });
  writeIn(box.home, { 'outside.js': 'const needle = 3;\n' });
  symlinkSync(join(box.home, 'outside.js'), box.path('dist/link.js'));
  box.write('dist/gone.js', 'needle');
  git('add', '--force', 'dist/tracked.js', 'dist/link.js', 'dist/gone.js');
  rmSync(box.path('dist/gone.js'));
  const agent = await box.agent();
  expect(await agent.text('grep', { pattern: 'needle' })).toBe(
    '1 match in 1 file\ndist/tracked.js\n1:const needle = 1;',
  );
  expect(await agent.text('glob', { pattern: '**/*tracked.js' })).toBe('1 file\ndist/tracked.js');
  expect(await agent.text('search', { query: 'needle' })).toBe('dist/tracked.js (1)\n1:const needle = 1;');
});

test.each(['\n', '\r\n'])('grep matches across lines that end in %j', async (end) => {
  const box = sandbox(STRUCTURED);
  box.write('a.js', ['call(', '  one,', ');', 'other'].join(end));
  const agent = await box.agent();
  const grep = (pattern, more) => agent.text('grep', { pattern, multiline: true, ...more });
  expect(await grep('call\\(.*?\\);')).toBe('3 matches in 1 file\na.js\n1:call(\n2:  one,\n3:);');
  for (const found of [grep('one,\\n\\)'), grep('one,\n)', { fixed_string: true })])
    expect(await found).toBe('2 matches in 1 file\na.js\n2:  one,\n3:);');
  await expectRefusal(agent.call('grep', { pattern: 'one,\\n\\)' }), 'invalid_pattern', /Set multiline/);
});

test('pages of grep by offset give each match once', async () => {
  const box = sandbox(STRUCTURED);
  writeIn(box.project, { 'a.txt': 'x\nx\nx\n', 'b.txt': 'x\n', 'c.txt': 'x\nx\nx\n' });
  const agent = await box.agent();
  const rowsOf = async (more) =>
    (await agent.data('grep', { pattern: 'x', ...more })).files.flatMap(({ path, lines = [''] }) =>
      lines.map((line) => path + line),
    );
  const all = await rowsOf({});
  expect(all).toHaveLength(7);
  for (let offset = 0; offset <= 8; offset++)
    expect(await rowsOf({ offset, head_limit: 2 })).toEqual(all.slice(offset, offset + 2));
  expect(await rowsOf({ offset: 2, output: 'paths' })).toEqual(['c.txt']);
});

test.each(['Screenshot at 9.41.07\u202fAM.txt', 'Capture d\u2019écran.txt'])(
  '%s is found as someone would type it',
  async (name) => {
    const box = sandbox();
    box.write(name, 'seen');
    const typed = name.replace('\u202f', ' ').replace('\u2019', "'");
    const agent = await box.agent();
    expect(await agent.text('read', { path: typed })).toContain('seen');
    expect(await agent.text('glob', { pattern: `*${typed.slice(4)}` })).toContain(name);
  },
);

test('while shortening is paused, our own tools repeat their whole answers', async () => {
  const box = sandbox(STRUCTURED);
  const { runs } = npmProject(box);
  box.write('long.js', sampleText(50));
  await box.ok(['config', 'set', 'shortenResults', 'false']);
  const agent = await box.agent();
  const { content_hash: known_hash } = await agent.data('read', { path: 'long.js' });
  const calls = [
    ['read', { path: 'long.js', known_hash }],
    ['batch_read', { paths: ['long.js'], known_hashes: { 'long.js': known_hash } }],
    ['oracle_read', { path: 'long.js' }],
    ['oracle_grep', { pattern: 'value5' }],
  ];
  for (const call of [...calls, ...calls]) expect(await agent.text(...call)).toContain('const value50 =');
  for (const round of [1, 2]) {
    expect(await agent.text('oracle_status')).toContain('npm test');
    await agent.text('oracle_run', { commands: ['npm test'] });
    expect(runs()).toBe(round);
  }
});
