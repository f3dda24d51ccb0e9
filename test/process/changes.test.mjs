import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { countTokens } from 'gpt-tokenizer';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../scripts/sandbox.mjs';
import { hooksOf } from '../support/clientTools.mjs';
import { expectRefusal, sampleLines, sampleText, sandbox, STRUCTURED } from '../support/sandbox.mjs';

const TEXT = sampleText(100);
const posixOnly = process.platform === 'win32';

async function withFile(content = TEXT, env) {
  const box = sandbox({ ...STRUCTURED, ...env });
  box.write('a.ts', content);
  const agent = await box.agent();
  const on = (tool) => (input) => agent.data(tool, { path: 'a.ts', ...input });
  return { box, agent, read: on('read'), edit: on('edit'), write: on('write'), batch: on('batch_edit') };
}

test('four processes make 200 edits to one file, and appends, while the hub is killed: each is there once', async () => {
  const box = sandbox();
  box.write('a.ts', sampleText(200));
  fs.linkSync(box.write('log', ''), box.path('same-log'));
  const agents = await Promise.all([0, 1, 2, 3].map(() => box.agent()));
  let [done, kills] = [0, 0];
  await Promise.all(
    agents.map(async (agent, worker) => {
      for (let line = worker + 1; line <= 200; line += 4) {
        await agent.text('edit', { path: 'a.ts', old_string: `value${line} `, new_string: `edited${line} ` });
        await agent.text('write', { path: 'log', content: `${line}\n`, append: true });
        if (++done % 15 === 0) kills += box.signalHub('SIGKILL');
      }
    }),
  );
  expect(box.read('a.ts')).toBe(sampleText(200, 'edited'));
  expect(kills).toBeGreaterThan(8);
  expect(
    box
      .read('same-log')
      .trim()
      .split('\n')
      .map(Number)
      .sort((a, b) => a - b),
  ).toEqual(sampleLines(200).map((_, index) => index + 1));
  expect(fs.readdirSync(box.project)).toEqual(['a.ts', 'log', 'same-log']);
});

describe('hashes', () => {
  test('a write or a line edit on an old version is refused with the diff; a text edit goes ahead and earns nothing', async () => {
    const { box, agent, read, edit } = await withFile();
    const known_hash = (await read()).content_hash;
    const token = (await read({ limit: 5 })).coverage_token;
    const theirs = `theirs\n${TEXT}`;
    box.write('a.ts', theirs);
    await expectRefusal(
      agent.call('write', { path: 'a.ts', content: 'mine', known_hash }),
      'stale_hash',
      /has changed since known_hash[^]*\+theirs/,
    );
    await expectRefusal(
      agent.call('edit', { path: 'a.ts', start_line: 1, end_line: 1, known_hash: token }),
      'stale_hash',
    );
    await expectRefusal(
      agent.call('batch_edit', { path: 'a.ts', edits: [[null, '', 1, 1]], known_hash }),
      'stale_hash',
      /\+theirs/,
    );
    expect(box.read('a.ts')).toBe(theirs);
    expect((await edit({ old_string: 'value7 ', new_string: 'mine ', known_hash })).content_hash).toBeUndefined();
  });

  test('the hash that a change earns is that of the file', async () => {
    const { read, edit, write } = await withFile();
    const written = await write({ content: `${TEXT}x\n` });
    const edited = await edit({ start_line: 1, end_line: 2, new_string: 'y', known_hash: written.content_hash });
    const appended = await write({ content: 'z', append: true, known_hash: edited.content_hash });
    expect((await read({ known_hash: appended.content_hash })).unchanged).toBe(true);
    const known_hash = (await read({ limit: 3 })).coverage_token;
    expect(await edit({ start_line: 1, end_line: 1, known_hash })).toEqual({
      path: 'a.ts',
      status: 'edited',
      replaced: 1,
      line_numbers: [1],
      diff_state: 'omitted',
    });
  });
});

test.skipIf(posixOnly)(
  "mode, symlink, BOM, encoding and line endings survive, and new files follow the caller's umask",
  async () => {
    const { box, agent, edit, write } = await withFile(Buffer.from('\uFEFFé\r\nb\r\n', 'utf16le'));
    fs.renameSync(box.path('a.ts'), box.path('real.ts'));
    fs.symlinkSync('real.ts', box.path('a.ts'));
    fs.chmodSync(box.path('real.ts'), 0o751);
    await edit({ old_string: 'é\nb', new_string: 'é\nc' });
    await write({ content: 'é\nc\nd\n' });
    expect(fs.readFileSync(box.path('real.ts'))).toEqual(Buffer.from('\uFEFFé\r\nc\r\nd\r\n', 'utf16le'));
    await write({ path: '-new dir/[a], b.txt', content: '' });
    const modeOf = (name) => fs.statSync(box.path(name)).mode & 0o777;
    expect(modeOf('a.ts')).toBe(0o751);
    expect(modeOf('-new dir')).toBe(0o777 & ~process.umask());
    expect(modeOf('-new dir/[a], b.txt')).toBe(0o666 & ~process.umask());
    expect(await agent.text('delete', { path: 'a.ts' }), 'the first time').toBe('deleted.');
    expect(await agent.text('delete', { path: 'a.ts' }), 'the second time').toBe('not_found.');
    expect(fs.readdirSync(box.project)).toEqual(['-new dir', 'real.ts']);
  },
);

test('a batch takes every form, and applies what it can; a dry run and a preview change nothing', async () => {
  const { box, agent, batch } = await withFile('a\nb\nc\nd\nd\n');
  const edits = JSON.stringify([
    ['a', 'A'],
    [null, 'B', 2, 2],
    { old: 'd', new: 'D', start_line: 5, end_line: 5 },
    ['d', 'x'],
    ['b\nc', 'x'],
  ]);
  expect(await batch({ edits, dry_run: true })).toMatchObject({
    status: 'would_partial',
    dry_run: true,
    diff: expect.stringContaining('+B'),
  });
  expect(await agent.data('edit_preview', { path: 'a.ts', old_string: 'd' })).toMatchObject({
    line_numbers: [4, 5],
    context: [{ snippet: 'd' }, { line: 5 }],
  });
  expect(await batch({ edits })).toMatchObject({
    status: 'partial',
    succeeded: 3,
    failures: [{ old: 'd' }, { error: expect.stringContaining('overlaps') }],
  });
  expect(box.read('a.ts')).toBe('A\nB\nc\nd\nD\n');
  await expectRefusal(
    agent.call('batch_edit', { path: 'a.ts', edits: [['only one']] }),
    'invalid_argument',
    /entry 1 of edits must be \[old, new\]/,
  );
});

test.skipIf(posixOnly)('what must not or cannot be changed is refused, and left as it was', async () => {
  const { box, agent } = await withFile('café', { ORACLE_PLUGIN: '1' });
  execFileSync('mkfifo', [box.path('pipe')]);
  box.write('.git/config', '');
  fs.symlinkSync('.git/config', box.path('innocent'));
  fs.symlinkSync(join(box.root, 'outside'), box.path('dangling'));
  box.write('.claude/settings.json', '{"permissions":{"deny":["Write","Edit(docs/**)"]}}');
  box.write('binary', '\0\0');
  const refusals = {
    '.': ['not_a_file'],
    pipe: ['not_a_file', /pipe or socket/],
    innocent: ['protected'],
    '.claude/settings.json': ['protected'],
    'sub/.mcp.json': ['protected'],
    dangling: ['outside_roots'],
    '.env': ['secret'],
    'docs/a.md': ['denied'],
    binary: ['binary'],
    'a.ts/below': ['not_written'],
  };
  for (const [path, expected] of Object.entries(refusals))
    await expectRefusal(agent.call('write', { path, content: 'x' }), ...expected);
  await expectRefusal(
    agent.call('write', { path: 'a.ts', content: 'x'.repeat(10 * 2 ** 20 + 1) }),
    'too_large',
    /over the limit of 10 MiB/,
  );
  await expectRefusal(
    agent.call('write', { path: 'no/folder', content: '', create_parents: false }),
    'not_found',
    /create_parents/,
  );
  await expectRefusal(
    agent.call('edit', { path: 'a.ts', old_string: 'café', replacement: 'tea' }),
    'invalid_argument',
    /no argument replacement/,
  );
  await expectRefusal(agent.call('delete', { path: '.' }), 'not_a_file');
  await box.ok(['config', 'set', 'encoding', 'latin1']);
  await expectRefusal(agent.call('edit', { path: 'a.ts', old_string: 'caf', new_string: '漢' }), 'encoding');
  await expectRefusal(hooksOf(agent).ours('delete', { path: 'a.ts' }, { mode: 'plan' }), 'plan_mode');
  expect(box.read('a.ts')).toBe('café');
  expect(fs.existsSync(join(box.root, 'outside'))).toBe(false);
});

describe.skipIf(posixOnly)('auto_format', () => {
  test("uses the project's own formatter, and earns no hash", async () => {
    const { box, write } = await withFile();
    fs.mkdirSync(box.path('node_modules/.bin'), { recursive: true });
    fs.symlinkSync(join(ROOT, 'node_modules/.bin/prettier'), box.path('node_modules/.bin/prettier'));
    const result = await write({ content: 'let  a=1', auto_format: true });
    expect(box.read('a.ts')).toBe('let a = 1;\n');
    expect(result.formatted).toBe(true);
    expect(result.content_hash).toBeUndefined();
  });

  test.each([
    ['fails', 'echo broken >&2; exit 1', /prettier failed: broken/],
    ['hangs', 'sleep 600', /was stopped \(timeout\)/],
    ['says nothing', 'true', /gave no text/],
  ])('leaves the edit standing if the formatter %s', async (_, script, pattern) => {
    const { box, agent } = await withFile(TEXT, { SCMCP_FORMAT_TIMEOUT_S: '1' });
    fs.chmodSync(box.write('node_modules/.bin/prettier', `#!/bin/sh\n${script}`), 0o755);
    expect(await agent.text('write', { path: 'a.ts', content: 'let  a', auto_format: true })).toMatch(pattern);
    expect(box.read('a.ts')).toBe('let  a');
  });
});

test('replies stay within their token costs', async () => {
  const box = sandbox();
  const lines = fs.readFileSync(join(ROOT, 'node_modules/commander/lib/command.js'), 'utf8').split('\n').slice(0, 240);
  const text = lines.join('\n');
  box.write('a.js', text);
  const agent = await box.agent();
  const first = await agent.text('read', { path: 'a.js' });
  const again = () => agent.text('read', { path: 'a.js', known_hash: /content_hash (\w+)/.exec(first)[1] });
  expect(Math.abs(countTokens(text) - 2000)).toBeLessThan(300);
  expect(countTokens(first)).toBeLessThanOrEqual(1.02 * countTokens(text) + 30);
  expect(countTokens(await again())).toBeLessThanOrEqual(12);
  // The cost is mostly that of the changed lines themselves, so it is taken at every place in the file.
  const costs = [];
  for (let from = 0; from + 5 <= lines.length; from += 5) {
    box.write('a.js', lines.map((line, index) => (index >= from && index < from + 5 ? `${line};` : line)).join('\n'));
    costs.push(countTokens(await again()));
  }
  costs.sort((a, b) => a - b);
  expect(costs[costs.length >> 1]).toBeLessThanOrEqual(160);
});
