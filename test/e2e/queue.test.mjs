import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import which from 'which';
import { sandbox } from '../support/sandbox.mjs';
import { BROKEN, CHECK, taskProject, testedProject, TESTS } from '../support/taskProject.mjs';
import { serveQueue, WORKERS } from './support/queueApi.mjs';

const PLAN = `# The week

1. Set the rate to 5
2. Set the rate to 7
3. Add tax
4. Show tax (after 3)
5. Total with tax
   After: Show tax, 3
6. Mend the "list"; $(touch pwned)
7. Name the shop
8. Add a basket
   - [ ] Keep it small
9. Add a wish list
10. Add a footer
`;

const say = (text) => ({ say: text });
const stepsOf = (id, { write, rewrite }) => {
  const rate = (value) => [
    write('src/rate.js', `exports.rate = ${value};`),
    say('Set.'),
    rewrite('src/rate.js', 'exports.rate = 6;'),
    say('Resolved.'),
  ];
  return (
    {
      t1: rate(5),
      t2: rate(7),
      t4: [write('src/t4.js', "require('./t3.js');"), say('Shown.')],
      t5: [write('src/t5.js', "require('./t4.js');"), say('Summed.')],
      t6: [write('src/t6.js', BROKEN.trim()), say('Mended.'), rewrite('src/t6.js', '// t6'), say('Mended at last.')],
      t7: [say('QUESTION: What is it called?'), write('src/t7.js', '// Corner Shop'), say('Named.')],
      t8: [write('src/t8.js', '// t8'), say('Added.\nDONE: 1')],
    }[id] ?? [write(`src/${id}.js`, `// ${id}`), say('Added.')]
  );
};

async function queueWith(client, steps, { isConnected = true } = {}) {
  const box = sandbox();
  const project = taskProject(box);
  const { env, requests } = await serveQueue(box, client, steps);
  if (isConnected) await box.ok(['setup-mcp', '--client', client, '--user'], { env });
  const run = (...flags) => box.json(['queue', 'run', '--client', client, ...flags], { env, timeout: 280_000 });
  const create = (title, ...flags) => box.ok(['task', 'create', '--title', title, '--check', CHECK, ...flags]);
  return { box, ...project, requests, run, create };
}

describe.each(Object.keys(WORKERS))('%s', (client) => {
  test('ten tasks go from a plan to main, with one answer', { timeout: 400_000 }, async () => {
    const { box, git, tip, passes, requests, run } = await queueWith(client, stepsOf);
    await box.ok(['task', 'create', '--from', box.write('../plan.md', PLAN), '--check', CHECK]);

    const first = await run('--land', 'checks');
    expect(first.needsYou).toMatchObject([{ task: 't7', kind: 'question', text: 'What is it called?' }]);
    expect(first.landed).toHaveLength(9);
    await box.ok(['task', 'answer', 't7', 'Corner Shop']);
    expect(await run('--land', 'checks')).toMatchObject({ needsYou: [], waiting: [], landed: [{ task: 't7' }] });

    expect(readFileSync(box.path('src/rate.js'), 'utf8')).toBe('exports.rate = 6;\n');
    expect(git('log', '--first-parent', '--oneline').trim().split('\n')).toHaveLength(11);
    expect(passes()).toContain(tip());
    expect(git('status', '--porcelain') + git('branch', '--list', 'oracle/*')).toBe('');
    expect(requests.t9).toHaveLength(2);
    expect(requests.t9[0].tools).not.toMatch(/oracle/i);
    expect(requests.t6[2].conversation).toMatch(/Mended\..*Error: broken/);
    expect(requests.t7[1].conversation).toMatch(/What is it called.*Corner Shop/);
    expect((await box.json(['task', 'get', 't9'])).spentUsd).toBeGreaterThan(0);
  });

  test('a budget stops a worker in the middle of its turn, though the client is not connected', async () => {
    const steps = (_, { shell }) =>
      Array.from({ length: 200 }, (_, index) => ({ ...shell(`git log -${index + 1}`), inputTokens: 20_000 }));
    const { requests, run, create } = await queueWith(client, steps, { isConnected: false });
    await create('Loop', '--budget', '0.05');
    expect((await run()).needsYou).toMatchObject([{ task: 't1', kind: 'budget' }]);
    const { length } = requests.t1;
    expect(length).toBeLessThan(200);
    await run();
    expect(requests.t1).toHaveLength(length);
  });

  // Codex asks for nothing: it runs what it may in its sandbox.
  test.skipIf(client === 'codex')('a check may be run, and another command only once it is allowed', async () => {
    const make = `node -e "require('fs').writeFileSync('src/made.js', '')"`;
    const steps = (_, { shell }) => [shell(CHECK), shell(make), say('I may not.'), shell(make), say('Made.')];
    const { box, requests, run, create } = await queueWith(client, steps);
    await create('Make');
    expect((await run()).needsYou).toMatchObject([{ kind: 'permission', requests: [make] }]);
    expect(requests.t1[1].conversation).toContain('all loaded');
    await box.ok(['task', 'answer', 't1', '--allow']);
    await run('--land', 'checks');
    expect(existsSync(box.path('src/made.js'))).toBe(true);
  });
});

test.each([
  [
    'claude',
    '../home/.claude/settings.json',
    { permissions: { deny: [`Bash(${CHECK}:*)`], allow: ['Bash(node -e:*)'] } },
  ],
  [
    'opencode',
    '../home/.config/opencode/opencode.json',
    { permission: { bash: { [`${CHECK} *`]: 'deny', 'node -e *': 'allow' } } },
  ],
])("the user's own rules for %s hold, though they deny what we would allow", async (client, path, settings) => {
  const make = `node -e "require('fs').writeFileSync('src/made.js', '')"`;
  const steps = (_, { shell }) => [shell(`${CHECK} now`), shell(make), say('Made.')];
  const { box, requests, run, create } = await queueWith(client, steps, { isConnected: false });
  box.write(path, JSON.stringify(settings));
  await create('Make');
  expect((await run()).needsYou).toMatchObject([{ kind: 'review', text: 'Made.' }]);
  expect(requests.t1[1].conversation).not.toContain('all loaded');
});

test.skipIf(!['bwrap', 'socat'].every((program) => which.sync(program, { nothrow: true })))(
  "in Claude Code's sandbox any command runs, but writes only in the worktree",
  async () => {
    const steps = (_, { shell }) => [
      shell(`node -e "require('fs').writeFileSync('src/made.js', '')"; touch ../../shop/out`),
      say('Made.'),
    ];
    const { box, run, create } = await queueWith('claude', steps);
    await create('Make');
    expect((await run('--sandbox')).needsYou).toMatchObject([{ kind: 'review', text: 'Made.' }]);
    expect(existsSync(box.path('out'))).toBe(false);
  },
);

test('Claude Code writes a change, Codex sends it back once, and it lands with no person', async () => {
  const box = sandbox();
  const { git } = testedProject(box);
  const verdict = (fields) => say(JSON.stringify({ summary: 'Read it.', ...fields }));
  const worker = await serveQueue(box, 'claude', (_, { write, rewrite }) => [
    write('src/tax.js', 'exports.tax = 4.999;'),
    write('test/tax.js', "require('assert').ok(require('../src/tax.js').tax > 4);"),
    say('Added.'),
    rewrite('src/tax.js', 'exports.tax = 5;'),
    say('Rounded.'),
  ]);
  const reviewer = await serveQueue(box, 'codex', (_, { shell }) => [
    shell('git show --stat && echo spoilt > src/tax.js'),
    verdict({ verdict: 'changes', comments: [{ path: 'src/tax.js', line: 1, text: 'Round it.' }] }),
    verdict({ verdict: 'approve', mended: [1] }),
  ]);
  const env = { ...reviewer.env, ...worker.env };
  await box.ok(['task', 'create', '--title', 'Add tax', '--check', TESTS]);
  const flags = ['--client', 'claude', '--review-by', 'codex', '--land', 'agent'];
  expect(await box.json(['queue', 'run', ...flags], { env })).toMatchObject({ needsYou: [], landed: [{ task: 't1' }] });

  expect(git('show', 'main:src/tax.js')).toBe('exports.tax = 5;\n');
  const reviews = reviewer.requests['review-of-t1'];
  expect(reviews[1].conversation).toContain('2 files changed');
  expect(reviews[2].conversation).not.toContain('2 files changed');
  expect(worker.requests.t1[3].conversation).toContain('src/tax.js:1: Round it.');
  const task = await box.json(['task', 'get', 't1']);
  expect(task).toMatchObject({
    evidence: { newTestsFailWithoutChange: true, oldTestsPassWithChange: true },
    review: { client: 'codex', verdict: 'approve', mended: [{ text: 'Round it.' }], notMended: [] },
  });
  // All that both clients have logged is the task's.
  expect(task.spentUsd).toBeCloseTo((await box.json(['cost'], { env })).total.usd, 4);
});
