// A marker says "as you last saw them", so it must not follow any sight of another version.
import * as fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { editCall, hooksOf, readCall } from '../support/clientTools.mjs';
import { gitIn } from '../support/npmProject.mjs';
import { sampleText, sandbox } from '../support/sandbox.mjs';

const TEXT = sampleText(100);
const CHANGED = TEXT.replace('value50 ', 'changed50 ');
/** To repeat a shortened read always gets the whole text, so a read that is only a control asks for other lines. */
const OTHER_RANGE = { limit: 90 };

async function start() {
  const box = sandbox({ ORACLE_PLUGIN: '1' });
  const path = box.write('AGENTS.md', TEXT);
  const hooks = hooksOf(await box.agent(), { cwd: box.project });
  const isShortened = async (at = path, range = {}) => {
    const { text } = await hooks.builtIn(readCall(at, fs.readFileSync(at, 'utf8'), range));
    return !text.includes('value7 ');
  };
  return { box, path, hooks, isShortened };
}

describe.each([
  ['a symlink', fs.symlinkSync],
  ['a hard link', fs.linkSync],
])('through %s', (_, link) => {
  test.each([
    [
      "the client's Edit",
      async (hooks, other) => {
        fs.writeFileSync(other, CHANGED);
        await hooks.builtIn(editCall(other, TEXT, 'value50 ', 'changed50 '));
      },
    ],
    [
      "the client's Read",
      async (hooks, other) => {
        fs.writeFileSync(other, CHANGED);
        await hooks.builtIn(readCall(other, CHANGED));
      },
    ],
    [
      'our edit',
      (hooks, other) => hooks.ours('edit', { path: other, old_string: 'value50 ', new_string: 'changed50 ' }),
    ],
  ])('%s, and then a revert, make the next read whole', async (_, change) => {
    const { box, path, hooks, isShortened } = await start();
    link(path, box.path('CLAUDE.md'));
    await isShortened();
    expect(await isShortened(path, OTHER_RANGE)).toBe(true);
    await change(hooks, box.path('CLAUDE.md'));
    fs.writeFileSync(path, TEXT);
    expect(await isShortened()).toBe(false);
  });
});

test('a file is sent whole under a name that the conversation has not read it by', async () => {
  const { box, path, isShortened } = await start();
  fs.symlinkSync(path, box.path('CLAUDE.md'));
  await isShortened();
  expect(await isShortened(box.path('CLAUDE.md'))).toBe(false);
});

const inShell = (command, stdout) => (hooks) =>
  hooks.builtIn({ tool: 'Bash', input: { command }, response: { stdout } });

test.each([
  ['grep', (hooks) => hooks.ours('grep', { pattern: 'changed50' })],
  ['oracle_grep', (hooks) => hooks.ours('oracle_grep', { pattern: 'changed50' })],
  ['search', (hooks) => hooks.ours('search', { query: 'changed50' })],
  ['edit_preview', (hooks) => hooks.ours('edit_preview', { path: 'AGENTS.md', old_string: 'changed50' })],
  [
    'an edit that fails',
    (hooks) => hooks.ours('edit', { path: 'AGENTS.md', old_string: 'const valeu50 = compute(50', new_string: '' }),
  ],
  [
    'a dry run',
    (hooks) => hooks.ours('edit', { path: 'AGENTS.md', old_string: 'value51 ', new_string: 'x', dry_run: true }),
  ],
  ['the diff', (hooks) => hooks.ours('oracle_ask', { question: 'show me the diff' })],
  ["the client's shell", inShell('cat AGENTS.md', CHANGED)],
])('another version that was seen in %s, and then a revert, make the next read whole', async (_, glimpse) => {
  const { box, path, hooks, isShortened } = await start();
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) gitIn(box)(...args);
  await isShortened();
  await glimpse(hooks);
  expect(await isShortened(path, OTHER_RANGE), 'while the file is the same').toBe(true);
  box.write('AGENTS.md', CHANGED);
  await glimpse(hooks);
  box.write('AGENTS.md', TEXT);
  expect(await isShortened(), 'after the revert').toBe(false);
});

test('to see only the name of a changed file costs nothing', async () => {
  const { box, hooks, isShortened } = await start();
  await isShortened();
  box.write('AGENTS.md', CHANGED);
  await hooks.ours('glob', { pattern: '*.md' });
  await inShell('git status --short', ' M AGENTS.md')(hooks);
  expect(await isShortened()).toBe(true);
});
