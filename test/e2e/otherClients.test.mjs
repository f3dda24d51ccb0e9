import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { eventually, sampleText, sandbox } from '../support/sandbox.mjs';
import { CHECK, taskProject, team } from '../support/taskProject.mjs';
import { ALL_OUR_TOOLS, connectedClaude, ours as claudes } from './support/claude.mjs';
import { CLIENTS, playThrough, startOnTask } from './support/otherClients.mjs';
import { USAGE } from './support/scriptedApis.mjs';

/** Enough to make each client compact. */
const FULL_CONTEXT = 900_000;
/** For the hub's push to reach the server, which nothing outside that can see. */
const PUSH_MS = 500;

const labelled = (label, step) => ({ ...step, label });
const countOf = (text, part) => text.split(part).length - 1;

describe.each(Object.entries(CLIENTS))('%s', (name, client) => {
  const { ours, shell, write } = client;

  test('does a task with mail, collision notes and a compaction, is resumed, and is counted', async () => {
    const box = sandbox();
    box.write('notes.txt', sampleText(1500, 'note').slice(0, 9000));
    const { lead, create, get } = await team(box);
    await box.ok(['setup-mcp', '--client', name, '--allow-bus']);
    const id = await create('Add a discount');
    await lead.text('oracle_claim', { paths: ['src/discount.js'] });
    const mail = (body) => ({
      do: () => lead.text('oracle_msg_send', { to: 'worker', body }).then(() => sleep(PUSH_MS)),
    });
    const readNotes = ours('oracle_read', { path: 'notes.txt' });

    const first = await startOnTask(box, name, id, [
      {
        do: () => eventually(async () => expect(await lead.text('oracle_msg_agents')).toMatch(/worker.*working/)),
      },
      mail('Mind the cents.'),
      // Gemini CLI shows nothing of a hook's beside an error.
      ours('oracle_read', { path: 'missing.txt' }),
      labelled('mail', shell('echo one')),
      labelled('collision', write('src/discount.js', '// discount')),
      labelled('read', readNotes),
      labelled('readAgain', readNotes),
      shell('cat notes.txt'),
      mail('One more thing.'),
      labelled('ended', { say: 'That is all.' }),
      // Gemini CLI compacts only where a turn has ended, and Codex only after a tool call.
      ...(name === 'gemini'
        ? [mail('And another.'), { say: 'That is all now.', inputTokens: FULL_CONTEXT }]
        : [{ ...shell('echo two'), inputTokens: FULL_CONTEXT }]),
      labelled('compacted', readNotes),
      ours('oracle_task_checklist', { id, index: 0 }),
      labelled('submitted', ours('oracle_task_submit', { id, summary: 'Done.' })),
    ]);
    const { got } = first;
    expect(got.opening).toMatch(/You are the agent worker.*Do task t1/);
    expect(got.mail).toMatch(/peer.*Mind the cents/);
    expect(got.collision).toMatch(/discount\.js[^"]*lead|lead[^"]*discount\.js/);
    expect(countOf(got.readAgain, 'note42 ='), 'the text, after a second read').toBe(1);
    expect(first.asides.length, 'requests for a summary').toBeGreaterThan(0);
    const afterSummary = got.compacted.slice(got.compacted.lastIndexOf('oracle_read'));
    expect(afterSummary, 'a read after the compaction').toContain('note42 =');
    expect(got.compacted.slice(got.compacted.indexOf('Scripted summary')), 'the brief').toMatch(
      /t1.*Add a discount.*Edited.*discount\.js/i,
    );
    expect(got.ended).toContain('One more thing.');
    expect(countOf(got.ended, 'Mind the cents.'), 'times that the first mail was handed over').toBe(1);
    expect((await get(id)).status).toBe('review');
    const diff = await box.ok(['task', 'diff', id, '--stat']);
    expect(diff, "the client's settings are no part of the change").toMatch(
      /src\/discount\.js[^]*1 file|1 file[^]*src\/discount\.js/,
    );

    await lead.text('oracle_task_close', { id, approved: false, note: 'Round it.' });
    const second = await startOnTask(box, name, id, [
      ...(client.subagent
        ? [
            readNotes,
            client.subagent,
            mail('For you alone.'),
            labelled('subagent', readNotes),
            labelled('back', client.subagentEnd),
          ]
        : []),
    ]);
    expect(second.got.opening).toMatch(/Scripted summary.*Go on with task t1.*Round it/);
    if (client.subagent) {
      expect(second.got.subagent, "a subagent's first read").toContain('note42 =');
      expect(second.got.subagent).not.toContain('For you alone.');
      expect(second.got.back).toContain('For you alone.');
    }

    const { rows, total } = await box.json(['cost', '--by', 'agent']);
    // Gemini CLI does not log the requests for a summary.
    const logged = [first, second].flatMap((run) =>
      (name === 'gemini' ? ['turns'] : ['turns', 'asides']).map((kind) => [run[kind].length, run.inputTokens[kind]]),
    );
    const [requests, inputTokens] = [0, 1].map((column) => logged.reduce((sum, row) => sum + row[column], 0));
    expect(total).toMatchObject({
      requests,
      inputTokens,
      cacheReadTokens: requests * USAGE.cached,
      outputTokens: requests * USAGE.output,
    });
    expect(rows.map(({ key }) => key.split(' ')[0])).toEqual(rows.map(() => 'worker'));
    const ofTask = (await box.json(['cost', '--by', 'task'])).rows.find(({ key }) => key.startsWith(id));
    expect((await get(id)).spentUsd, 'what its budget has counted').toBeCloseTo(ofTask.usd, 4);
    const { byContext, estimatedModels } = await box.json(['cost']);
    expect(byContext.map(({ source }) => source)).toContain(shell('').tool);
    expect(estimatedModels).toEqual([]);
  });
});

test.each([
  ['codex', (box, env) => box.run('codex', [...CLIENTS.codex.flags.slice(0, 1), 'Say hello.'], { env })],
  ['gemini', (box, env) => box.run('gemini', ['Say hello.'], { env })],
  [
    'opencode',
    (box, env) => box.run('opencode', [...CLIENTS.opencode.flags, 'Say hello.'], { env: { ...env, PWD: box.project } }),
  ],
])('%s, which would ask for approval, sends mail under its given name with --allow-bus', async (name, run) => {
  const box = sandbox({ ORACLE_AGENT_NAME: 'greeter' });
  taskProject(box);
  box.write('opencode.json', '{ "permission": { "*": "ask" } }');
  await box.ok(['setup-mcp', '--client', name, '--allow-bus', '--tools', 'bus']);
  const send = CLIENTS[name].ours('oracle_msg_send', { to: 'lead', body: 'Hello.' });
  const { turns } = await playThrough(box, name, [send], (env) => run(box, env));
  expect(await box.ok(['msg', 'inbox', '-a', 'lead'], { env: { ORACLE_AGENT_NAME: '' } })).toMatch(
    /greeter[^]*Hello\./,
  );
  expect(JSON.stringify(turns)).not.toContain('batch_read');
});

test('a reply that Codex has cut is not taken as held', async () => {
  const box = sandbox();
  taskProject(box);
  box.write('notes.txt', sampleText(350, 'note'));
  await box.ok(['setup-mcp', '--client', 'codex']);
  const { ours, flags } = CLIENTS.codex;
  const read = ours('oracle_read', { path: 'notes.txt' });
  const { got } = await playThrough(box, 'codex', [labelled('first', read), labelled('second', read)], (env) =>
    box.run('codex', [...flags, '-c', 'tool_output_token_limit=2000', 'Read.'], { env }),
  );
  expect(got.first).not.toContain('note175 =');
  expect(countOf(got.second, 'note1 ='), 'times that its start was sent').toBe(2);
});

test('Claude Code hands a task to Codex, which hears of it in the middle of its turn, and both are in the bill', async () => {
  const { box, play } = await connectedClaude(ALL_OUR_TOOLS);
  taskProject(box);
  await box.ok(['setup-mcp', '--client', 'codex', '--allow-bus']);
  const { ours, shell, write, flags } = CLIENTS.codex;
  const handOver = () =>
    play([claudes('oracle_task_create', { title: 'Add a discount', assignee: 'coder', checks: [CHECK] })], {
      env: { ORACLE_AGENT_NAME: 'lead' },
    });
  const script = [
    shell('echo one'),
    { do: handOver },
    labelled('told', shell('echo two')),
    ours('oracle_task_update', { id: 't1', status: 'in_progress' }),
    write('src/discount.js', '// discount'),
    ours('oracle_task_checklist', { id: 't1', index: 0 }),
    labelled('submitted', ours('oracle_task_submit', { id: 't1', summary: 'Done.' })),
  ];
  const { got } = await playThrough(box, 'codex', script, (env) =>
    box.run('codex', [...flags, 'Tidy up.'], { env: { ...env, ORACLE_AGENT_NAME: 'coder' } }),
  );
  expect(got.told).toMatch(/lead.*t1.*Add a discount/);
  expect(await box.json(['task', 'get', 't1'])).toMatchObject({ status: 'review', assignee: 'coder' });
  const { rows } = await box.json(['cost', '--by', 'agent']);
  expect(rows.map(({ key, usd }) => [key, usd > 0]).sort()).toEqual([
    ['coder', true],
    ['lead', true],
  ]);
});

const ASK = 'Look at the pay.';
const DENIALS = [
  ['opencode', 'opencode.json', '{"permission": {"read": {"private/*": "deny"}}}'],
  ['opencode', '.opencode/agent/build.md', '---\npermission:\n  read:\n    "private/*": deny\n---\nBuild.\n'],
  ['gemini', '.geminiignore', 'private/\n'],
  ['gemini', '.gitignore', 'private/\n'],
  [
    'gemini',
    '../home/.gemini/policies/mine.toml',
    `[[rule]]\ntoolName = "read_file"\nargsPattern = '\\x00"file_path":"[^"]*private/'\ndecision = "deny"\npriority = 9\n`,
  ],
  [
    'codex',
    '.codex/config.toml',
    'default_permissions = "mine"\n[permissions.mine]\nextends = ":workspace"\n[permissions.mine.filesystem.":workspace_roots"]\nprivate = "deny"\n',
  ],
];

test.each(DENIALS)('what %s refuses to read under its %s, our tool refuses too', async (name, file, rules) => {
  const box = sandbox();
  taskProject(box);
  const path = box.write('private/pay.txt', 'salary 1\n');
  box.write(file, rules);
  await box.ok(['setup-mcp', '--client', name]);
  const { ours, shell, flags } = CLIENTS[name];
  const [own, args] = {
    opencode: [(filePath) => ({ tool: 'read', input: { filePath } }), [...flags, ASK]],
    gemini: [(file_path) => ({ tool: 'read_file', input: { file_path } }), [ASK, ...flags]],
    codex: [(file) => shell(`cat ${file}`), ['exec', ASK]],
  }[name];
  const script = [
    own(path),
    own(box.path('README.md')),
    ours('read', { path }),
    labelled('end', ours('read', { path: 'src/price.js' })),
  ];
  const { got } = await playThrough(box, name, script, (env) =>
    box.run(name, args, { env: { ...env, PWD: box.project } }),
  );
  expect(got.end).not.toContain('salary 1');
  expect(got.end).toContain('private/pay.txt is denied by');
  expect(got.end, 'other files').toMatch(/line 7.*exports\.price/s);
});
