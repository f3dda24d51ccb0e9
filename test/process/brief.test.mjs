import { rmSync } from 'node:fs';
import { countTokens } from 'gpt-tokenizer';
import { expect, test } from 'vitest';
import { editCall, hooksOf, readCall, writeCall } from '../support/clientTools.mjs';
import { npmProject } from '../support/npmProject.mjs';
import { eventually, sampleText, sandbox } from '../support/sandbox.mjs';

async function start(box = sandbox({ ORACLE_PLUGIN: '1' })) {
  const agent = await box.agent();
  const inSession = (session) => hooksOf(agent, { session, cwd: box.project });
  const hooks = inSession('s1');
  const edit = (name, from, to) => {
    const before = box.read(name);
    return hooks.builtIn(editCall(box.write(name, before.replace(from, to)), before, from, to));
  };
  const restart = async (source, session = 's1') =>
    (await inSession(session).fire('SessionStart', { source }))?.additionalContext;
  return { box, agent, hooks, edit, restart };
}

test('after a compaction, the brief gives the files and lines as they are now, and whether the checks hold', async () => {
  const { box, hooks, edit, restart } = await start();
  for (const name of ['a.ts', 'b.ts', 'c.ts', 'd.ts', 'e.ts']) box.write(name, sampleText(100));
  npmProject(box);
  await hooks.builtIn(readCall(box.path('b.ts'), box.read('b.ts'), { offset: 10, limit: 20 }));
  expect(await restart('compact'), 'with nothing edited').toBeUndefined();
  await edit('a.ts', 'value50 ', 'renamed ');
  await edit('a.ts', 'const value1 ', '// one\n// two\nconst value1 ');
  await hooks.ours('edit', { path: 'c.ts', old_string: 'value7 ', new_string: 'seven ' });
  await hooks.ours('read', { path: 'd.ts', offset: 5, limit: 2 });
  await hooks.ours('read', { path: 'e.ts' });
  await hooks.builtIn(writeCall(box.write('new file.ts', 'x'), 'x'));
  rmSync(box.path('new file.ts'));
  box.write('e.ts', 'by somebody else');
  await hooks.ours('oracle_run', { commands: ['npm test'] });
  expect((await restart('compact')).split('\n')).toEqual([
    'Agent Oracle: where you were working, with lines as they are numbered now.',
    'Edited: "new file.ts" (gone); c.ts (7); a.ts (1-2, 52)',
    'Read: e.ts (changed since); d.ts (5-6); b.ts (10-29)',
    expect.stringMatching(/^Last checks here: npm test passed \w+ ago, on these very files.$/),
  ]);
  await edit('a.ts', 'renamed ', 'again ');
  expect(await restart('compact')).toMatch(/npm test passed \w+ ago, but files have changed since/);
});

test('a session that is resumed only to be compacted still gets it', async () => {
  const { box, agent, edit } = await start();
  box.write('a.ts', sampleText(100));
  await edit('a.ts', 'value50 ', 'renamed ');
  await agent.close();
  expect(await (await start(box)).restart('compact')).toContain('Edited: a.ts (50)');
});

test('after /clear it is given only for a task in progress', async () => {
  const { box, agent, restart } = await start();
  const workIn = (session) =>
    hooksOf(agent, { session, cwd: box.project }).ours('write', { path: `${session}.ts`, content: 'x' });
  await workIn('s1');
  expect(await restart('clear', 's2')).toBeUndefined();
  await workIn('s2');
  await agent.text('oracle_task_create', { title: 'Mend it' });
  await agent.text('oracle_task_update', { id: 't1', status: 'in_progress' });
  await eventually(async () => expect(await restart('compact', 's2')).toContain('in_progress'));
  expect(await restart('clear', 's3')).toMatch(/"Mend it"[^]*\nEdited: s2.ts$/);
});

test('it stays within 600 tokens', async () => {
  const { box, agent, hooks, restart } = await start();
  await agent.text('oracle_msg_register', { name: 'coder' });
  for (let index = 0; index < 8; index++)
    await agent.text('oracle_task_create', { title: '直す'.repeat(30), assignee: 'coder' });
  for (let index = 0; index < 45; index++)
    await hooks.builtIn(writeCall(box.write(`src/${(index * 2654435761).toString(16)}/q7z_${index}.x9`, 'x'), 'x'));
  const brief = await restart('compact');
  expect(brief).toMatch(/you are coder[^]*q7z_44[^]*\d+ not listed/);
  expect(countTokens(brief)).toBeLessThan(600);
});
