import { expect, test } from 'vitest';
import { render } from '../support/clientTools.mjs';
import { sampleLines, sampleText } from '../support/sandbox.mjs';
import { ALL_OUR_TOOLS, connectedClaude, ours } from './support/claude.mjs';
import { tokensOfFirstRequest } from './support/requestTokens.mjs';

const TEXT = sampleText(200);
const LINES = sampleLines(200);
const FULL = render({ content: TEXT, startLine: 1 });
const BARE = '1\t[Lines 1-201 are as you last saw them. Repeat this Read to see all.]';

const read = (file_path, label, range) => ({ tool: 'Read', input: { file_path, ...range }, label });
const edit = (file_path, old_string, new_string, label) => ({
  tool: 'Edit',
  input: { file_path, old_string, new_string },
  label,
});

test('re-reads, overlaps and reads after an edit are shortened, with true numbers, and Edit still works', async () => {
  const { box, play } = await connectedClaude();
  const [a, b, c] = [
    box.write('a.ts', TEXT),
    box.write('b.ts', TEXT),
    box.write('c.ts', `\uFEFF${TEXT.replaceAll('\n', '\r\n')}`),
  ];
  const { got } = await play([
    read(a, 'first'),
    read('a.ts', 'second'),
    edit(a, LINES[99], `${LINES[99]}\n\tmine();`, 'edit'),
    read(a, 'afterEdit'),
    { do: () => box.write('a.ts', box.read('a.ts').replace(`${LINES[58]}\n`, '')) },
    read(a, 'afterDeletion'),
    edit(a, LINES[149], 'last();', 'lastEdit'),
    read(b, 'range', { limit: 100 }),
    read(b, 'overlap', { offset: 50, limit: 100 }),
    read(c),
    edit(c, LINES[0], 'first();'),
    read(c, 'crlf'),
  ]);

  expect(got.first.text).toBe(FULL);
  expect(got.second.text).toBe(BARE);
  expect(got.afterEdit.text).toBe(
    '1\t[Lines 1-202 are as you last saw them, with your edits: 101 you wrote, 102-202 then numbered 101-201. Repeat this Read to see all.]',
  );
  expect(got.afterDeletion.text.split('\n')).toEqual([
    `55\t[Lines 1-55 are as you last saw them. Removed after line 58: 1 line, "${LINES[58]}". Repeat this Read to see all.]`,
    ...[56, 57, 58, 60, 61, 62].map((was, index) => `${56 + index}\t${LINES[was - 1]}`),
    '62\t[Lines 62-201 are as you last saw them, then numbered 63-202.]',
  ]);
  expect(got.overlap.text.split('\n')).toEqual([
    '97\t[Lines 50-97 are as you last saw them. Repeat this Read to see all.]',
    ...FULL.split('\n').slice(97, 149),
  ]);
  expect(got.crlf.text).toContain('with your edits: 1 you wrote');
  expect(got.lastEdit.isError).toBe(false);
  expect(box.read('a.ts')).toContain('last();');
});

test('a subagent, a repeat, a compacted or cleared conversation and another session all get the full text', async () => {
  const { box, play } = await connectedClaude();
  const a = box.write('a.ts', TEXT);
  const subagent = { description: 'Look', subagent_type: 'general-purpose', run_in_background: false };
  const { got } = await play([
    read(a),
    { tool: 'Agent', input: subagent, script: [read(a, 'subagent'), read(a, 'subagentAgain'), { say: 'Done.' }] },
    read(a, 'shortened'),
    read(a, 'repeat'),
    { user: '/compact' },
    { user: 'Go on.' },
    read(a, 'compacted'),
    { user: '/clear' },
    { user: 'Go on.' },
    read(a, 'cleared'),
    { ...read(box.write('b.ts', 'b')), inputTokens: 990_000 },
    read(a, 'autoCompacted'),
  ]);
  expect(got.subagentAgain.text).toBe(BARE);
  expect(got.shortened.text).toBe(BARE);
  for (const label of ['subagent', 'repeat', 'compacted', 'cleared', 'autoCompacted'])
    expect(got[label].text, label).toBe(FULL);
  expect((await play([read(a, 'other')])).got.other.text).toBe(FULL);

  const { total } = await box.json(['replay']);
  expect(total.reads).toBeGreaterThanOrEqual(7);
});

test.each(['settings', 'the command line'])("a user's redacting hook, from %s, is never undone", async (where) => {
  const redactor = `
    let input = '';
    process.stdin.on('data', (data) => (input += data)).on('end', () => {
      const output = JSON.parse(input).tool_response;
      output.file.content = output.file.content.replace(/hunter\\d/g, '[redacted]');
      console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: 'PostToolUse', updatedToolOutput: output } }));
    });`;
  const hooks = {
    PostToolUse: [{ matcher: 'Read', hooks: [{ type: 'command', command: process.execPath, args: ['-e', redactor] }] }],
  };
  const { box, play } = await connectedClaude(where === 'settings' ? { hooks } : {});
  const a = box.write('a.ts', where === 'settings' ? TEXT : `hunter1\n${TEXT}`);
  const { got, requests, events } = await play(
    [read(a), { do: () => box.write('a.ts', `${box.read('a.ts')}hunter2\n`) }, read(a, 'second'), read(a)],
    {
      extraArgs: ['--include-hook-events', ...(where === 'settings' ? [] : ['--settings', JSON.stringify({ hooks })])],
    },
  );
  expect(got.second.text).toContain('[redacted]');
  expect(JSON.stringify(requests)).not.toMatch(/hunter\d/);
  // The slower hook wins, and that was the user's. So check as well that ours offered nothing that could have won.
  const replies = events.filter(({ subtype }) => subtype === 'hook_response').map(({ output }) => output);
  expect(replies.join()).toContain('[redacted]');
  expect(replies.join()).not.toMatch(/hunter\d/);
});

test.skipIf(process.platform === 'win32')(
  'reads are shortened as ever with the hub frozen or killed, so no hook timed out',
  async () => {
    const { box, play } = await connectedClaude();
    await box.ok(['msg', 'inbox', '-a', 'x']);
    const [a, b] = [box.write('a.ts', TEXT), box.write('b.ts', TEXT)];
    const signal = (name) => ({ do: () => expect(box.signalHub(name)).toBe(true) });
    const { got } = await play([
      signal('SIGSTOP'),
      read(a),
      read(a, 'frozen'),
      signal('SIGKILL'),
      read(b),
      read(b, 'killed'),
    ]);
    expect(got.frozen.text).toBe(BARE);
    expect(got.killed.text).toBe(BARE);
  },
);

test('our tools honour deny rules, share the memory, and a long read reaches the model whole', async () => {
  const { box, play } = await connectedClaude({
    permissions: { ...ALL_OUR_TOOLS.permissions, deny: ['Read(./private/**)'] },
  });
  const long = sampleText(8000);
  for (const [name, text] of [
    ['private/x.txt', 'hidden'],
    ['long.ts', long],
    ['a.ts', TEXT],
  ])
    box.write(name, text);
  const { got } = await play([
    ours('read', { path: 'private/x.txt' }, 'denied'),
    ours('read', { path: 'long.ts', max_size: 1_000_000 }, 'long'),
    ours('oracle_read', { path: 'a.ts' }, 'first'),
    ours('oracle_read', { path: 'a.ts' }, 'again'),
    read(box.path('a.ts'), 'builtIn'),
  ]);
  expect(got.denied).toMatchObject({
    isError: true,
    text: expect.stringContaining('denied by the rule Read(./private/**)'),
  });
  expect(long.length).toBeGreaterThan(400_000);
  expect(got.long.text.includes(long.trimEnd()), 'the whole text arrived').toBe(true);
  expect(got.again.text).toMatch(/^No changes/);
  expect(got.builtIn.text).toBe(BARE);
});

test('a session that uses none of our tools carries under 800 tokens for us', async () => {
  const { box, play } = await connectedClaude();
  const tokens = async () => tokensOfFirstRequest(await play([{ say: 'Hello.' }]), box);
  const connected = await tokens();
  await box.ok(['setup-mcp', '--client', 'claude-code', '--remove']);
  const added = connected - (await tokens());
  expect(added).toBeGreaterThan(400);
  expect(added).toBeLessThan(800);
});

test('an edit after a Read of some lines leaves those lines held', async () => {
  const { box, play } = await connectedClaude();
  const lines = sampleLines(200);
  const file_path = box.write('long.ts', `${lines.join('\n')}\n`);
  const { got } = await play([
    { tool: 'Read', input: { file_path, offset: 5, limit: 60 } },
    { tool: 'Edit', input: { file_path, old_string: lines[9], new_string: 'const edited = true;' } },
    { tool: 'Read', input: { file_path, offset: 5, limit: 100 }, label: 'again' },
  ]);
  expect(got.again.text).toMatch(/as you last saw them.*with your edits/);
  expect(got.again.text).not.toContain(lines[30]);
});
