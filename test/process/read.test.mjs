import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { applyPatch } from 'diff';
import { describe, expect, test } from 'vitest';
import { eventually, expectRefusal, sampleLines, sampleText, sandbox, STRUCTURED } from '../support/sandbox.mjs';

const TEXT = sampleText(200);

async function withFile(content = TEXT, env = STRUCTURED) {
  const box = sandbox(env);
  box.write('a.ts', content);
  const agent = await box.agent();
  return { box, agent, read: (input) => agent.data('read', { path: 'a.ts', ...input }) };
}

describe('hashes', () => {
  test('the text is raw, under one heading, and the hash is BLAKE3', async () => {
    const { agent } = await withFile('abc', {});
    const result = await agent.call('read', { file: 'a.ts' });
    expect(result.text).toBe('[1 line; content_hash 6437b3ac38465133]\nabc');
    expect(result.data).toBeUndefined();
  });

  test('only a hash of 16 digits or more proves anything', async () => {
    const { read } = await withFile('abc');
    const digest = '6437b3ac38465133ffb63b75273a8db548c558465d79db03fd359c6cd5bd9d85';
    for (const known_hash of [digest, digest.slice(0, 16).toUpperCase()])
      expect((await read({ known_hash })).unchanged).toBe(true);
    for (const known_hash of [
      undefined,
      digest.slice(0, 15),
      `partial:${digest.slice(0, 16)}`,
      `${digest.slice(0, 63)}0`,
    ]) {
      expect((await read({ known_hash })).content).toBe('abc');
    }
  });

  test('a change comes as a diff that reproduces the file, also from a new process', async () => {
    const { box, agent, read } = await withFile();
    const known_hash = (await read()).content_hash;
    await agent.text('stats');
    const changed = TEXT.replace('value100 ', 'changed ');
    box.write('a.ts', changed);
    for (const reader of [agent, await box.agent()]) {
      const { is_diff, content } = await reader.data('read', { path: 'a.ts', known_hash });
      expect(is_diff).toBe(true);
      expect(applyPatch(TEXT, content)).toBe(changed);
    }
  });

  test('a hash from another path earns no diff', async () => {
    const { box, read, agent } = await withFile();
    box.write('b.ts', `${TEXT}one more\n`);
    expect((await agent.data('read', { path: 'b.ts', known_hash: (await read()).content_hash })).is_diff).toBe(false);
  });

  test.each([
    ['a small file', 'a\nb\n', 'a\nc\n'],
    ['a rewrite', TEXT, sampleText(200, 'other')],
  ])('%s comes whole', async (_, before, after) => {
    const { box, read } = await withFile(before);
    const known_hash = (await read()).content_hash;
    box.write('a.ts', after);
    expect(await read({ known_hash })).toMatchObject({ content: after, is_diff: false });
  });

  test('damaged stored content costs a full read', async () => {
    const { box, agent, read } = await withFile();
    const known_hash = (await read()).content_hash;
    await agent.text('stats');
    const caches = join(box.state, 'caches');
    const stored = fs.readdirSync(caches, { recursive: true }).find((name) => name.includes(known_hash));
    fs.writeFileSync(join(caches, stored), 'not compressed');
    box.write('a.ts', `${TEXT}more\n`);
    expect((await (await box.agent()).data('read', { path: 'a.ts', known_hash })).content).toBe(`${TEXT}more\n`);
  });
});

describe('ranges', () => {
  test('coverage widens until it earns the content hash', async () => {
    const { read } = await withFile();
    const first = await read({ offset: 0, limit: 120 });
    expect(first).toMatchObject({
      content: sampleText(120),
      lines: { start: 1, end: 120, total: 200 },
      file_hash: expect.stringMatching(/^partial:/),
    });
    expect(first.content_hash).toBeUndefined();
    const known_hash = first.coverage_token;
    expect((await read({ offset: 50, limit: 10, known_hash })).unchanged).toBe(true);
    expect((await read({ known_hash })).content).toBe(TEXT);
    expect((await read({ offset: 122, known_hash })).content_hash).toBeUndefined();
    expect((await read({ offset: 121, known_hash })).content_hash).toBe((await read()).content_hash);
  });

  test('a token is void when forged, moved to another path or out of date', async () => {
    const { box, agent, read } = await withFile();
    const known_hash = (await read({ limit: 50 })).coverage_token;
    box.write('copy.ts', TEXT);
    expect((await read({ limit: 90, known_hash: known_hash.replace('1-50', '1-90') })).content).toBeDefined();
    expect((await agent.data('read', { path: 'copy.ts', limit: 50, known_hash })).content).toBeDefined();
    box.write('a.ts', `x${TEXT}`);
    expect((await read({ limit: 50, known_hash })).content).toBeDefined();
  });

  test('line numbers are true, and bad ranges are refused', async () => {
    const { agent, read } = await withFile();
    expect((await read({ offset: 7, limit: 1, line_numbers: true })).content).toBe(`7\t${sampleLines(7)[6]}\n`);
    await expectRefusal(
      agent.call('read', { path: 'a.ts', offset: -1 }),
      'invalid_argument',
      /offset must be at least 0/,
    );
    await expectRefusal(
      agent.call('read', { path: 'a.ts', limit: -1 }),
      'invalid_argument',
      /limit must be at least 1/,
    );
    await expectRefusal(
      agent.call('read', { path: 'a.ts', offset: 201 }),
      'invalid_argument',
      /past the end: a.ts has 200 lines/,
    );
  });

  test('a reply that is cut is marked and earns no hash', async () => {
    const { box, agent, read } = await withFile();
    const part = await agent.call('read', { path: 'a.ts', offset: 1, max_size: 1000 });
    expect(part.text).toMatch(/^\[lines 1-20 of 200; cut at the size limit, go on with offset=21/);
    expect(part.data).toMatchObject({ truncated: true, content: sampleText(20) });
    expect(part.data.content_hash).toBeUndefined();
    box.write('a.ts', 'x'.repeat(5000));
    const line = await read({ offset: 1, max_size: 1000 });
    expect(line.content).toHaveLength(1000);
    expect(line.truncated).toBe(true);
    expect(line.content_hash).toBeUndefined();
    expect(line.coverage_token).toBeUndefined();
  });
});

describe.each(['read', 'oracle_read'])('%s notices', (tool) => {
  async function readAcross(change) {
    const { box, agent } = await withFile();
    const older = box.write('older.ts', TEXT.replace('value100 ', 'VALUE100 '));
    const time = new Date('2020-01-01');
    for (const path of [older, box.path('a.ts')]) fs.utimesSync(path, time, time);
    // Long enough for the file's times to be trusted, so that the quick path is the one tested.
    await sleep(120);
    const { content_hash } = await agent.data(tool, { path: 'a.ts' });
    change(box.path('a.ts'), older, time);
    await sleep(120);
    expect(await agent.text(tool, { path: 'a.ts', known_hash: content_hash })).toContain('+const VALUE100 ');
  }

  test('a same-size change with the mtime put back', () =>
    readAcross((path, older, time) => {
      fs.writeFileSync(path, fs.readFileSync(older));
      fs.utimesSync(path, time, time);
    }));

  test('an older file moved over the path', () => readAcross((path, older) => fs.renameSync(older, path)));
});

describe('oracle_read without hooks', () => {
  test('remembers per connection, and full=true and oracle_forget undo that', async () => {
    const { box, agent } = await withFile(TEXT, {});
    const read = (input) => agent.text('oracle_read', { path: 'a.ts', ...input });
    expect(await read()).toBe(TEXT);
    expect(await read()).toMatch(/^No changes since last read \(\d+s ago\)\. full=true/);
    expect(await (await box.agent()).text('oracle_read', { path: 'a.ts' })).toBe(TEXT);
    expect(await read({ full: true })).toBe(TEXT);
    await agent.text('oracle_forget', { path: 'a.ts' });
    expect(await read()).toBe(TEXT);
  });
});

describe('files as people save them', () => {
  test.each([
    ['CRLF', 'é\r\nb\r\n', Buffer.from('é\r\nb\r\n')],
    ['a UTF-8 BOM', 'é\nb', Buffer.from('\uFEFFé\nb')],
    ['UTF-16LE', 'é\nb\n', Buffer.from('\uFEFFé\nb\n', 'utf16le')],
    ['UTF-16BE', 'é\nb\n', Buffer.from('\uFEFFé\nb\n', 'utf16le').swap16()],
  ])('%s', async (_, content, bytes) => {
    expect(await (await withFile(bytes)).read()).toMatchObject({ content, total_lines: 2 });
  });

  test('bytes that do not fit name the setting, which mends it at once', async () => {
    const { box, agent, read } = await withFile(Buffer.from('caf\xe9 \x80', 'latin1'));
    await expectRefusal(agent.call('read', { path: 'a.ts' }), 'encoding', /not valid utf8.*"encoding" setting/);
    await box.ok(['config', 'set', 'encoding', 'windows-1252']);
    expect((await read()).content).toBe('café €');
  });

  test('an empty file and a binary one', async () => {
    const { box, agent, read } = await withFile('');
    expect(await read({ limit: 5 })).toMatchObject({ content: '', total_lines: 0 });
    box.write('x.png', Buffer.from([0x89, 0x50, 0, 0]));
    expect(await agent.data('read', { path: 'x.png' })).toEqual({
      path: 'x.png',
      is_binary: true,
      size: 4,
      mime: 'image/png',
    });
  });
});

describe('reach', () => {
  test('roots are judged by real path, and the user can add to them', async () => {
    const box = sandbox(STRUCTURED);
    const outside = box.write('../shop-other/x.txt', 'outside');
    fs.symlinkSync(outside, box.path('link.txt'));
    const agent = await box.agent({ cwd: box.root, roots: [box.project] });
    for (const path of [outside, '../shop-other/x.txt', 'link.txt'])
      await expectRefusal(agent.call('read', { path }), 'outside_roots');
    await box.ok(['config', 'set', 'extraFolders', join(box.root, 'shop-other')]);
    expect(await agent.text('read', { path: 'link.txt' })).toContain('outside');
  });

  test('secrets are refused by name, through a link and by content', async () => {
    const box = sandbox(STRUCTURED);
    fs.symlinkSync(box.write('.env.local', 'KEY=1'), box.path('innocent.txt'));
    box.write('deploy', '-----BEGIN OPENSSH PRIVATE KEY-----\nabc');
    box.write('.env.example', 'KEY=');
    const agent = await box.agent();
    for (const path of ['.env.local', 'innocent.txt', 'deploy'])
      await expectRefusal(agent.call('oracle_read', { path }), 'secret');
    expect(await agent.text('oracle_read', { path: '.env.example' })).toBe('KEY=');
  });

  test.skipIf(process.platform === 'win32')('what is no readable file gets a specific refusal', async () => {
    const box = sandbox(STRUCTURED);
    execFileSync('mkfifo', [box.path('pipe')]);
    fs.symlinkSync('nowhere', box.path('dangling'));
    fs.symlinkSync('loop', box.path('loop'));
    fs.truncateSync(box.write('huge', ''), 2 ** 31);
    const agent = await box.agent();
    const cases = {
      '.': ['not_a_file'],
      pipe: ['not_a_file', /pipe or socket/],
      dangling: ['not_found'],
      loop: ['unreadable', /ELOOP/],
      huge: ['too_large', /2 GiB, over the limit/],
      'a\0b': ['unreadable', /not a usable path/],
    };
    for (const [path, expected] of Object.entries(cases))
      await expectRefusal(agent.call('read', { path }), ...expected);
  });
});

test('stats are net of costs, and outlive the hub', async () => {
  const { box, agent, read } = await withFile();
  await agent.client.listTools();
  const known_hash = (await read()).content_hash;
  expect((await agent.data('stats')).session.tokens_saved).toBeLessThan(0);
  for (let times = 0; times < 3; times++) await read({ known_hash });
  const { session, storage } = await agent.data('stats');
  expect(session).toMatchObject({ hits: 3, misses: 1, hit_rate: 0.75 });
  expect(session.tokens_saved).toBeGreaterThan(0);
  expect(session.tokens_by_source.overhead).toBeLessThan(0);
  expect(storage.files).toBe(1);
  await box.ok(['hub', 'stop']);
  await eventually(async () =>
    expect(await (await box.agent()).data('stats')).toMatchObject({ lifetime: { hits: 3 }, storage: { files: 1 } }),
  );
});

test('a variable that cannot be parsed gives the default and a warning that names it', async () => {
  const { agent, read } = await withFile(TEXT, { ...STRUCTURED, MAX_CONTENT_SIZE: 'lots' });
  expect((await read()).content).toBe(TEXT);
  await eventually(() =>
    expect(agent.stderr()).toContain('MAX_CONTENT_SIZE must be of type number. The default is used.'),
  );
});
