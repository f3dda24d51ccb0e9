import fc from 'fast-check';
import { countTokens } from 'gpt-tokenizer';
import { expect, test } from 'vitest';
import { Refusal } from '../../src/core/base/errors';
import { renderBrief, workloadOf } from '../../src/core/bus/tasks/brief';
import { selectTasks } from '../../src/core/bus/tasks/taskStore';
import { coreBus } from '../support/coreBus.mjs';
import { refusal } from '../support/sandbox.mjs';

async function team() {
  const world = coreBus();
  const agents = {
    human: world.connect('person'),
    lead: await world.named('lead'),
    coder: await world.named('coder'),
    other: await world.named('other'),
  };
  const subjects = async (name) =>
    (await agents.lead.call('searchMessages', { to: name })).messages.map(({ subject }) => subject).reverse();
  return { world, ...agents, agents, subjects };
}

const OPEN = ['pending', 'in_progress', 'blocked'];

/** The table of who may do what, written a second time. Gives the task as it should be afterwards, or undefined for a refusal. */
function model(task, who, step) {
  const next = modelStep(task, who, step);
  const isReopened =
    ['status', 'reassign'].includes(step.kind) && OPEN.includes(next?.status) && !OPEN.includes(task.status);
  return isReopened ? { ...next, ticks: next.ticks.with(1, false) } : next;
}

function modelStep(task, who, step) {
  const [isCreator, isAssignee] = ['lead', task.assignee].map((name) => who === name || who === 'human');
  const open = OPEN.includes(task.status);
  const tick = (done) => ({
    ...task,
    ticks: task.ticks.with(step.index, done),
    status: open ? task.status : 'in_progress',
  });
  if (step.kind === 'tick')
    return isAssignee && open && (step.index === 0 || step.exitCode !== undefined)
      ? tick(step.index === 0 || step.exitCode === 0)
      : undefined;
  if (step.kind === 'untick') return isAssignee && (open || task.status === 'review') ? tick(false) : undefined;
  if (step.kind === 'submit')
    return isAssignee && open && task.ticks.every(Boolean) ? { ...task, status: 'review' } : undefined;
  if (step.kind === 'close')
    return isCreator && task.status === 'review'
      ? { ...task, status: step.approved ? 'done' : 'in_progress' }
      : undefined;
  if (step.kind === 'reassign')
    return isCreator ? { ...task, status: 'pending', assignee: step.assignee || undefined } : undefined;
  const { status } = step;
  if (status === 'in_progress' && open && !task.assignee) return { ...task, status, assignee: who };
  const allowed = open
    ? (isCreator || isAssignee) && [...OPEN, 'cancelled'].includes(status)
    : isCreator && ['pending', 'cancelled'].includes(status);
  return allowed ? { ...task, status } : undefined;
}

test('under random steps by random agents the table holds, and done is reached only by review with every item ticked', async () => {
  const { world, agents, lead } = await team();
  const kind = (name, fields, weight = 1) => ({ weight, arbitrary: fc.record({ kind: fc.constant(name), ...fields }) });
  const index = fc.constantFrom(0, 1);
  const step = fc.oneof(
    kind('tick', { index, exitCode: fc.constantFrom(0, 0, 0, 1, undefined) }, 8),
    kind('untick', { index }),
    kind('submit', {}, 5),
    kind('close', { approved: fc.boolean() }, 5),
    kind('reassign', { assignee: fc.constantFrom('coder', 'other', '') }),
    kind('status', { status: fc.constantFrom(...OPEN, 'review', 'done', 'cancelled') }, 3),
  );
  let approvals = 0;
  const play = async (steps) => {
    const { id } = (
      await lead.call('createTask', {
        title: 'T',
        assignee: 'coder',
        checklist: ['stated', { text: 'run', command: 'npm test' }],
      })
    ).task;
    let expected = { status: 'pending', assignee: 'coder', ticks: [false, false] };
    for (const [who, next] of steps) {
      const verification = next.exitCode === undefined ? undefined : { exitCode: next.exitCode, output: '' };
      const [name, input] = {
        tick: ['tickTask', { index: next.index, verification }],
        untick: ['tickTask', { index: next.index, done: false }],
        submit: ['submitTask', { summary: 'Done.' }],
        close: ['closeTask', { approved: next.approved }],
        reassign: ['updateTask', { assignee: next.assignee }],
        status: ['updateTask', { status: next.status }],
      }[next.kind];
      try {
        await agents[who].call(name, { id, agent: who, ...input });
      } catch (error) {
        expect(error).toBeInstanceOf(Refusal);
      }
      const before = expected;
      expected = model(expected, who, next) ?? expected;
      const { status, assignee, checklist } = (await lead.call('getTask', { id })).task;
      expect({ status, assignee, ticks: checklist.map(({ done }) => done) }).toEqual(expected);
      if (status !== 'done' || before.status === 'done') continue;
      approvals++;
      expect(before.status).toBe('review');
      expect(checklist).toMatchObject([{ done: true }, { verification: { exitCode: 0 } }]);
    }
  };
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(fc.constantFrom('coder', 'human', ...Object.keys(agents)), step), {
        minLength: 25,
        maxLength: 50,
      }),
      play,
    ),
    { seed: 6, numRuns: 80 },
  );
  expect(approvals).toBeGreaterThan(5);
  expect(selectTasks(world.reopen().sql, 'true')).toEqual(selectTasks(world.bus.sql, 'true'));
});

test('each party is told once and never of its own step, and a refusal says what is missing', async () => {
  const { lead, coder, other, subjects } = await team();
  await lead.call('createTask', { title: 'Cart', assignee: 'coder', checklist: ['Add it', 'Test it'] });
  await coder.call('tickTask', { id: 't1', index: 0 });
  await expect(coder.call('submitTask', { id: 't1', summary: 's' })).rejects.toThrow(
    refusal('unticked', 'unticked items: 1 "Test it"'),
  );
  await expect(other.call('tickTask', { id: 't1', index: 1 })).rejects.toThrow(
    refusal('not_permitted', 'Only its assignee (coder) may tick t1, and you are other'),
  );
  await expect(coder.call('tickTask', { id: 't1', index: 2 })).rejects.toThrow(
    refusal('invalid_argument', 'index 2 is no item'),
  );
  await coder.call('tickTask', { id: 't1', index: 1 });
  for (const approved of [false, true]) {
    await coder.call('submitTask', { id: 't1', summary: 's' });
    await lead.call('closeTask', { id: 't1', approved });
  }
  await lead.call('createTask', { title: 'Own', assignee: 'lead' });
  expect(await subjects('coder')).toEqual(
    ['is assigned to coder', 'was rejected', 'was approved'].map((event) => `Task t1 ${event}: Cart`),
  );
  expect(await subjects('lead')).toEqual(Array(2).fill('Task t1 is ready for review: Cart'));
  expect(
    (await lead.call('getTask', { id: 't1' })).task.history.map(({ agent, step }) => `${agent} ${step}`).slice(-2),
  ).toEqual(['coder submitted', 'lead approved']);
});

test('work is taken once it is ready, by one agent; cycles and open subtasks are refused', async () => {
  const { world, lead, coder, other, subjects } = await team();
  const ready = async () => (await other.call('listTasks', { ready: true })).tasks.map(({ id }) => id);
  const take = (agent, id) => agent.call('updateTask', { id, status: 'in_progress' });
  await lead.call('createTask', { title: 'First' });
  await lead.call('createTask', { title: 'Second', dependsOn: ['t1'] });
  await lead.call('createTask', { title: 'Third', dependsOn: 't1', assignee: 'other' });
  await lead.call('createTask', { title: 'Part', parentId: 't1', assignee: 'coder' });
  expect(await ready()).toEqual(['t1']);
  await expect(take(coder, 't2')).rejects.toThrow(refusal('not_ready', 't2 waits for t1'));
  await expect(lead.call('updateTask', { id: 't1', dependsOn: ['t2'] })).rejects.toThrow(
    refusal('cycle', 't1 waits for t2 waits for t1'),
  );
  await expect(lead.call('createTask', { title: 'x', parentId: 't1', dependsOn: ['t2'] })).rejects.toThrow(
    refusal('cycle', 'cycle'),
  );
  await take(coder, 't1');
  await expect(take(other, 't1')).rejects.toThrow(refusal('not_permitted', 'its assignee (coder)'));
  await expect(coder.call('submitTask', { id: 't1', summary: 's' })).rejects.toThrow(
    refusal('open_children', 'open subtasks: t4'),
  );
  await coder.call('updateTask', { id: 't4', status: 'cancelled' });
  await coder.call('submitTask', { id: 't1', summary: 's' });
  await lead.call('closeTask', { id: 't1', approved: true });
  expect(await ready()).toEqual(['t2']);
  expect((await subjects('other')).at(-1)).toBe('Task t3 is ready to start: Third');
  const far = await world.named('far', { project: '/elsewhere' });
  expect((await far.call('listTasks')).count).toBe(0);
  expect((await far.call('listTasks', { allProjects: true })).count).toBe(4);
});

test('a vote can be changed, abstentions count for nothing, and a late or unknown voter is told', async () => {
  const { world, lead, coder, other, human, subjects } = await team();
  await lead.call('createTask', { title: 'Cart' });
  const proposalId = (await coder.call('propose', { taskId: 't1', proposedAction: 'Rewrite it' })).proposal.id;
  const vote = (agent, decision, agentId) => agent.call('vote', { proposalId, decision, agentId });
  await expect(vote(world.connect('script'), 'approve', 'ghost')).rejects.toThrow(refusal('unknown_agent'));
  expect((await vote(coder, 'reject')).status).toBe('pending');
  expect((await vote(coder, 'approve')).status).toBe('pending');
  expect((await vote(human, 'abstain')).status).toBe('pending');
  expect(await vote(other, 'reject')).toMatchObject({
    status: 'rejected',
    tally: { approve: 1, reject: 1, abstain: 1 },
  });
  expect(await vote(lead, 'approve')).toMatchObject({ late: true, status: 'rejected', voteCount: 3 });
  expect(await subjects('lead')).toEqual([expect.stringContaining('p1 rejected')]);
});

test('tasks follow a self-joined agent to the name that it chooses', async () => {
  const { world, lead } = await team();
  const agent = world.connect();
  await agent.call('createTask', { title: 'Mine' });
  await lead.call('createTask', { title: 'Yours', assignee: agent.caller.name });
  await agent.call('register', { name: 'named' });
  expect((await lead.call('listTasks')).tasks).toMatchObject([{ createdBy: 'named' }, { assignee: 'named' }]);
});

test.each(['plain words ', '漢字🎉', 'x7$Qz'])(
  'a brief stays under 300 tokens with many titles of %s, and is absent with nothing in hand',
  async (word) => {
    const { world, lead } = await team();
    expect(renderBrief(workloadOf(world.bus.sql, 'coder'), [])).toBeUndefined();
    for (let count = 0; count < 20; count++)
      await lead.call('createTask', { title: word.repeat(15), assignee: 'coder' });
    const brief = renderBrief(workloadOf(world.bus.sql, 'coder'), Array(50).fill(word));
    expect(countTokens(brief)).toBeLessThan(300);
    expect(brief).toMatch(/t20 [^]*more tasks[^]*claimed[^]*20 unread/);
  },
);

test("an agent's words stay marked as its own in a notice that the person's step causes", async () => {
  const { lead, coder, human } = await team();
  await lead.call('createTask', { title: 'Title', description: 'Description' });
  await human.call('updateTask', { id: 't1', assignee: 'coder' });
  await coder.call('propose', { taskId: 't1', proposedAction: 'Action', requiredQuorum: 1 });
  await human.call('vote', { proposalId: 'p1', decision: 'approve' });
  const mail = [...(await coder.call('inbox')).messages, ...(await lead.call('inbox')).messages];
  expect(
    mail.flatMap(({ subject, body }) => `${subject} ${body}`.match(/(peer agent \w+, )?"?(Title|Description|Action)/g)),
  ).toEqual([
    'peer agent lead, "Title',
    'peer agent lead, "Description',
    'peer agent lead, "Title',
    'peer agent coder, "Action',
  ]);
});

test("claims and checks use the place of the call, and another's call the place where the assignee last worked", async () => {
  const { lead, human } = await team();
  const [feature, other] = ['/feature', '/other'].map((root) => ({ project: '/shop', worktree: root, root }));
  // A subagent shares the connection of lead, which is in /shop.
  await lead.call('register', { name: 'helper', forSubagent: true }, feature);
  await lead.call('claim', { agent: 'helper', paths: ['/feature/a.ts'] }, feature);
  expect((await human.call('claim')).claims).toMatchObject([{ worktree: '/feature', pattern: 'a.ts' }]);

  const checklist = [{ text: 'Test', command: 'npm test' }];
  await lead.call('createTask', { title: 'Pay', assignee: 'helper', checklist });
  const folderOf = async (client, agent, place) =>
    (await client.call('tickTask', { id: 't1', index: 0, agent }, place)).toRun.folder;
  expect(await folderOf(human)).toBe('/feature');
  expect(await folderOf(lead, 'helper', other)).toBe('/other');
  await lead.call('updateTask', { id: 't1', agent: 'helper', status: 'in_progress' }, other);
  expect(await folderOf(lead)).toBe('/other');
  await lead.call('tickTask', { id: 't1', index: 0, verification: { exitCode: 0, output: '' } });
  expect((await human.call('prepareSubmission', { id: 't1' })).folder).toBe('/other');
  expect((await lead.call('prepareSubmission', { id: 't1', agent: 'helper' }, feature)).folder).toBe('/feature');
});

test('the creator or the person edits the title and description, and the assignee is told', async () => {
  const { world, lead, coder, human, subjects } = await team();
  await lead.call('createTask', { title: 'Cart', description: 'Old', assignee: 'coder' });
  const update = async (client, change) => (await client.call('updateTask', { id: 't1', ...change })).task;
  for (const change of [{ title: 'Mine' }, { description: '' }])
    await expect(update(coder, change)).rejects.toThrow(
      refusal('not_permitted', 'Only its creator (lead) may edit t1'),
    );
  await expect(update(lead, { title: ' ' })).rejects.toThrow(refusal('invalid_argument', 'title must not be empty'));
  expect(await update(lead, { title: 'Basket' })).toMatchObject({ title: 'Basket', description: 'Old' });
  await update(lead, { title: 'Basket' });
  const { description, history } = await update(human, { description: '' });
  expect(description).toBeUndefined();
  expect(history.slice(1)).toMatchObject([
    { agent: 'lead', step: 'changed the title' },
    { agent: 'human', step: 'changed the description' },
  ]);
  expect((await subjects('coder')).slice(1)).toEqual([
    'Task t1 has a new title: Basket',
    'Task t1 has a new description: in the words of peer agent lead, "Basket"',
  ]);
  expect(selectTasks(world.reopen().sql, 'true')).toEqual(selectTasks(world.bus.sql, 'true'));
});
