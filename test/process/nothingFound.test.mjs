// "No matches" means that we looked.
import * as fs from 'node:fs';
import { join } from 'node:path';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { DIST } from '../../scripts/sandbox.mjs';
import { eventually, expectRefusal, sandbox, STRUCTURED } from '../support/sandbox.mjs';

function project(files, env) {
  const box = sandbox({ ...STRUCTURED, ...env });
  for (const [name, content] of Object.entries(files)) box.write(name, content);
  return box;
}

const agentIn = (files, env) => project(files, env).agent();
const pathsOf = (rows) => rows.map(({ path }) => path).sort();
const grepped = async (agent, input) => pathsOf((await agent.data('grep', { pattern: 'needle', ...input })).files);
const searched = async (agent, input) => pathsOf((await agent.data('search', { query: 'needle', ...input })).matches);

describe.skipIf(process.platform === 'win32')('a ripgrep that fails', () => {
  function agentWith(script, mode = 0o755) {
    const box = project({ 'a.ts': 'needle' });
    const dist = join(box.root, 'dist');
    fs.cpSync(DIST, dist, { recursive: true, filter: (path) => !/(grammars|rg)$/.test(path) });
    fs.writeFileSync(join(dist, 'rg'), `#!/bin/sh\n${script}\n`, { mode });
    return box.agent({ args: [join(dist, 'mcp.js')] });
  }
  const real = `"${join(DIST, 'rg')}" "$@"`;

  test('is made executable if its package lost that', async () => {
    const agent = await agentWith(real, 0o644);
    expect(await agent.text('grep', { pattern: 'needle' })).toContain('1:needle');
  });

  test.each([
    ['is killed', 'kill -9 $$'],
    ['lacks a library', 'echo "cannot open shared object file" >&2; exit 127'],
    ['ends as if nothing matched', 'exit 1'],
    ['ends as if all went well', 'exit 0'],
    ['crashes after some output', `${real}; exit 101`],
  ])('is reported by every tool when it %s', async (_, script) => {
    const agent = await agentWith(script);
    await expectRefusal(agent.call('grep', { pattern: 'needle' }), 'ripgrep_failed');
    await expectRefusal(agent.call('oracle_grep', { pattern: 'needle' }), 'ripgrep_failed');
    await expectRefusal(agent.call('glob', { pattern: '*' }), 'ripgrep_failed');
    await expectRefusal(agent.call('search', { query: 'needle' }), 'search_failed');
    expect(await agent.text('batch_read', { paths: ['*.ts'] })).toContain('ripgrep failed');
    expect(await agent.text('warm', { paths: ['.'] })).toContain('ripgrep_failed');
  });

  test('to enter a folder is reported beside what it found', async () => {
    const agent = await agentWith(`${real}; echo "rg: /pattern: Permission denied" >&2; exit 2`);
    expect(await agent.text('grep', { pattern: 'absent' })).toMatch(/stopped early.*Permission denied/);
    expect(await agent.text('glob', { pattern: '*' })).toMatch(/^1 file; .*Permission denied.*\na.ts$/);
    expect(await agent.text('search', { query: 'needle' })).toMatch(/^\[not all files.*Permission denied.*\na.ts/);
    expect(await agent.text('batch_read', { paths: ['*.ts'] })).toMatch(/^1 file sent.*\n.*Permission denied/);
  });
});

describe('ignore files above the project', () => {
  const FILES = { '.gitignore': 'built.ts\n', 'src/a.ts': 'needle', 'src/built.ts': 'needle' };
  const REPOSITORY = { '.git/HEAD': '' };

  test.each([
    ['a repository below a .gitignore', { ...REPOSITORY, '../.gitignore': '*' }],
    ['a repository below a rule for its files', { ...REPOSITORY, '../.gitignore': '*.ts' }],
    ['a repository below a .ignore', { ...REPOSITORY, '../.ignore': '*' }],
    ['a plain folder below a .gitignore', { '../.gitignore': '*' }],
    ['a folder in a dotfiles repository', { '../.git/HEAD': '', '../.gitignore': '*\n!*/\n!.gitignore' }],
    ['a folder that such a repository excludes', { '../.git/info/exclude': '/*' }],
  ])('do not hide %s, whose own rules still count', async (_, around) => {
    const agent = await agentIn({ ...FILES, ...around });
    expect(await grepped(agent)).toEqual(['src/a.ts']);
    expect(await searched(agent)).toEqual(['src/a.ts']);
    expect(await agent.text('glob', { pattern: '**/*.ts' })).toBe('1 file\nsrc/a.ts');
    expect(pathsOf((await agent.data('batch_read', { paths: ['**/*.ts'] })).files)).toEqual(['src/a.ts']);
    expect((await agent.data('warm', { paths: ['**/*.ts'] })).skipped).toBe(0);
    expect(await grepped(agent, { path: 'src' })).toContain('src/a.ts');
  });

  test("leave a repository's rules in force for its folders", async () => {
    const agent = await agentIn({ ...FILES, ...REPOSITORY, '../.gitignore': '*' });
    expect(await grepped(agent, { path: 'src' })).toEqual(['src/a.ts']);
  });

  test('hide none of several roots, of which only one is in git', async () => {
    const box = project({ ...FILES, ...REPOSITORY, '../.gitignore': '*.ts', '../notes/b.md': 'needle' });
    const agent = await box.agent({ roots: [box.project, box.path('../notes')] });
    const both = [box.path('../notes/b.md'), 'src/a.ts'];
    expect(await grepped(agent)).toEqual(both);
    expect(await searched(agent)).toEqual(both);
  });
});

test('an ignored folder is searched when it is named', async () => {
  const agent = await agentIn({ '.gitignore': 'lib/\nlogs/*', 'lib/a.ts': 'needle', 'logs/b.log': 'needle' });
  expect(await searched(agent)).toEqual([]);
  expect(await searched(agent, { directory: 'lib' })).toEqual(['lib/a.ts']);
  expect(await searched(agent, { directory: 'logs' })).toEqual(['logs/b.log']);
  expect(await grepped(agent, { path: 'logs' })).toEqual(['logs/b.log']);
});

test('an ignored file that was read is still searched once a setting has made the index start again', async () => {
  const box = project({ '.gitignore': 'lib/', 'lib/a.ts': 'needle' });
  const agent = await box.agent();
  await agent.call('read', { path: 'lib/a.ts' });
  expect(await searched(agent), 'before the change').toEqual(['lib/a.ts']);
  await box.ok(['config', 'add', 'secretFiles', '*.vault']);
  expect(await searched(agent), 'after the change').toEqual(['lib/a.ts']);
});

test('search looks in a folder that lies past the limit of the index', async () => {
  const box = project({ 'a/0': '', 'z/last.ts': 'needle' });
  for (let index = 1; index < 20_000; index++) fs.writeFileSync(box.path(`a/${index}`), '');
  const agent = await box.agent();
  await eventually(async () => expect(await agent.text('search', { query: 'needle' })).toContain('past the limits'));
  expect(await agent.text('search', { query: 'needle', directory: 'z' })).toBe('z/last.ts (1)\n1:needle');
}, 120_000);

test('search and grep say when there was nothing to look for, or nowhere to look', async () => {
  const agent = await agentIn({ 'a.ts': 'needle', 'all/.gitignore': '*', 'all/b.ts': 'needle' });
  expect(await agent.text('search', { query: '=>' })).toMatch(/^The query has no word/);
  expect(await agent.text('search', { query: 'needle', directory: 'all' })).toMatch(/^No file to search/);
  expect(await agent.text('grep', { pattern: 'needle', path: 'all' })).toMatch(/are ignored or excluded/);
  expect(await agent.text('search', { query: 'absent' })).toBe('No matches.');
});

test('the hidden files of a home folder are not indexed, even once read', async () => {
  const box = project({
    '../home/.some_notes': 'needle',
    '../home/.config/tool/login.yml': 'needle',
    '../home/code/.github/ci.yml': 'needle',
    '../home/.dotfiles/install.sh': 'needle',
  });
  const agent = await box.agent({ cwd: box.home });
  await agent.text('read', { path: '.some_notes' });
  expect(await searched(agent)).toEqual(['code/.github/ci.yml']);
  await expectRefusal(agent.call('search', { query: 'needle', directory: '.config/tool' }), 'protected', /not indexed/);
  expect(await searched(await box.agent({ cwd: join(box.home, '.dotfiles') }))).toEqual(['install.sh']);
});

test('a long line is shown around its match', async () => {
  const agent = await agentIn({ 'min.js': `${'é😀 '.repeat(2000)}needle${' b'.repeat(2000)}\r\n` });
  expect(await agent.text('grep', { pattern: 'needle' })).toMatch(/\n1:…[é😀 ]{70,100}needle[ b]{194}…$/u);
  expect(await agent.text('search', { query: 'needle' })).toMatch(/\n1:….{0,160}needle.{0,160}…$/u);
});

describe('grep decodes a file as read does', () => {
  test('where it has a NUL', async () => {
    const agent = await agentIn({
      'early.bin': 'needle\n\0',
      'late.log': `needle\n${'x\n'.repeat(5000)}\0\nneedle\n`,
      'later.log': `needle\n${'x\n'.repeat(100_000)}\0\nneedle\n`,
    });
    expect(await agent.text('grep', { pattern: 'needle' })).toBe(
      '4 matches in 2 files\nlate.log\n1:needle\n5003:needle\nlater.log\n1:needle\n100003:needle',
    );
    expect(await agent.text('grep', { pattern: 'needle', output: 'count' })).toBe('4 matches in 2 files');
    expect(await searched(agent)).toEqual(['late.log', 'later.log']);
    for (const output of ['matches', 'count'])
      await expectRefusal(agent.call('grep', { pattern: 'needle', path: 'early.bin', output }), 'binary');
  });

  test.each(['windows-1252', 'win1252', 'latin1', 'utf16le', 'utf8'])('with the encoding %s', async (encoding) => {
    const box = project({
      plain: iconv.encode('café', encoding),
      marked8: iconv.encode('café', 'utf8', { addBOM: true }),
      marked16: iconv.encode('café', 'utf16be', { addBOM: true }),
    });
    await box.ok(['config', 'set', 'encoding', encoding]);
    const agent = await box.agent();
    const names = ['marked16', 'marked8', 'plain'];
    for (const path of names) expect((await agent.data('read', { path })).content).toBe('café');
    expect(await agent.text('grep', { pattern: '^café$' })).toBe(
      ['3 matches in 3 files', ...names.map((name) => `${name}\n1:café`)].join('\n'),
    );
    expect(await searched(agent, { query: 'café' })).toEqual(names);
  });

  test('or names the files that it could not', async () => {
    const agent = await agentIn({ 'old.txt': iconv.encode('un café noir', 'latin1'), 'new.txt': 'thé 用户 😀' });
    expect(await agent.text('grep', { pattern: 'café' })).toMatch(
      /^0 matches.*\n\[may have missed.*1 file.*: old.txt]$/,
    );
    expect(await agent.text('grep', { pattern: 'absent' })).toBe('0 matches in 0 files');
  });
});

test('grep does not count the matches in a private key', async () => {
  const agent = await agentIn({ key: '-----BEGIN PRIVATE KEY-----\nneedle' });
  expect(await agent.text('grep', { pattern: 'needle', output: 'count' })).toBe('0 matches in 0 files');
});

describe('text that looks the same', () => {
  const [composed, decomposed] = ['NFC', 'NFD'].map((form) => 'résumé'.normalize(form));

  test('is found in either form, and by search without its accents', async () => {
    const agent = await agentIn({ a: `my ${composed}`, b: `my ${decomposed}`, c: 'my resume' });
    for (const query of ['resume', composed, decomposed]) {
      const { matches } = await agent.data('search', { query });
      expect(pathsOf(matches.filter(({ preview }) => preview.startsWith('1:my')))).toEqual(['a', 'b', 'c']);
    }
    for (const pattern of [composed, decomposed]) expect(await grepped(agent, { pattern })).toEqual(['a', 'b']);
    expect(await grepped(agent, { pattern: 'r[é]s' })).toEqual(['a']);
  });

  test.each([
    ['decomposed', decomposed, composed],
    ['composed', composed, decomposed],
  ])('names a file that is stored %s', async (_, stored, given) => {
    const box = project({ [`${stored}/${stored}.md`]: 'needle\n' });
    const agent = await box.agent();
    const [path, found] = [`${given}/${given}.md`, [`${stored}/${stored}.md`]];
    await agent.text('write', { path, content: 'more\n', append: true });
    await agent.text('write', { path: `${given}/new.txt`, content: '' });
    expect(fs.readdirSync(box.project)).toEqual([stored]);
    expect(fs.readdirSync(box.path(stored)).sort()).toEqual(['new.txt', `${stored}.md`]);
    expect((await agent.data('read', { path })).content).toBe('needle\nmore\n');
    expect(pathsOf((await agent.data('glob', { pattern: `${given}/${given}.*` })).matches)).toEqual(found);
    expect(await grepped(agent, { path: `${given}.md` })).toEqual(found);
    expect(await searched(agent, { directory: given })).toEqual(found);
  });

  test("is no way round the client's rules", async () => {
    const rules = JSON.stringify({ permissions: { deny: [`Read(${composed}/**)`] } });
    const files = { [`${decomposed}/a.md`]: 'needle', '.claude/settings.json': rules };
    const agent = await agentIn(files, { ORACLE_PLUGIN: '1' });
    for (const name of [composed, decomposed])
      await expectRefusal(agent.call('read', { path: `${name}/a.md` }), 'denied');
    expect(await grepped(agent)).toEqual([]);
  });
});

test('glob lists folders', async () => {
  const box = project({ '.gitignore': 'out/', 'src/cors/index.ts': '', 'src/a.ts': '', 'src/out/b.js': '' });
  fs.mkdirSync(box.path('src/empty'));
  fs.symlinkSync('a.ts', box.path('src/link.ts'));
  fs.symlinkSync(box.home, box.path('src/outside'));
  const agent = await box.agent();
  const folders = 'src/cors/\nsrc/empty/\nsrc/out/';
  for (const pattern of ['src/*', 'src', 'src/'])
    expect(await agent.text('glob', { pattern })).toBe(`2 files, 3 folders\n${folders}\nsrc/a.ts\nsrc/link.ts`);
  expect(await agent.text('glob', { pattern: 'src/*/' })).toBe(`0 files, 3 folders\n${folders}`);
  expect(await agent.text('glob', { pattern: '**/cors' })).toBe('0 files, 1 folder\nsrc/cors/');
  expect(await agent.text('glob', { pattern: '.' })).toBe('1 file, 1 folder\nsrc/\n.gitignore');
  expect(await agent.text('glob', { pattern: 'src/cors/**' })).toBe('1 file\nsrc/cors/index.ts');
});

test('grep and search leave out what is excluded', async () => {
  const names = ['gen/a.ts', 'lib/src/gen/b.ts', 'src/c.test.ts', 'src/gen/d.ts'];
  const box = project(Object.fromEntries(names.map((name) => [name, 'needle'])));
  const agent = await box.agent();
  const cases = [
    [['*.test.{ts,js}'], ['gen/a.ts', 'lib/src/gen/b.ts', 'src/gen/d.ts']],
    [['gen/'], ['src/c.test.ts']],
    [['src/gen'], ['gen/a.ts', 'lib/src/gen/b.ts', 'src/c.test.ts']],
    [['./gen', '!src/**'], ['lib/src/gen/b.ts']],
    [[box.path('src'), 'lib'], ['gen/a.ts']],
    ['lib, src', ['gen/a.ts']],
    [[''], names],
  ];
  for (const [exclude, left] of cases) {
    expect(await grepped(agent, { exclude }), `grep without ${exclude}`).toEqual(left);
    expect(await searched(agent, { exclude }), `search without ${exclude}`).toEqual(left);
  }
  expect(await agent.text('grep', { pattern: 'needle', exclude: ['*.ts'] })).toMatch(/ignored or excluded/);
});

test('grep says why a pattern across lines or in a binary file finds nothing, and takes a type of file', async () => {
  const agent = await agentIn({ 'a.py': 'needle\ntwo\n', 'b.ts': 'needle', 'c.js': "const pin = '\0';" });
  for (const input of [{ pattern: 'needle\\ntwo' }, { pattern: 'needle\ntwo', fixed_string: true }])
    await expectRefusal(agent.call('grep', input), 'invalid_pattern', /line break/);
  for (const pattern of ['absent[^\\n]', 'absent\\\\n'])
    expect(await agent.text('grep', { pattern })).toBe('0 matches in 0 files');
  expect(await agent.text('grep', { pattern: 'pin' })).toContain('[matches in 1 binary file: c.js]');
  expect(await grepped(agent, { type: 'py' })).toEqual(['a.py']);
});

test('in a language that is not parsed, an outer function is read by name, and an inner one is not denied', async () => {
  const agent = await agentIn({ 'a.kt': 'fun go() {\n  one()\n}\nclass Cart {\n  fun total() {\n    two()\n  }\n}\n' });
  expect(await agent.text('read', { path: 'a.kt', symbol: 'go' })).toContain('one()');
  await expectRefusal(
    agent.call('read', { path: 'a.kt', symbol: 'total' }),
    'not_found',
    /Only its outermost blocks are known/,
  );
});
