import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DIST } from '../../scripts/sandbox.mjs';
import { hooksOf } from '../support/clientTools.mjs';
import { eventually, expectRefusal, sampleText, sandbox, STRUCTURED } from '../support/sandbox.mjs';

/** An agent whose server runs from a copy, in which one file has been replaced. */
function agentWith(box, name, content) {
  const dist = join(box.root, 'dist');
  fs.cpSync(DIST, dist, { recursive: true });
  fs.writeFileSync(join(dist, name), content);
  return box.agent({ args: [join(dist, 'mcp.js')], env: { ORACLE_PLUGIN: '1' } });
}

test('a file that is large enough to be compared in the thread gets its diff', async () => {
  const box = sandbox();
  const text = sampleText(5000);
  box.write('a.ts', text);
  const agent = await box.agent();
  const [, known_hash] = /content_hash (\w+)/.exec(await agent.text('read', { path: 'a.ts', max_size: 400_000 }));
  box.write('a.ts', `${text}added();\n`);
  expect(await agent.text('read', { path: 'a.ts', known_hash })).toMatch(/^\[diff;[^]*\n\+added\(\);/);
});

test('a parser that never returns holds up no hook, and the outermost blocks are given instead', async () => {
  const box = sandbox();
  const started = JSON.stringify(box.path('started'));
  const agent = await agentWith(
    box,
    'grammars/tree-sitter.js',
    `require('fs').writeFileSync(${started}, ''); for (;;);`,
  );
  box.write('a.ts', 'class A {\n  a() {}\n}\nclass B {\n  b() {}\n}\n');
  const answered = [];
  const outline = agent.text('read', { path: 'a.ts', outline: true }).finally(() => answered.push('outline'));
  await eventually(() => expect(fs.existsSync(box.path('started'))).toBe(true));
  await hooksOf(agent, { cwd: box.project }).fire('PostToolBatch', { calls: [] });
  answered.push('hook');
  expect(await outline).toMatch(/\n1-3 class A {\n4-6 class B {\n\[partial outline/);
  expect(answered).toEqual(['hook', 'outline']);
});

test('where no outline can be made at all, a large file still gives its first lines', async () => {
  const box = sandbox(STRUCTURED);
  const agent = await agentWith(box, 'outline.js', 'throw new Error("out of order")');
  box.write('a.ts', sampleText(100));
  await expectRefusal(
    agent.call('read', { path: 'a.ts', outline: true }),
    'no_outline',
    /could not be outlined: out of order/,
  );
  expect(await agent.text('read', { path: 'a.ts', max_size: 500 })).toMatch(/^\[lines 1-10 of 100; cut at the size/);
});

test('a symbol gives its definition and names its prototype, and the command warns of a partial outline', async () => {
  const box = sandbox();
  box.write('a.c', 'int f(void);\nint g(void) {}\nint f(void) {}\nint x = ;\n');
  const agent = await box.agent();
  expect(await agent.text('read', { path: 'a.c', symbol: 'f' })).toMatch(
    /^\[lines 3 of 4; the same name is also at 1;/,
  );
  const { stdout, stderr } = await box.oracle(['outline', 'a.c', '--json']);
  expect(JSON.parse(stdout).map(({ name }) => name)).toEqual(['f', 'g', 'f']);
  expect(stderr).toContain('Parsing failed at line 4');
});
