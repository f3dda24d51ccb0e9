import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DIST } from '../../scripts/sandbox.mjs';
import { queueProject } from '../support/queueProject.mjs';
import { eventually, expectFailure } from '../support/sandbox.mjs';
import { BROKEN, CHECK, commit, writeIn } from '../support/taskProject.mjs';

const file = (name, text = `// ${name}\n`) => ({ write: { [`src/${name}.js`]: text } });
const BY_CHECKS = ['--land', 'checks'];

describe.skipIf(process.platform === 'win32')('a plan', () => {
  test('makes no twins the second time, and gets the checks of the project', async () => {
    const { box, git } = queueProject();
    commit(git, box.project, { 'package.json': JSON.stringify({ scripts: { test: CHECK } }) });
    const create = (text) => box.ok(['task', 'create', '--from', box.write('../plan.md', text)]);
    expect(await create('- One\n- Two (after One)\n')).toMatch(/Created 2 tasks.\n.*own commands: npm test/);
    expect(await create('\uFEFF- one\r\n- Two (after One)\r\n- Three (after 2)')).toContain(
      'Created 1 task. Already there: t1, t2.',
    );
    expect(await box.json(['task', 'get', 't3'])).toMatchObject({
      dependsOn: ['t2'],
      checklist: [{ command: 'npm test' }],
    });
  });

  test.each([
    ['a cycle', '- A (after B)\n- B (after A)\n- C', 'cycle'],
    ['a title that is too long', `- A\n- ${'b'.repeat(300)}`, 'invalid_plan'],
    ['an id that names no task', '- A\n- B (after t9)', 'not_found'],
  ])('with %s creates nothing', async (_, input, code) => {
    const { box } = queueProject();
    const { stdout } = await box.oracle(['task', 'create', '--from', '-', '--json'], { input });
    expect(JSON.parse(stdout).error.code).toBe(code);
    expect(await box.json(['task', 'list'])).toEqual([]);
  });

  test('is not needed for the default checks', async () => {
    const { box, set } = queueProject();
    await set('defaultChecks', { [box.project]: [CHECK] });
    expect((await box.json(['task', 'create', '--title', 'A'])).checklist).toMatchObject([{ command: CHECK }]);
    expect((await box.json(['task', 'create', '--title', 'B', '--no-check'])).checklist).toEqual([]);
  });
});

describe.skipIf(process.platform === 'win32')('a run', () => {
  test('stops at review, builds a chain on the submitted work, and lands it in order once approved', async () => {
    const { box, plan, run, get, tip } = queueProject({
      t2: [[file('b', "require('./t1.js');\n"), { say: 'Built on it.' }]],
    });
    const before = tip();
    await plan('- A\n- B (after A)');
    expect((await run()).needsYou).toMatchObject([
      { task: 't1', kind: 'review' },
      { task: 't2', text: 'Built on it.' },
    ]);
    expect((await get('t2')).submission.change.files).toMatchObject([{ path: 'src/b.js' }]);
    await box.ok(['task', 'close', 't2']);
    expect((await run()).waiting).toMatchObject([{ task: 't2', why: 'waits for t1 to land' }]);
    await expectFailure(box.oracle(['task', 'merge', 't2', '--json']), 'not_ready');
    expect(tip()).toBe(before);
    await box.ok(['task', 'close', 't1']);
    expect((await run()).landed.map(({ task }) => task)).toEqual(['t1', 't2']);
  });

  test('gives a rejection to the same conversation, and the dependant takes in the change with no turn', async () => {
    const { box, plan, run, get, turnsOf } = queueProject({ t1: [[file('a')], [file('a', '// better\n')]] });
    await plan('- A\n- B (after A)');
    await run();
    await box.ok(['task', 'close', 't1', '--reject', '--comment', 'src/a.js:1: Make it better']);
    await run();
    const [first, second] = turnsOf('t1');
    expect(second).toMatchObject({
      resumed: first.session,
      prompt: expect.stringContaining('src/a.js:1: Make it better'),
    });
    const { worktree, status, submission } = await get('t2');
    expect(readFileSync(join(worktree, 'src/a.js'), 'utf8')).toBe('// better\n');
    expect([status, submission.change.fileCount, turnsOf('t2').length]).toEqual(['review', 1, 1]);
  });

  test.each([
    ['while it waited', []],
    ['and it is then sent back', ['--reject']],
  ])('lands a dependant that changed the same lines as its dependency, which landed %s', async (_, verdict) => {
    const { box, git, plan, run, get, turnsOf } = queueProject({
      t1: [[file('a', '// one\n')]],
      t2: [[file('a', '// two\n')], [file('b')]],
    });
    await plan('- A\n- B (after A)');
    await run();
    await box.ok(['task', 'close', 't1']);
    await run();
    await box.ok(['task', 'close', 't2', ...verdict]);
    await run(...BY_CHECKS);
    expect(turnsOf('t2')).toHaveLength(1 + verdict.length);
    expect((await get('t2')).submission.change.files[0]).toMatchObject({ path: 'src/a.js', status: 'modified' });
    expect([box.read('src/a.js'), git('log', '--format=%s')]).toEqual(['// two\n', 'B\nA\nStart the shop\n']);
  });

  test('gives the worker a note that came while its checks ran, before anything is submitted', async () => {
    const gate =
      "const fs = require('fs'), home = process.env.HOME; fs.writeFileSync(home + '/checking', ''); while (!fs.existsSync(home + '/go'));";
    const { box, plan, run, turnsOf } = queueProject({ t1: [[file('a', gate)], [file('a')]] });
    await plan('- A');
    const running = run(...BY_CHECKS);
    await eventually(() => expect(existsSync(join(box.home, 'checking'))).toBe(true));
    await box.ok(['task', 'update', 't1', '--note', 'Use 20%']);
    writeIn(box.home, { go: '' });
    await running;
    expect([turnsOf('t1')[1].prompt, box.read('src/a.js')]).toEqual([expect.stringContaining('Use 20%'), '// a\n']);
  });

  test("keeps a dependency's work out of a diff after a take-over, and shows it once it is no dependency", async () => {
    const { box, plan, run } = queueProject();
    await plan('- A\n- B (after A)');
    await run();
    await box.ok(['task', 'close', 't2', '--reject']);
    await box.ok(['task', 'start', 't2']);
    const changed = async () => (await box.json(['task', 'diff', 't2'])).files.map(({ path }) => path);
    expect(await changed()).toEqual(['src/t2.js']);
    await box.ok(['task', 'update', 't2', '--depends-on']);
    expect(await changed()).toEqual(['src/t1.js', 'src/t2.js']);
  });

  test('repairs three times, and then shows the failure until it is tried again', async () => {
    const { box, plan, play, run, turnsOf, status } = queueProject({ t1: [[file('a', BROKEN)]] });
    await plan('- A');
    expect((await run()).needsYou).toMatchObject([
      { kind: 'check', evidence: expect.stringContaining('Error: broken') },
    ]);
    expect(turnsOf('t1')).toHaveLength(4);
    play({ t1: [[file('a')]] });
    await box.ok(['task', 'answer', 't1']);
    expect((await status()).needsYou).toEqual([]);
    expect((await run(...BY_CHECKS)).landed).toMatchObject([{ task: 't1', byChecks: 'human' }]);
  });

  test.each([
    ['asks', '- A', [file('a'), { say: 'So far.\n\n**QUESTION:** Which one?' }], 'Which one?'],
    ['changed nothing', '- A', [{ say: 'It was there.' }], 'changed nothing'],
    ['leaves an item open', '- A\n  - [ ] One\n  - [ ] Two', [file('a'), { say: 'DONE: 1' }], 'not done:\n2. Two'],
  ])('never submits a turn that %s', async (_, text, turn, words) => {
    const { plan, run, get } = queueProject({ t1: [turn] });
    await plan(text);
    expect((await run(...BY_CHECKS)).needsYou).toMatchObject([
      { kind: 'question', text: expect.stringContaining(words) },
    ]);
    expect((await get('t1')).status).toBe('blocked');
  });

  test('runs a failed check again before it spends a repair, and says that it is flaky', async () => {
    const once =
      "const f = process.env.HOME + '/ran', fs = require('fs'); if (!fs.existsSync(f)) { fs.writeFileSync(f, ''); throw 1; }";
    const { plan, run, turnsOf } = queueProject({ t1: [[file('a', once)]] });
    await plan('- A');
    expect((await run()).needsYou).toMatchObject([
      { kind: 'review', text: expect.stringContaining(`flaky: ${CHECK}`) },
    ]);
    expect(turnsOf('t1')).toHaveLength(1);
  });

  test('by checks leaves a task that has none, changes them, or brings a secret', async () => {
    const { box, plan, run, tip } = queueProject({
      t1: [[{ write: { 'check.js': '' } }]],
      t2: [[file('b'), { write: { '.env': 'KEY=1' } }, { run: 'git add -f .env && git commit -m Keys' }]],
    });
    const before = tip();
    await plan('- A\n- B');
    await box.ok(['task', 'create', '--title', 'C']);
    expect((await run(...BY_CHECKS)).needsYou.map(({ kind }) => kind)).toEqual(['review', 'review', 'review']);
    expect(tip()).toBe(before);
  });

  test('on a broken target starts only what is named, and that may be the cure', async () => {
    const { box, git, plan, run, turnsOf, status } = queueProject({ t2: [[file('old')]] });
    commit(git, box.project, { 'src/old.js': BROKEN });
    await plan('- A\n- Mend it');
    expect((await run(...BY_CHECKS)).needsYou).toMatchObject([{ task: null, kind: 'check' }]);
    expect(turnsOf('t1')).toEqual([]);
    expect((await run('t2', ...BY_CHECKS)).landed).toMatchObject([{ task: 't2' }]);
    expect((await status()).needsYou).toEqual([]);
  });

  test('starts no more than may wait for review', async () => {
    const { plan, run, turnsOf } = queueProject();
    await plan('- A\n- B');
    expect((await run('--max-review', '1')).waiting).toMatchObject([{ task: 't2' }]);
    expect(turnsOf('t2')).toEqual([]);
  });

  test('that is dry shows the order, and starts nothing', async () => {
    const { box, plan } = queueProject();
    await plan('- A\n- B (after A)\n- C');
    expect(await box.ok(['queue', 'run', '--dry-run'])).toMatch(
      /\$20\.00 and 60 minutes[^]*t1 "A"\nt3 "C"\nt2 "B", after t1\n$/,
    );
    expect(existsSync(`${box.project}.worktrees`)).toBe(false);
  });

  test('installs again when a worker changes a manifest, and sends a failed install back to it', async () => {
    const manifest = (name) => ({ write: { 'package.json': JSON.stringify({ name }) } });
    const { box, plan, run, set, turnsOf } = queueProject({ t1: [[manifest('bad')], [manifest('good')]] });
    await set('worktreeSetup', { [box.project]: '! grep bad package.json' });
    await plan('- A');
    expect((await run()).needsYou).toMatchObject([{ kind: 'review' }]);
    expect(turnsOf('t1')[1].prompt).toContain('The set-up command failed');
  });

  test('with --watch and --detach takes new tasks and answers, tells of each need as data, and stops when asked', async () => {
    const question = `Which $(touch "$HOME/pwned")?`;
    const { box, plan, run, set, status, get } = queueProject({
      t1: [[{ say: `QUESTION: ${question}` }], [file('a')]],
    });
    await set('needsYouCommand', 'cat >> "$HOME/told"');
    const { pid } = await run('--watch', '--detach', ...BY_CHECKS);
    box.onClose(() => box.oracle(['queue', 'stop']));
    expect(JSON.parse((await box.oracle(['queue', 'run', '--json', '--detach'])).stdout).error.code).toBe(
      'queue_running',
    );
    await plan('- A');
    const told = () => JSON.parse(readFileSync(join(box.home, 'told'), 'utf8'));
    await eventually(() => expect(told()).toMatchObject({ task: 't1', kind: 'question', text: question }));
    await box.ok(['task', 'answer', 't1', 'This one']);
    await eventually(async () => expect((await get('t1')).merge).toBeDefined());
    expect(await box.json(['queue', 'stop'])).toEqual({ stopped: pid });
    expect([(await status()).queue, told().kind, existsSync(join(box.home, 'pwned'))]).toEqual([
      null,
      'question',
      false,
    ]);
    expect(await box.ok(['queue', 'log', 't1'])).toMatch(/Told: Do task t1[^]*This one[^]*landed in main/);
  });
});

describe.skipIf(process.platform === 'win32')('the person', () => {
  test('alone grants a request, and with --always for every worker here', async () => {
    const turn = [{ ask: 'touch src/made.js' }];
    const { box, plan, run } = queueProject({
      t1: [turn],
      t2: [[{ ask: 'rm src/list.js' }, { run: 'rm src/made.js' }, ...turn, file('b')]],
    });
    await plan('- A\n- B (after A)', '--created-by', 'lead');
    expect((await run(...BY_CHECKS)).needsYou).toMatchObject([{ kind: 'permission', requests: ['touch src/made.js'] }]);
    const { stdout } = await box.oracle(['task', 'answer', 't1', '--allow', '-a', 'lead', '--json']);
    expect(JSON.parse(stdout).error.code).toBe('not_permitted');
    await box.ok(['task', 'answer', 't1', '--allow', '--always']);
    await run(...BY_CHECKS);
    expect(['made', 'list', 'b'].map((name) => existsSync(box.path(`src/${name}.js`)))).toEqual([true, true, true]);
    expect(await box.ok(['task', 'get', 't2'])).toContain('Its worker was refused: rm src/list.js');
  });

  test('is not a worker, nor a check that runs its code', async () => {
    const create = `'${process.execPath}' '${join(DIST, 'cli.js')}' task create --title Mine --created-by human`;
    const inCheck = `require('child_process').spawnSync(${JSON.stringify(create)}, { shell: true });`;
    const { box, plan, run } = queueProject({ t1: [[{ run: create }, file('a', inCheck)]] });
    await plan('- A');
    await run(...BY_CHECKS);
    expect(await box.json(['task', 'list'])).toMatchObject([{ id: 't1', status: 'done' }]);
    await box.run('sh', ['-c', create]);
    expect(await box.json(['task', 'list'])).toHaveLength(2);
  });

  test('takes a stuck task over in the same conversation, and the queue then leaves it alone', async () => {
    const { box, plan, run, turnsOf } = queueProject({ t1: [[{ say: 'QUESTION: Which?' }]] });
    await plan('- A');
    await run();
    await box.ok(['task', 'start', 't1']);
    await run();
    const [first, ...later] = turnsOf('t1');
    expect(later).toMatchObject([{ resumed: first.session, port: first.port }]);
  });

  test('sees an interactive agent that asks for a permission, or ends its turn without submitting', async () => {
    const { box, status } = queueProject();
    const agent = await box.agent({ env: { ORACLE_PLUGIN: '1', ORACLE_AGENT_NAME: 'coder' } });
    const hook = (event, more) => agent.text('hook', { event, session: 's', cwd: box.project, ...more });
    await box.ok(['task', 'create', '--title', 'A']);
    await agent.text('oracle_task_update', { id: 't1', status: 'in_progress' });
    await hook('PermissionRequest', { tool: 'Bash', input: JSON.stringify({ command: 'npm publish' }) });
    const asks = { task: 't1', kind: 'permission', text: expect.stringContaining('npm publish') };
    await eventually(async () => expect((await status()).needsYou).toMatchObject([asks]));
    await hook('Stop');
    await eventually(async () => expect((await status()).needsYou).toMatchObject([{ task: 't1', kind: 'stalled' }]));
    await hook('UserPromptSubmit', { prompt: 'Go on' });
    await eventually(async () => expect(await status()).toMatchObject({ needsYou: [], running: [{ task: 't1' }] }));
  });

  test('has a teardown run with the port of the worktree, which no other has', async () => {
    const { box, plan, run, set, turnsOf } = queueProject();
    await set('worktreeTeardown', { [box.project]: 'echo $PORT >> "$HOME/down"' });
    writeIn(box.home, { down: '' });
    await plan('- A\n- B');
    await run(...BY_CHECKS);
    const ports = ['t1', 't2'].map((id) => turnsOf(id)[0].port);
    expect(readFileSync(join(box.home, 'down'), 'utf8').trim().split('\n').sort()).toEqual(ports.sort());
    expect(ports[0]).not.toBe(ports[1]);
  });
});
