import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hooksOf } from '../support/clientTools.mjs';
import { npmProject } from '../support/npmProject.mjs';
import { eventually, expectRefusal, sandbox, STRUCTURED } from '../support/sandbox.mjs';

/** One connection, whose main conversation is in the main checkout and whose subagent is in a worktree. */
async function twoPlaces(folder = '.claude/worktrees/apart') {
  const box = sandbox(STRUCTURED);
  const { git } = npmProject(box);
  git('worktree', 'add', '-b', 'apart', folder);
  const agent = await box.agent({ env: { ORACLE_PLUGIN: '1' } });
  const main = hooksOf(agent, { cwd: box.project });
  const apart = hooksOf(agent, { agent: 'a1', cwd: box.path(`${folder}/src`) });
  return { box, agent, main, apart, inTree: (name) => `${folder}/${name}` };
}

test.each(['.claude/worktrees/apart', '../beside'])(
  'calls of one connection each work in their own worktree (%s), and only read the other',
  async (folder) => {
    const { box, main, apart, inTree } = await twoPlaces(folder);
    await Promise.all([
      main.ours('write', { path: 'new.txt', content: 'main' }),
      apart.ours('write', { path: 'new.txt', content: 'apart' }),
    ]);
    expect(box.read('new.txt')).toBe('main');
    expect(box.read(inTree('new.txt'))).toBe('apart');
    expect((await main.ours('read', { path: box.path(inTree('new.txt')) })).text).toMatch(/\napart$/);
    expect((await apart.ours('read', { path: box.path('new.txt') })).text).toMatch(/\nmain$/);
    expect((await main.ours('glob', { pattern: '**/new.txt' })).text).toBe('1 file\nnew.txt');
    await expectRefusal(
      apart.ours('write', { path: box.path('new.txt'), content: '' }),
      'protected',
      /in another worktree/,
    );
    await expectRefusal(apart.ours('write', { path: '.claude/settings.json', content: '' }), 'protected');
  },
);

test("the main checkout's ignore file does not hide a worktree inside it from itself", async () => {
  const { box, apart } = await twoPlaces();
  box.write('.gitignore', '.claude/**\n');
  expect((await apart.ours('glob', { pattern: 'src/*' })).text).toBe('1 file\nsrc/sum.js');
  expect((await apart.ours('search', { query: 'sound' })).text).toContain('src/sum.js');
});

test('a rule binds the same file in every worktree', async () => {
  const { box, main, apart, inTree } = await twoPlaces('../beside');
  box.write('.claude/settings.local.json', '{"permissions":{"deny":["Read(/src/**)"]}}');
  await expectRefusal(apart.ours('read', { path: 'src/sum.js' }), 'denied');
  await expectRefusal(main.ours('read', { path: box.path(inTree('src/sum.js')) }), 'denied');
});

test('a call whose hook was lost is refused while it could be from either worktree', async () => {
  const { box, agent, main, apart } = await twoPlaces();
  await main.fire('UserPromptSubmit');
  await apart.fire('SubagentStart');
  await expectRefusal(agent.call('write', { path: 'new.txt', content: 'x' }), 'unknown_place');
  expect(existsSync(box.path('new.txt'))).toBe(false);
  await apart.fire('SubagentStop');
  await agent.text('write', { path: 'new.txt', content: 'x' });
  expect(box.read('new.txt')).toBe('x');
});

test("a folder that git's records name, but that is no worktree, stays out of reach", async () => {
  const { box, agent, main } = await twoPlaces();
  const path = box.write('../elsewhere/a.txt', 'private');
  box.write('.git/worktrees/forged/gitdir', join(box.root, 'elsewhere', '.git'));
  await expectRefusal(main.ours('read', { path }), 'outside_roots');
  await expectRefusal(hooksOf(agent, { cwd: join(box.root, 'elsewhere') }).ours('read', { path }), 'outside_roots');
});

test('the bus follows a session into a worktree, and its claims are made there', async () => {
  const { box, agent, main, inTree } = await twoPlaces();
  await main.ours('oracle_msg_register', { name: 'coder' });
  await hooksOf(agent, { cwd: box.path(inTree('')) }).ours('oracle_claim', { paths: ['src/sum.js'] });
  await eventually(async () => expect(await box.ok(['msg', 'agents'])).toMatch(/coder.*apart/));
  const other = hooksOf(await box.agent(), { session: 's2', cwd: box.project });
  await other.ours('oracle_msg_register', { name: 'lead' });
  const { content } = await other.ours('read', { path: 'src/sum.js' });
  expect(content.at(-1).text).toContain('src/sum.js is claimed in another worktree by peer agent coder');
});

test('an empty .git folder is no repository, so the projects beneath it stay apart', async () => {
  const box = sandbox();
  mkdirSync(join(box.root, '.git'));
  await box.ok(['task', 'create', '--title', 'Here']);
  expect(await box.json(['task', 'get', 't1'])).toMatchObject({ project: box.project });
  box.write('../other/secret.txt', 'theirs');
  await expectRefusal((await box.agent()).call('read', { path: '../other/secret.txt' }), /outside/);
});
