import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { eventually, expectRefusal, sampleText, sandbox, STRUCTURED } from '../support/sandbox.mjs';

async function project(files, env) {
  const box = sandbox({ ...STRUCTURED, ORACLE_PLUGIN: '1', ...env });
  for (const [name, content] of Object.entries(files)) box.write(name, content);
  return { box, agent: await box.agent() };
}

const GUARDED = {
  '.gitignore': 'ignored/\n',
  'ignored/a.ts': 'needle',
  '.env': 'needle',
  '.git/config': 'needle',
  'private/a.ts': 'needle',
  '.claude/settings.json': '{"permissions":{"deny":["Read(private/**)"]}}',
  '../outside/a.ts': 'needle',
};

describe('grep', () => {
  test('groups by file, with context, and keeps to what may be read', async () => {
    const { box, agent } = await project({
      ...GUARDED,
      key: '-----BEGIN PRIVATE KEY-----\nneedle',
      '-a, [b].ts': 'one\r\n\r\nneedle\r\n',
      'src/b.py': 'Needle\nneedle',
    });
    fs.symlinkSync(box.path('../outside'), box.path('link'));
    const grep = (input) => agent.text('grep', { pattern: 'needle$', ...input });
    expect(await grep({ context_lines: 1 })).toBe(
      '2 matches in 2 files\n-a, [b].ts\n2-\n3:needle\nsrc/b.py\n1-Needle\n2:needle',
    );
    for (const path of ['src', 'src/b.py', '.py', 'b.py', '*.py', 'src/**']) {
      expect(await grep({ path, output: 'paths', case_sensitive: false })).toBe('2 matches in 1 file\nsrc/b.py');
    }
    expect(await grep({ path: '*.rs' })).toMatch(/^No file matches path/);
    expect(await grep({ pattern: '-x' })).toBe('0 matches in 0 files');
    expect(await grep({ pattern: 'one|Need(?=le)', output: 'count' })).toBe('2 matches in 2 files');
    expect((await agent.data('grep', { pattern: 'needle', cached_only: true })).reason).toBe(
      'no_files_cached_under_path',
    );
    await agent.text('read', { path: 'ignored/a.ts' });
    expect(await grep({ cached_only: true })).toBe('1 match in 1 file\nignored/a.ts\n1:needle');
    for (const path of ['link', '../outside', '../outside/*.ts'])
      await expectRefusal(agent.call('grep', { pattern: 'x', path }), 'outside_roots');
  });

  test('says when it is cut, and refuses a bad pattern', async () => {
    const { agent } = await project({
      'a.ts': sampleText(5),
      'b.ts': sampleText(5),
      long: `value${'x'.repeat(20 * 2 ** 20)}`,
    });
    const cut = await agent.call('grep', { query: 'value', max_matches: 3 });
    expect(cut.text).toMatch(/^11 matches in 3 files; cut to 3 in 1 file: max_matches\n/);
    expect(cut.data).toMatchObject({ complete: false, files_not_searched: 2 });
    expect((await agent.text('grep', { pattern: 'value', path: 'long' })).length).toBeLessThan(500);
    await expectRefusal(
      agent.call('grep', { pattern: 'compute(' }),
      'invalid_pattern',
      /pattern cannot be used: .*fixed_string/,
    );
    await expectRefusal(agent.call('grep', { pattern: '(a+)+$' }), 'invalid_pattern', /repeats a repeat/);
    await expectRefusal(
      agent.call('grep', { pattern: 'x', output: 'all' }),
      'invalid_argument',
      /output must be one of matches, paths, count/,
    );
  });
});

test('glob keeps to what may be read, and says what is cached', async () => {
  const { agent } = await project({ ...GUARDED, 'a.ts': '', 'app/[id]/page.ts': 'x' });
  await agent.text('read', { path: 'a.ts' });
  await eventually(async () =>
    expect((await agent.data('glob', { pattern: '**/*.ts' })).matches).toEqual([
      { path: 'a.ts', cached: true },
      { path: 'app/[id]/page.ts', cached: false },
    ]),
  );
  expect(await agent.text('glob', { pattern: '*.ts' })).toBe('1 file\na.ts');
  expect(await agent.text('glob', { pattern: 'app/[id]/*' })).toBe('1 file\napp/[id]/page.ts');
  await expectRefusal(agent.call('glob', { pattern: '*a'.repeat(30) }), 'invalid_argument', /wildcards/);
});

describe('search', () => {
  test('ranks with the best lines, and is never stale', async () => {
    const { box, agent } = await project({
      ...GUARDED,
      'src/people.ts': '// People.\nexport function getUserName(id) {}\n',
      'notes.md': `a user\n${sampleText(20)}`,
    });
    const paths = async (query) => (await agent.data('search', { query })).matches.map(({ path }) => path);
    await eventually(async () =>
      expect(await agent.text('search', { query: 'get_user_name' })).toMatch(
        /^src\/people.ts \(1\)\n2:export function getUserName\(id\) {}\nnotes.md \(0\.\d+\)\n1:a user$/,
      ),
    );
    expect(await paths('needle')).toEqual([]);

    const { mtime } = fs.statSync(box.path('src/people.ts'));
    fs.utimesSync(box.write('src/people.ts', '// People.\nexport function putItemCode(id) {}\n'), mtime, mtime);
    expect(await paths('getUserName')).toEqual(['notes.md']);
    expect(await paths('item code')).toEqual(['src/people.ts']);
    fs.mkdirSync(box.path('src/deep'));
    await sleep(100);
    await paths('nothing');
    box.write('src/deep/new.ts', 'brandNew');
    fs.rmSync(box.path('notes.md'));
    await agent.text('read', { path: 'ignored/a.ts' });
    expect(await paths('brand')).toEqual(['src/deep/new.ts']);
    expect(await paths('compute')).toEqual([]);
    expect(await paths('needle')).toEqual(['ignored/a.ts']);
    expect(
      (await (await box.agent({ cwd: box.path('../outside') })).data('search', { query: 'brand needle' })).matches,
    ).toMatchObject([{ path: 'a.ts' }]);
  });

  test('takes any query, and says what it did not search', async () => {
    const { agent } = await project({
      'main.cpp': 'std::vector<int> 用户名; constructor',
      'huge.txt': 'x '.repeat(2 ** 20),
    });
    for (const query of ['', '*', 'foo:bar a^b a~ --x +', '__proto__', '"'])
      expect((await agent.data('search', { query })).matches).toEqual([]);
    for (const query of ['std::vector', '用户', 'constructor'])
      expect(await agent.text('search', { query })).toMatch(/^\[searched 1 of 2 files.*\nmain.cpp/);
  });
});

describe('many files at once', () => {
  test('batch_read takes priority first and then the smallest, skips what does not fit, and knows hashes', async () => {
    const { agent } = await project({
      'big.ts': sampleText(500),
      'mid.ts': sampleText(50),
      'a, b.ts': 'small',
      'x.bin': '\0',
    });
    const first = await agent.data('batch_read', {
      paths: '*.ts, gone.ts, x.bin',
      priority: 'mid.ts',
      max_total_tokens: 2000,
    });
    expect(first).toMatchObject({
      files: [{ path: 'mid.ts', status: 'full' }, { content: 'small' }],
      skipped: [{ path: 'gone.ts' }, { reason: 'binary' }, { path: 'big.ts' }],
    });
    const known_hashes = JSON.stringify(
      Object.fromEntries(first.files.map(({ path, content_hash }) => [`./${path}`, content_hash])),
    );
    expect(await agent.text('batch_read', { paths: '["mid.ts", "a, b.ts"]', known_hashes })).toBe(
      '0 files sent, 2 unchanged, 0 skipped',
    );
    expect((await agent.data('batch_read', { paths: 'a, b.ts' })).summary.files_read).toBe(1);
  });

  test('warm reports progress and cannot push out the working set; clear removes the contents', async () => {
    const files = Object.fromEntries(Array.from({ length: 120 }, (_, index) => [`src/${index}.ts`, `file ${index}`]));
    const { box, agent } = await project({ ...files, 'hot.ts': 'hot', 'src/x.bin': '\0' }, { MAX_CACHE_ENTRIES: '10' });
    await agent.text('read', { path: 'hot.ts' });
    await agent.text('stats');
    const progress = [];
    const result = await agent.data(
      'warm',
      { paths: ['src'] },
      { onprogress: ({ progress: done }) => progress.push(done) },
    );
    expect(result).toMatchObject({ warmed: 120, failures: [{ path: 'src/x.bin', reason: 'binary' }] });
    expect(progress.slice(0, 2)).toEqual([50, 100]);
    expect((await agent.data('stats')).storage.files).toBe(10);
    expect(await agent.text('glob', { pattern: '*', cached_only: true })).toBe('1 file\nhot.ts');
    expect((await agent.data('clear')).count).toBe(10);
    expect(
      fs.readdirSync(`${box.state}/caches`, { recursive: true }).filter((name) => /[0-9a-f]{64}/.test(name)),
    ).toEqual([]);
    expect(await box.ok(['warm', 'src/1*.ts', '--max-files', '5'])).toMatch(/^Cached 5 files.*\n26 more files past/);
  });
});

test('outlines, symbols and summaries come through read, and the command prints the same outline', async () => {
  const code = `// Adds.\nfunction add(a, b) {\n  return a + b;\n}\nfunction rest() {\n${sampleText(3000)}}\n`;
  const { box, agent } = await project({ 'a.js': code, line: 'x'.repeat(20 * 2 ** 20) });
  const outline = await agent.data('read', { path: 'a.js', outline: true });
  expect(outline.content).toBe('2-4 function add(a, b)\n5-3006 function rest()');
  expect(outline.content_hash).toBeUndefined();
  expect(await box.ok(['outline', 'a.js'])).toBe(`${outline.content}\n`);
  expect((await agent.data('read', { path: 'a.js', symbol: 'add' })).content).toBe(
    '// Adds.\nfunction add(a, b) {\n  return a + b;\n}\n',
  );
  expect(await agent.data('read', { path: 'a.js' })).toMatchObject({
    truncated: true,
    file_hash: expect.any(String),
    content: expect.stringMatching(/\[\d+-\d+ left out\]/),
  });
  expect((await agent.data('read', { path: 'line' })).content).toMatch(/^1\tx{200} \[20,971,320 more characters\]$/);
});

test('read_image goes by the first bytes, within its limit', async () => {
  const gif = Buffer.from('R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=', 'base64');
  const { agent } = await project({
    'picture.txt': gif,
    'fake.png': 'text',
    'big.gif': Buffer.concat([gif, Buffer.alloc(4_000_000)]),
  });
  expect((await agent.call('read_image', { path: 'picture.txt' })).content[0]).toEqual({
    type: 'image',
    mimeType: 'image/gif',
    data: gif.toString('base64'),
  });
  await expectRefusal(agent.call('read_image', { path: 'fake.png' }), 'not_an_image');
  await expectRefusal(agent.call('read_image', { path: 'big.gif' }), 'too_large');
});

test('a repeated search sees every change at once', async () => {
  const box = sandbox();
  box.write('.gitignore', 'ignored\n');
  for (const name of ['src/a.ts', 'src/deep/b.ts', 'ignored/c.ts']) box.write(name, 'needle');
  const agent = await box.agent();
  const found = async () =>
    (await agent.text('search', { query: 'needle' }))
      .match(/^\S+\.ts/gm)
      .sort()
      .join(' ');
  const link = join(box.home, 'link');
  fs.linkSync(box.path('src/a.ts'), link);
  const changes = [
    [() => fs.writeFileSync(link, 'thread'), 'src/deep/b.ts'],
    [() => box.write('src/a.ts', 'needle'), 'src/a.ts src/deep/b.ts'],
    [() => box.write('src/a.ts', 'thread'), 'src/deep/b.ts'],
    [() => box.write('src/deep/new/er/d.ts', 'needle'), 'src/deep/b.ts src/deep/new/er/d.ts'],
    [() => fs.renameSync(box.path('src/deep'), box.path('src/moved')), 'src/moved/b.ts src/moved/new/er/d.ts'],
    [() => agent.text('read', { path: 'ignored/c.ts' }), 'ignored/c.ts src/moved/b.ts src/moved/new/er/d.ts'],
    [() => box.write('ignored/c.ts', 'thread'), 'src/moved/b.ts src/moved/new/er/d.ts'],
    [() => box.ok(['config', 'set', 'secretFiles', 'd.ts']), 'src/moved/b.ts'],
  ];
  for (const [change, expected] of changes) {
    for (let times = 0; times < 4; times++) await found();
    await change();
    expect(await found()).toBe(expected);
  }
});
