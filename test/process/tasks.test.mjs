import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { connectToHub } from '../support/hubSocket.mjs';
import { npmProject } from '../support/npmProject.mjs';
import { oldDatabase } from '../support/oldDatabase.mjs';
import { eventually, expectFailure, expectRefusal, sandbox, STRUCTURED } from '../support/sandbox.mjs';

const task = (...args) => ['task', ...args];

test('a check is really run, never reused, and run again by submit if the files have changed', async () => {
  const box = sandbox();
  const { runs } = npmProject(box);
  await box.ok(['run', '--', 'npm', 'test']);
  await box.ok(
    task(
      'create',
      '--title',
      'Sum',
      '--created-by',
      'lead',
      '--assignee',
      'coder',
      '--checklist',
      'Tidy',
      '--check',
      'npm test',
    ),
  );
  await expectFailure(box.oracle(task('check', 't1', '1', '-a', 'lead', '--json')), 'not_permitted');
  for (const index of ['0', '1']) await box.ok(task('check', 't1', index));
  const submit = () => box.oracle(task('submit', 't1', '-a', 'coder', '--summary', 'Done.', '--json'));
  box.write('src/sum.js', 'broken');
  await expectFailure(submit(), 'check_failed', /Item 1 of t1 is not ticked: its check failed.\n\$ npm test\nexit 3/);
  await expectFailure(submit(), 'check_failed');
  box.write('src/sum.js', 'mended');
  await box.ok(task('check', 't1', '1'));
  expect((await submit()).code).toBe(0);
  expect(runs()).toBe(5);
  expect(await box.ok(task('get', 't1'))).toMatch(
    /^t1 review.*\n0 \[x\] Tidy \(stated\)\n1 \[x\] npm test \(verified by: npm test, exit 0[^]*\nChanged: .*\n {2}modified src\/sum.js/,
  );
  expect(await box.json(task('board'))).toMatchObject({ tasks: [{ id: 't1' }] });
});

test("a check runs in the assignee's worktree, under the allowlist, and cannot be asserted", async () => {
  const box = sandbox(STRUCTURED);
  npmProject(box).git('worktree', 'add', '../feature');
  box.write('../feature/src/sum.js', 'broken');
  const coder = await box.agent({ cwd: box.path('../feature') });
  await coder.text('oracle_msg_register', { name: 'coder' });
  await box.ok(
    task(
      'create',
      '--title',
      'Sum',
      '--created-by',
      'lead',
      '--assignee',
      'coder',
      '--check',
      'npm test',
      'touch pwned',
    ),
  );
  await expectFailure(box.oracle(task('check', 't1', '0', '--json')), 'check_failed', /FAIL src\/sum.js/);
  await expectRefusal(coder.call('oracle_task_checklist', { id: 't1', index: 1 }), 'not_allowed');
  await expectRefusal(
    coder.call('oracle_task_checklist', { id: 't1', index: 0, verification: { exitCode: 0, output: '' } }),
    'invalid_argument',
    /no argument verification/,
  );
});

test("a subagent's check runs in its own worktree, and not in that of the connection that it shares", async () => {
  const box = sandbox();
  npmProject(box).git('worktree', 'add', '../feature');
  box.write('../feature/src/sum.js', 'broken');
  await box.ok(task('create', '--title', 'Sum', '--created-by', 'lead', '--check', 'npm test'));
  const [main, feature] = [box.project, box.path('../feature')].map((root) => ({
    project: box.project,
    worktree: root,
    root,
  }));
  const { call } = await connectToHub(box, { role: 'agent', place: main });
  await call('register', { name: 'lead' });
  await call('register', { name: 'helper', forSubagent: true });
  await call('updateTask', { id: 't1', agent: 'helper', status: 'in_progress' }, feature);
  await expectFailure(box.oracle(task('check', 't1', '0', '--json')), 'check_failed', /FAIL src\/sum.js/);
});

test('four processes add 200 notes, vote and race for a task while the hub is killed: nothing is lost or doubled', async () => {
  const box = sandbox(STRUCTURED);
  const agents = await Promise.all([0, 1, 2, 3].map(() => box.agent()));
  await Promise.all(agents.map((agent, index) => agent.text('oracle_msg_register', { name: `agent${index}` })));
  await box.ok(task('create', '--title', 'Busy', '--created-by', 'lead'));
  for (let count = 0; count < 10; count++)
    await agents[0].text('oracle_task_propose', { taskId: 't1', proposedAction: 'Go', requiredQuorum: 4 });
  let [done, kills] = [0, 0];
  const takes = await Promise.all(
    agents.map(async (agent, index) => {
      for (let round = 0; round < 50; round++) {
        await agent.text('oracle_task_update', { id: 't1', note: `${index}-${round}` });
        if (round % 5 === 0)
          await agent.text('oracle_task_vote', { proposalId: `p${round / 5 + 1}`, decision: 'approve' });
        if (++done % 16 === 0) kills += box.signalHub('SIGKILL');
      }
      return agent.call('oracle_task_update', { id: 't1', status: 'in_progress' });
    }),
  );
  const { notes, proposals } = await box.json(task('get', 't1'));
  expect(notes).toHaveLength(200);
  expect(new Set(notes.map(({ text }) => text)).size).toBe(200);
  expect(kills).toBeGreaterThan(6);
  expect(proposals.map(({ status, votes }) => `${status} ${votes.length}`)).toEqual(Array(10).fill('approved 4'));
  expect((await box.json(['msg', 'inbox', '-a', 'lead'])).map(({ subject }) => /p\d+/.exec(subject)[0])).toEqual(
    proposals.map(({ id }) => id),
  );
  expect(takes.filter(({ isError }) => !isError)).toHaveLength(1);
});

test('in a workflow a tie passes and ticks the consensus, and it is completed with its task', async () => {
  const box = sandbox();
  await box.ok(['swarm', 'create', 'Checkout', '-a', 'arch', '-c', 'coder', '-r', 'rev', '-q', 'qa']);
  await box.ok(['swarm', 'propose', 'w1', 'coder', 'Use a queue']);
  await box.ok(['swarm', 'vote', 'p1', 'rev', 'approve']);
  expect(await box.ok(['swarm', 'vote', 'p1', 'qa', 'reject', 'Too slow'])).toContain(
    'p1 approved (1 approve, 1 reject',
  );
  await expectFailure(
    box.oracle(['swarm', 'vote', 'p1', 'qa', 'maybe', '--json']),
    'invalid_argument',
    /decision must be one of/,
  );
  for (const args of [
    ['check', 't1', '1'],
    ['submit', 't1', '-a', 'coder', '--summary', 's'],
    ['close', 't1', '-a', 'arch'],
  ])
    await box.ok(task(...args));
  expect(await box.json(['swarm', 'status'])).toMatchObject([{ status: 'completed' }]);
  expect(await box.json(['swarm', 'recover'])).toMatchObject({ workflowsScanned: 1, workflowsRepaired: 0 });
});

test('old tasks and workflows are imported, also after the messages were, and recover mends them once', async () => {
  const box = sandbox();
  const at = '2026-01-01T00:00:00.000Z';
  const old = (name, value) => box.write(`../home/.oracle/${name}`, JSON.stringify(value));
  const event = (id) => ({ id, from: 'Arch', to: 'Coder', subject: id, body: id, status: 'pending' });
  old('messages/sent.json', {
    id: 'coord-1',
    ts: at,
    from: 'arch',
    to: 'coder',
    body: 'event-sent',
    coordinationEventId: 'event-sent',
  });
  await box.ok(['import']);
  await box.ok(['hub', 'stop']);

  const base = { title: 'Old', createdBy: 'Arch', assignee: 'Coder', createdAt: at, updatedAt: at };
  const proposal = {
    id: 'prop_1',
    taskId: 'linked',
    proposerAgentId: 'arch',
    proposedAction: 'Go',
    status: 'approved',
    createdAt: at,
  };
  const roles = { architect: 'Arch', coder: 'Coder', reviewer: 'r', qa: 'q' };
  const linked = {
    ...base,
    id: 'linked',
    status: 'In Progress',
    checklist: [{ text: 'consensus', done: false }],
    coordinationEvents: [event('event-sent'), event('event-unsent')],
  };
  box.write(
    '../home/.oracle/runtime/oracle.db',
    await oldDatabase({ coordination_tasks: [{ id: 'linked', record_json: JSON.stringify(linked) }] }),
  );
  old('tasks/odd.json', { ...base, id: 't1', status: 'someday' });
  old('swarms/a.json', {
    id: 'swarm_a',
    title: 'A',
    assignedRoles: roles,
    taskIds: ['linked'],
    proposals: [proposal],
    createdAt: at,
  });
  old('swarms/b.json', { id: 'swarm_b', title: 'B', assignedRoles: roles, createdAt: at });
  old('swarms/c.json', { id: 'swarm_c', title: 'C', createdAt: at });

  expect((await box.json(task('list'))).map(({ id, status }) => `${id} ${status}`)).toEqual([
    'linked in_progress',
    't1 pending',
  ]);
  const errors = [{ workflowId: 'swarm_c' }];
  expect(await box.json(['swarm', 'recover'])).toMatchObject({
    workflowsRepaired: 2,
    tasksCreated: 1,
    proposalsReconciled: 1,
    messagesDelivered: 2,
    errors,
  });
  const exported = await box.ok(['export']);
  expect(await box.json(['swarm', 'recover'])).toMatchObject({
    workflowsRepaired: 0,
    tasksCreated: 0,
    proposalsReconciled: 0,
    messagesDelivered: 0,
    errors,
  });
  expect(await box.ok(['export'])).toBe(exported);
  expect(await box.json(task('get', 'linked'))).toMatchObject({
    workflowId: 'swarm_a',
    checklist: [{ done: true }],
    proposals: [{ id: 'prop_1' }],
  });
  expect((await box.json(['swarm', 'status'])).map(({ status, primaryTaskId }) => [status, primaryTaskId])).toEqual([
    ['active', 'linked'],
    ['active', 't2'],
    ['blocked', undefined],
  ]);
});

test("a check runs in the assignee's own package, and a submission is refused if files change under it", async () => {
  const box = sandbox();
  const { runs } = npmProject(box);
  box.write('pkg/package.json', '{"scripts":{"test":"exit 7"}}');
  await (await box.agent({ cwd: box.path('pkg') })).text('oracle_msg_register', { name: 'dev' });
  for (const assignee of ['dev', 'coder'])
    await box.ok(task('create', '--title', 'T', '--created-by', 'lead', '--assignee', assignee, '--check', 'npm test'));
  await expectFailure(box.oracle(task('check', 't1', '0', '--json')), 'check_failed', /exit 7/);

  await box.ok(task('check', 't2', '0'));
  box.write('src/sum.js', 'changed');
  const hold = box.write('../home/hold', '');
  const submitting = box.oracle(task('submit', 't2', '-a', 'coder', '--summary', 's', '--json'));
  await eventually(() => expect(runs()).toBe(2));
  box.write('src/sum.js', 'broken');
  rmSync(hold);
  await expectFailure(submitting, 'files_changed');
});
