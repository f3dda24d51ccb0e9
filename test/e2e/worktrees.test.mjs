import { existsSync, readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { npmProject } from '../support/npmProject.mjs';
import { connectedClaude, ours } from './support/claude.mjs';

const SETTINGS = { permissions: { allow: ['mcp__plugin_oracle_hub', 'EnterWorktree'] } };

const inSubagent = (script) => ({
  tool: 'Agent',
  input: { description: 'Work', prompt: 'Work apart.', isolation: 'worktree', run_in_background: false },
  script: [...script, { say: 'Done.' }],
});

test.each([
  ['after EnterWorktree', (script) => [{ tool: 'EnterWorktree', input: { name: 'apart' } }, ...script]],
  ['in a subagent with a worktree of its own', (script) => [inSubagent(script)]],
])('%s, our tools work in that worktree', async (_, inWorktree) => {
  const { box, play } = await connectedClaude(SETTINGS);
  npmProject(box);
  box.write('only-main.txt', 'needle in the main checkout');
  const inTree = (name) => `.claude/worktrees/${readdirSync(box.path('.claude/worktrees'))[0]}/${name}`;
  const id = 't1';
  const { got } = await play([
    ours('oracle_task_create', { title: 'Mend it', checklist: [{ text: 'Tests pass', command: 'npm test' }] }),
    ours('oracle_run', { commands: ['npm test'] }, 'runInMain'),
    ...inWorktree([
      ours('write', { path: 'new.txt', content: 'needle in the worktree' }),
      ours('oracle_task_update', { id, status: 'in_progress' }),
      ours('oracle_task_checklist', { id, index: 0 }, 'soundTick'),
      () => ours('edit', { path: box.path(inTree('src/sum.js')), old_string: 'sound', new_string: 'broken' }, 'edit'),
      ours('read', { path: 'src/sum.js' }, 'read'),
      ours('grep', { pattern: 'needle' }, 'grep'),
      ours('oracle_status', {}, 'status'),
      ours('oracle_run', { commands: ['npm test'] }, 'run'),
      ours('oracle_task_submit', { id, summary: 'Mended.' }, 'submit'),
      ours('oracle_task_checklist', { id, index: 0 }, 'tick'),
    ]),
  ]);

  expect(box.read(inTree('new.txt'))).toBe('needle in the worktree');
  expect(existsSync(box.path('new.txt'))).toBe(false);
  expect(box.read('src/sum.js')).toBe('// sound.\n');
  const refused = { isError: true, text: expect.stringContaining('FAIL src/sum.js') };
  expect(got).toMatchObject({
    runInMain: { text: expect.stringContaining('1 passed') },
    soundTick: { isError: false },
    edit: { isError: false },
    read: { text: expect.stringContaining('// broken.') },
    grep: { text: '1 match in 1 file\nnew.txt\n1:needle in the worktree' },
    status: { text: expect.stringMatching(/\nworktree-[^]*2 dirty: M src\/sum.js, \?\? new.txt/) },
    run: { text: expect.stringContaining('FAIL src/sum.js') },
    submit: refused,
    tick: refused,
  });
  expect(await box.ok(['task', 'get', id])).toContain('in_progress');
});

test("with --worktree, the rules in the main checkout's settings.local.json bind our tools", async () => {
  const { box, play } = await connectedClaude(SETTINGS);
  box.write('a.txt', 'private words');
  npmProject(box);
  box.write('.claude/settings.local.json', JSON.stringify({ permissions: { deny: ['Read(a.txt)'] } }));
  const { got } = await play(
    [
      ours('read', { path: 'a.txt' }, 'denied'),
      ours('read', { path: box.path('a.txt') }, 'twin'),
      ours('oracle_status', {}, 'status'),
    ],
    { extraArgs: ['--worktree', 'apart'] },
  );
  const denied = { isError: true, text: expect.stringContaining('denied by the rule Read(a.txt)') };
  expect(got).toMatchObject({ denied, twin: denied, status: { text: expect.stringContaining('worktree-apart') } });
});
