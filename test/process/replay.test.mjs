import { expect, test } from 'vitest';
import { editCall, readCall, render } from '../support/clientTools.mjs';
import { npmProject } from '../support/npmProject.mjs';
import { toolRows, writeTranscript } from '../support/transcripts.mjs';
import { expectFailure, sampleText, sandbox } from '../support/sandbox.mjs';

let calls = 0;
function transcript(sessionId, steps) {
  const rows = steps.flatMap((step) => {
    if (step === 'compact') return [{ type: 'system', subtype: 'compact_boundary' }];
    const id = `toolu_${++calls}`;
    return [
      {
        type: 'assistant',
        message: { id: `msg_${calls}`, content: [{ type: 'tool_use', id, name: step.tool, input: step.input }] },
      },
      { type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: id }] }, toolUseResult: step.response },
    ];
  });
  return rows.map((row) => JSON.stringify({ ...row, sessionId, timestamp: '2026-01-01T00:00:00Z' })).join('\n');
}

const READ = readCall('/p/a.ts', sampleText(400));

test("this folder's sessions are replayed, in total and for the median, past lines that cannot be parsed", async () => {
  const box = sandbox();
  const folder = `../home/.claude/projects/${box.project.replace(/[^a-zA-Z0-9]/g, '-')}`;
  box.write(`${folder}/a.jsonl`, `\uFEFF${transcript('a', [READ, READ]).replaceAll('\n', '\r\n')}\n{"torn":`);
  box.write(`${folder}/b.jsonl`, transcript('b', [READ, 'compact', READ]));
  box.write(`${folder}/c.jsonl`, transcript('c', [READ]));
  const report = await box.json(['replay']);
  expect(report).toMatchObject({
    sessions: 3,
    sessionsAhead: 1,
    skippedLines: 1,
    total: { reads: 5, shortened: 1 },
    median: { savedTokens: 0 },
  });
  expect(report.median.netTokens).toBeLessThan(0);
  expect(report.total.netTokens).toBe(report.total.savedTokens - report.total.overheadTokens);
  expect(await box.ok(['replay'])).toMatch(/19\.9% of Read characters/);
});

test('no transcripts, a missing one and one that is no transcript are errors', async () => {
  const box = sandbox();
  await expectFailure(box.oracle(['replay', '--json']), 'not_found', /no transcripts in/);
  await expectFailure(box.oracle(['replay', 'gone.jsonl', '--json']), 'not_found', /gone.jsonl does not exist/);
  await expectFailure(box.oracle(['replay', box.write('notes.txt', 'hello'), '--json']), 'invalid_argument');
});

test("a project's sessions are found by their folder: in worktrees, under a long path, and apart from a look-alike", async () => {
  const box = sandbox();
  const long = `${'long/'.repeat(45)}café`;
  box.write(`${long}/package.json`, '{}');
  npmProject(box).git('worktree', 'add', '../beside');
  for (const folder of ['.', '../beside', '.claude/worktrees/gone', long, long.replace('é', 'è'), '../æ', '../ø'])
    writeTranscript(box, `s${++calls}`, toolRows(READ), { cwd: box.path(folder) });
  box.write('../æ/package.json', '{}');
  expect((await box.json(['replay'])).sessions).toBe(5);
  expect((await box.json(['replay'], { cwd: box.path('../æ') })).sessions).toBe(1);
});

test('repeated rows change nothing, and the saving is given as a share of the bill', async () => {
  const box = sandbox();
  const usage = { read: 50_000, write1h: 1000 };
  const compaction = { type: 'system', subtype: 'compact_boundary', uuid: 'compaction' };
  const rows = [compaction, ...[READ, READ, { tool: 'Bash', input: {} }].flatMap((call) => toolRows(call, usage))];
  const once = await box.json(['replay', writeTranscript(box, 's1', rows)]);
  const twice = writeTranscript(box, 's1', [...rows.slice(0, 3), ...rows], { file: 'copy.jsonl' });
  expect(await box.json(['replay', twice])).toEqual(once);
  expect(await box.json(['replay'])).toEqual(once);
  // The overhead is written once and read twice. What the second Read saved is never written.
  const { savedTokens, overheadTokens, savedUsd } = once.total;
  expect(savedUsd).toBeCloseTo((savedTokens * 10 - overheadTokens * 11) / 1e6, 6);
  expect(once).toMatchObject({ billUsd: expect.closeTo(0.105), shareOfBill: expect.closeTo(savedUsd / 0.105) });
  expect(await box.ok(['replay'])).toMatch(/% of their bill of \$0.1/);
});

test("an edit with no originalFile, and a subagent's rows with no result, save what they would have live", async () => {
  const box = sandbox();
  const text = sampleText(400).replace('\n', ' // \u2028\n');
  const calls = [
    readCall('/p/a.ts', text),
    editCall('/p/a.ts', text, 'value200 ', 'renamed '),
    readCall('/p/a.ts', text.replace('value200 ', 'renamed ')),
  ];
  const savedWith = async (change) =>
    (
      await box.json([
        'replay',
        writeTranscript(
          box,
          's1',
          calls.flatMap((call) => toolRows(change(call))),
        ),
      ])
    ).total.savedChars;
  const live = await savedWith((call) => call);
  expect(live).toBeGreaterThan(15_000);
  const withoutOriginal = (call) =>
    call.tool === 'Edit' ? { ...call, response: { ...call.response, originalFile: null } } : call;
  expect(await savedWith(withoutOriginal)).toBe(live);
  expect(
    await savedWith(({ response, ...call }) => ({ ...call, text: response.file ? render(response.file) : 'Updated.' })),
  ).toBe(live);
});
