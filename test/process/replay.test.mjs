import { expect, test } from 'vitest';
import { readCall } from '../support/clientTools.mjs';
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
  await expectFailure(box.oracle(['replay']), /no transcripts in/);
  await expectFailure(box.oracle(['replay', 'gone.jsonl']), /gone.jsonl does not exist/);
  await expectFailure(box.oracle(['replay', box.write('notes.txt', 'hello')]), /No session was found/);
});
