import { expect, test } from 'vitest';
import { sampleText } from '../support/sandbox.mjs';
import { connectedClaude } from './support/claude.mjs';

const BRIEF = /where you were working.*?\\nEdited: [^\\"]*/g;

test('our totals equal the usage that the API sent, through a subagent, a compaction, a resume and a fork', async () => {
  const { box, play } = await connectedClaude();
  const file_path = box.write('a.ts', sampleText(100));
  const read = { tool: 'Read', input: { file_path } };
  const first = await play([
    read,
    { tool: 'Edit', input: { file_path, old_string: 'value50 ', new_string: 'renamed ' } },
    {
      tool: 'Agent',
      input: { description: 'Look', prompt: 'Look.', run_in_background: false },
      script: [read, { say: 'Seen.' }],
    },
    { user: '/compact' },
    { user: 'Go on.', label: 'compacted' },
    { ...read, label: 'later' },
    { user: '/clear' },
    { user: 'Something else.', label: 'cleared' },
    read,
  ]);
  const resumed = await play([read], { extraArgs: ['--resume', first.sessionId] });
  const forked = await play([read], { extraArgs: ['--resume', first.sessionId, '--fork-session'] });

  // The scripted API reports 100 tokens in and 10 out for each request.
  const sent = [first, resumed, forked].flatMap(({ requests }) => requests);
  expect(sent.map(({ kind }) => kind)).toContain('compaction');
  expect((await box.json(['cost'])).total).toMatchObject({
    inputTokens: 100 * sent.length,
    outputTokens: 10 * sent.length,
  });

  const briefsIn = (label) => JSON.stringify(first.got[label].request.messages).match(BRIEF) ?? [];
  const brief = [expect.stringMatching(/Edited: a.ts \(50\)$/)];
  expect({ compacted: briefsIn('compacted'), later: briefsIn('later'), cleared: briefsIn('cleared') }).toEqual({
    compacted: brief,
    later: brief,
    cleared: [],
  });
}, 240_000);
