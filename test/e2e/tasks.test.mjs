import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { npmProject } from '../support/npmProject.mjs';
import { ALL_OUR_TOOLS, connectedClaude, ours } from './support/claude.mjs';

/** Waits for the next message, and acknowledges it. */
const nextMail = (label) => [
  ours('oracle_msg_inbox', { wait: true, timeoutSeconds: 60, limit: 1 }, label),
  (results) => ours('oracle_msg_ack', { ids: [/^\[(\w+)\]/.exec(results.at(-1).text)[1]] }),
];

test('two sessions play a task through: a refused tick, a fix, submit, reject, submit, approve', async () => {
  const { box, play } = await connectedClaude(ALL_OUR_TOOLS);
  npmProject(box);
  const file_path = box.write('src/sum.js', 'broken');
  const id = 't1';
  const [lead, coder] = await Promise.all([
    play(
      [
        ours('oracle_task_create', {
          title: 'Mend the sum',
          assignee: 'coder',
          checklist: [{ text: 'Tests pass', command: 'npm test' }],
        }),
        ...nextMail(),
        ours('oracle_task_close', { id, approved: false, note: 'Say why it broke.' }),
        ...nextMail(),
        ours('oracle_task_get', { id }, 'review'),
        ours('oracle_task_close', { id, approved: true }, 'approved'),
      ],
      { env: { ORACLE_AGENT_NAME: 'lead' } },
    ),
    play(
      [
        ...nextMail(),
        ours('oracle_task_update', { id, status: 'in_progress' }),
        ours('oracle_task_checklist', { id, index: 0 }, 'refused'),
        { tool: 'Edit', input: { file_path, old_string: 'broken', new_string: 'mended' } },
        ours('oracle_task_checklist', { id, index: 0 }),
        ours('oracle_task_submit', { id, summary: 'Mended.' }),
        ...nextMail('rejection'),
        ours('oracle_task_submit', { id, summary: 'Mended; it was a typo.' }),
        ...nextMail('approval'),
      ],
      { env: { ORACLE_AGENT_NAME: 'coder' } },
    ),
  ]);
  expect(coder.got.refused).toMatchObject({
    isError: true,
    text: expect.stringMatching(/check failed[^]*FAIL src\/sum.js/),
  });
  expect(coder.got.rejection.text).toMatch(/was rejected[^]*Say why/);
  expect(coder.got.approval.text).toContain('was approved');
  expect(lead.got.review.text).toContain('verified by: npm test, exit 0');
  expect(lead.got.approved.text).toMatch(/^t1 done/);
});

test('a brief follows a compaction, /clear and a resume, but only for an agent with something in hand', async () => {
  const { play } = await connectedClaude();
  const briefsIn = ({ request }) =>
    JSON.stringify(request.messages).match(/Agent Oracle: you are [^.]+\.\\n.{0,20}/g) ?? [];
  const after = (command, label) => [{ user: command }, { user: 'Go on.', label }, ours('oracle_msg_agents')];
  const first = await play([
    ours('oracle_msg_register', { name: 'coder' }),
    ...after('/compact', 'idle'),
    ours('oracle_task_create', { title: 'Mend it', assignee: 'coder' }),
    ...after('/compact', 'compacted'),
    ...after('/clear', 'cleared'),
  ]);
  // The pause is that of a person who types the first prompt.
  const second = await play([{ do: () => sleep(2000) }, ours('oracle_msg_agents')], {
    extraArgs: ['--resume', first.sessionId],
  });
  const brief = expect.stringMatching(/you are coder\.\\nt1 /);
  expect(briefsIn(first.got.idle)).toEqual([]);
  expect(briefsIn(first.got.compacted)).toEqual([brief]);
  expect(briefsIn(first.got.cleared)).toEqual([brief]);
  expect(briefsIn({ request: second.requests.find(({ kind }) => kind === 'turn').body })).toEqual([brief, brief]);
});
