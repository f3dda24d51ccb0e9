import { expect, test } from 'vitest';
import { eventually, sampleText } from '../support/sandbox.mjs';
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

test.each(['claude-opus-4-6', 'claude-opus-4-8', 'claude-opus-5-6'])(
  'before the client has given its own figure, our price of %s with surcharges and an advisor is the same',
  async (model) => {
    const { box, play } = await connectedClaude({ model });
    const iterations = [
      { type: 'advisor_message', model: 'claude-opus-4-7', input_tokens: 50_000, output_tokens: 400 },
    ];
    const usage = { speed: 'fast', inference_geo: 'us', iterations };
    let ours;
    const { events } = await play([
      { tool: 'Bash', input: { command: 'true' }, inputTokens: 100_000, usage },
      { say: 'Ok.' },
      { do: async () => (ours = await eventually(() => requestsCounted(box, 3))) },
    ]);
    expect(ours).toBeCloseTo(events.findLast(({ type }) => type === 'result').total_cost_usd, 6);
  },
);

async function requestsCounted(box, requests) {
  const { total } = await box.json(['cost']);
  expect(total.requests).toBe(requests);
  return total.usd;
}
