// An argument is understood, refused or named in a note. It is never just dropped.
import { expect, test } from 'vitest';
import { expectRefusal, sandbox, STRUCTURED } from '../support/sandbox.mjs';

async function start() {
  const box = sandbox(STRUCTURED);
  box.write('a.ts', 'one\nTwo\nthree\nfour\n');
  box.write('lib/b.py', 'two\n');
  return { box, agent: await box.agent() };
}

test('other spellings mean what they say', async () => {
  const { box, agent } = await start();
  const cases = [
    ['grep', { pattern: 'TWO', '-i': true, '-n': true }, /^2 matches in 2 files/],
    [
      'grep',
      { pattern: 'TWO', '-i': true, glob: '*.py', output_mode: 'files_with_matches' },
      /^1 match in 1 file\nlib\/b.py$/,
    ],
    ['grep', { pattern: 'Two', '-C': 1, head_limit: 0 }, /1-one\n2:Two\n3-three$/],
    ['grep', { query: 'two', caseSensitive: false, path: 'lib' }, /^1 match/],
    ['grep', { pattern: 'wo', path: 'a.ts', glob: '*.ts' }, /^1 match/],
    ['grep', { pattern: 'wo', path: 'lib', glob: 'lib/*.py' }, /^1 match/],
    ['grep', { pattern: 'wo', glob: '*.{ts,js} *.py' }, /^2 matches/],
    ['oracle_grep', { pattern: 'TWO', '-i': true }, /^2 matches/],
    ['read', { file_path: 'a.ts', start_line: 2, end_line: 3 }, /^\[lines 2.3 of 4.*\nTwo\nthree\n$/],
    ['read', { path: 'a.ts', endLine: 1 }, /\]\none\n$/],
    ['glob', { pattern: '*', path: 'lib' }, /^1 file\nlib\/b.py$/],
    ['batch_read', { path: 'a.ts' }, /^1 file sent/],
    [
      'batch_edit',
      { path: 'a.ts', edits: [{ old_string: 'one', new_string: '1', start_line: 0, replace_all: false }] },
      /1 of 1 applied/,
    ],
  ];
  for (const [tool, input, expected] of cases) {
    const { text, data } = await agent.call(tool, input);
    expect({ text, notice: data.notice }, JSON.stringify(input)).toEqual({ text: expect.stringMatching(expected) });
  }
  expect(box.read('a.ts')).toMatch(/^1\n/);
});

test('a task gets its assignee, checks and dependencies however they are spelled', async () => {
  const { agent } = await start();
  await agent.text('oracle_task_create', { title: 'First', dependsOn: [''] });
  const { task } = await agent.data('oracle_task_create', {
    title: 'Second',
    assigned_to: 'coder',
    checklist: [
      { text: 'Lint', cmd: 'npm run lint' },
      { text: 'Docs', command: '' },
    ],
    checks: ['npm test'],
    depends_on: ['t1'],
  });
  expect(task).toMatchObject({ assignee: 'coder', dependsOn: ['t1'] });
  expect(task.checklist.map(({ command }) => command)).toEqual(['npm run lint', undefined, 'npm test']);
});

test('a model that fills every optional argument with a blank gets what it would without them', async () => {
  const { agent } = await start();
  await agent.text('oracle_task_create', { title: 'First', description: 'Keep me.', assignee: 'bob', budget: 5 });
  await agent.text('write', { path: 'c.txt', content: '' });
  const required = {
    read: { path: 'a.ts' },
    grep: { pattern: 'one' },
    glob: { pattern: '*.ts' },
    edit: { path: 'a.ts', old_string: 'four', new_string: '4' },
    oracle_msg_send: { to: 'human', body: 'Hello.' },
    oracle_msg_inbox: {},
    oracle_msg_search: {},
    oracle_claim: {},
    oracle_task_create: { title: 'Second' },
    oracle_task_list: {},
    oracle_task_update: { id: 't1', note: 'Seen.' },
  };
  const { tools } = await agent.client.listTools();
  const BLANKS = { string: '', integer: 0, number: 0, array: [], boolean: null };
  for (const [name, given] of Object.entries(required)) {
    const { properties } = tools.find((tool) => tool.name === name).inputSchema;
    const blanks = Object.fromEntries(Object.entries(properties).map(([key, { type }]) => [key, BLANKS[type]]));
    const { isError, text } = await agent.call(name, { ...blanks, ...given });
    expect(isError, `${name}: ${text}`).toBeUndefined();
  }
  expect((await agent.data('oracle_task_get', { id: 't1' })).task).toMatchObject({
    title: 'First',
    description: 'Keep me.',
    assignee: 'bob',
    budgetUsd: 5,
  });
  const { task } = await agent.data('oracle_task_update', {
    id: 't1',
    assignee: '',
    budget: 0,
    title: null,
    note: null,
  });
  expect({ assignee: task.assignee, budgetUsd: task.budgetUsd }).toEqual({});
});

test('an unknown argument gets a note where that does no harm, and is otherwise refused with the nearest name', async () => {
  const { box, agent } = await start();
  const noted = await agent.call('grep', { pattern: 'one', colour: true });
  expect(noted.content.map(({ text }) => text)).toEqual([
    expect.stringMatching(/^1 match/),
    expect.stringMatching(/no argument colour, so that was ignored/),
  ]);
  expect((await agent.data('oracle_msg_send', { to: 'human', body: 'Hi.', priority: 'high' })).notice).toMatch(
    /no argument priority/,
  );
  expect(
    (await agent.data('oracle_task_create', { title: 'A', checklist: [{ text: 'B', weight: 2 }] })).notice,
  ).toMatch(/checklist.weight/);
  await expectRefusal(
    agent.call('oracle_task_create', { title: 'B', asignee: 'coder' }),
    'invalid_argument',
    /no argument asignee. Did you mean assignee\?/,
  );
  await expectRefusal(
    agent.call('write', { path: 'a.ts', content: '', apend: true }),
    'invalid_argument',
    /Did you mean append\?/,
  );
  await expectRefusal(
    agent.call('read', { path: 'a.ts', start_line: 3, end_line: 2 }),
    'invalid_argument',
    /comes before/,
  );
  await expectRefusal(
    agent.call('batch_edit', { path: 'a.ts', edits: [{ old: 'o', new: '', replace_all: true }] }),
    'invalid_argument',
    /edits.replace_all/,
  );
  expect((await agent.data('grep', { pattern: 'one', '-A': 30 })).notice).toMatch(/over 20 lines/);
  expect(box.read('a.ts')).toMatch(/^one/);
  expect((await agent.data('oracle_task_list')).count).toBe(1);
});

test('a release gives up only what it names, and says when that is not held', async () => {
  const { box, agent } = await start();
  const other = await box.agent();
  await other.text('oracle_msg_register', { name: 'lead' });
  await other.text('oracle_claim', { paths: ['lib'] });
  await agent.text('oracle_claim', { paths: ['a.ts', 'b.ts'] });
  expect(await agent.text('oracle_claim', { path: 'b.ts', release: true })).toBe('Released b.ts.');
  await expectRefusal(agent.call('oracle_claim', { path: '', release: true }), 'invalid_argument', /paths/);
  await expectRefusal(
    agent.call('oracle_claim', { target: 'b.ts', release: true }),
    'invalid_argument',
    /no argument target/,
  );
  await expectRefusal(
    agent.call('oracle_claim', { paths: ['lib'], release: true }),
    'not_found',
    /no claim lib .* claimed by lead/,
  );
  await expectRefusal(agent.call('oracle_claim', { paths: ['c.ts'], release: true }), 'not_found', /no claim c.ts/);
  expect((await agent.data('oracle_claim')).claims.map(({ pattern }) => pattern).sort()).toEqual(['a.ts', 'lib']);
});
