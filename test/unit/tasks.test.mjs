import fc from 'fast-check';
import { countTokens } from 'gpt-tokenizer';
import { expect, test } from 'vitest';
import { Refusal } from '../../src/core/base/errors';
import { renderBrief, workloadOf } from '../../src/core/bus/tasks/brief';
import { selectTasks } from '../../src/core/bus/tasks/taskStore';
import { coreBus } from '../support/coreBus.mjs';

function team() {
  const world = coreBus();
  const agents = {
    human: world.connect('person'),
    ...Object.fromEntries(['lead', 'coder', 'other'].map((name) => [name, world.named(name)])),
  };
  const subjects = (name) =>
    agents.lead
      .call('searchMessages', { to: name })
      .messages.map(({ subject }) => subject)
      .reverse();
  return { world, ...agents, agents, subjects };
}

const OPEN = ['pending', 'in_progress', 'blocked'];

/** The table of who may do what, written a second time. Gives the task as it should be afterwards, or undefined for a refusal. */
function model(task, who, step) {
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

test('under random steps by random agents the table holds, and done is reached only by review with every item ticked', () => {
  const { world, agents, lead } = team();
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
  const play = (steps) => {
    const { id } = lead.call('createTask', {
      title: 'T',
      assignee: 'coder',
      checklist: ['stated', { text: 'run', command: 'npm test' }],
    }).task;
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
        agents[who].call(name, { id, agent: who, ...input });
      } catch (error) {
        expect(error).toBeInstanceOf(Refusal);
      }
      const before = expected;
      expected = model(expected, who, next) ?? expected;
      const { status, assignee, checklist } = lead.call('getTask', { id }).task;
      expect({ status, assignee, ticks: checklist.map(({ done }) => done) }).toEqual(expected);
      if (status !== 'done' || before.status === 'done') continue;
      approvals++;
      expect([before.status, checklist[0].done, checklist[1].verification.exitCode]).toEqual(['review', true, 0]);
    }
  };
  fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.constantFrom('coder', 'human', ...Object.keys(agents)), step), {
        minLength: 25,
        maxLength: 50,
      }),
      play,
    ),
    { seed: 6, numRuns: 200 },
  );
  expect(approvals).toBeGreaterThan(20);
  expect(selectTasks(world.reopen().sql, 'true')).toEqual(selectTasks(world.bus.sql, 'true'));
});

test('each party is told once and never of its own step, and a refusal says what is missing', () => {
  const { lead, coder, other, subjects } = team();
  lead.call('createTask', { title: 'Cart', assignee: 'coder', checklist: ['Add it', 'Test it'] });
  coder.call('tickTask', { id: 't1', index: 0 });
  expect(() => coder.call('submitTask', { id: 't1', summary: 's' })).toThrow('unticked items: 1 "Test it"');
  expect(() => other.call('tickTask', { id: 't1', index: 1 })).toThrow(
    'Only its assignee (coder) may tick t1, and you are other',
  );
  expect(() => coder.call('tickTask', { id: 't1', index: 2 })).toThrow('index 2 is no item');
  coder.call('tickTask', { id: 't1', index: 1 });
  for (const approved of [false, true]) {
    coder.call('submitTask', { id: 't1', summary: 's' });
    lead.call('closeTask', { id: 't1', approved });
  }
  lead.call('createTask', { title: 'Own', assignee: 'lead' });
  expect(subjects('coder')).toEqual(
    ['is assigned to coder', 'was rejected', 'was approved'].map((event) => `Task t1 ${event}: Cart`),
  );
  expect(subjects('lead')).toEqual(Array(2).fill('Task t1 is ready for review: Cart'));
  expect(
    lead
      .call('getTask', { id: 't1' })
      .task.history.map(({ agent, step }) => `${agent} ${step}`)
      .slice(-2),
  ).toEqual(['coder submitted', 'lead approved']);
});

test('work is taken once it is ready, by one agent; cycles and open subtasks are refused', () => {
  const { world, lead, coder, other, subjects } = team();
  const ready = () => other.call('listTasks', { ready: true }).tasks.map(({ id }) => id);
  const take = (agent, id) => agent.call('updateTask', { id, status: 'in_progress' });
  lead.call('createTask', { title: 'First' });
  lead.call('createTask', { title: 'Second', dependsOn: ['t1'] });
  lead.call('createTask', { title: 'Third', dependsOn: 't1', assignee: 'other' });
  lead.call('createTask', { title: 'Part', parentId: 't1', assignee: 'coder' });
  expect(ready()).toEqual(['t1']);
  expect(() => take(coder, 't2')).toThrow('t2 waits for t1');
  expect(() => lead.call('updateTask', { id: 't1', dependsOn: ['t2'] })).toThrow('t1 waits for t2 waits for t1');
  expect(() => lead.call('createTask', { title: 'x', parentId: 't1', dependsOn: ['t2'] })).toThrow('cycle');
  take(coder, 't1');
  expect(() => take(other, 't1')).toThrow('its assignee (coder)');
  expect(() => coder.call('submitTask', { id: 't1', summary: 's' })).toThrow('open subtasks: t4');
  coder.call('updateTask', { id: 't4', status: 'cancelled' });
  coder.call('submitTask', { id: 't1', summary: 's' });
  lead.call('closeTask', { id: 't1', approved: true });
  expect([ready(), subjects('other').at(-1)]).toEqual([['t2'], 'Task t3 is ready to start: Third']);
  const far = world.named('far', { project: '/elsewhere' });
  expect([far.call('listTasks').count, far.call('listTasks', { allProjects: true }).count]).toEqual([0, 4]);
});

test('a vote can be changed, abstentions count for nothing, and a late or unknown voter is told', () => {
  const { world, lead, coder, other, human, subjects } = team();
  lead.call('createTask', { title: 'Cart' });
  const proposalId = coder.call('propose', { taskId: 't1', proposedAction: 'Rewrite it' }).proposal.id;
  const vote = (agent, decision, agentId) => agent.call('vote', { proposalId, decision, agentId });
  expect(() => vote(world.connect('script'), 'approve', 'ghost')).toThrow('only known agents vote');
  expect([vote(coder, 'reject'), vote(coder, 'approve'), vote(human, 'abstain')].map(({ status }) => status)).toEqual(
    Array(3).fill('pending'),
  );
  expect(vote(other, 'reject')).toMatchObject({ status: 'rejected', tally: { approve: 1, reject: 1, abstain: 1 } });
  expect([vote(lead, 'approve'), subjects('lead')]).toMatchObject([
    { late: true, status: 'rejected', voteCount: 3 },
    [expect.stringContaining('p1 rejected')],
  ]);
});

test('tasks follow a self-joined agent to the name that it chooses', () => {
  const { world, lead } = team();
  const agent = world.connect();
  agent.call('createTask', { title: 'Mine' });
  lead.call('createTask', { title: 'Yours', assignee: agent.caller.name });
  agent.call('register', { name: 'named' });
  expect(lead.call('listTasks').tasks).toMatchObject([{ createdBy: 'named' }, { assignee: 'named' }]);
});

test.each(['plain words ', '漢字🎉', 'x7$Qz'])(
  'a brief stays under 300 tokens with many titles of %s, and is absent with nothing in hand',
  (word) => {
    const { world, lead } = team();
    expect(renderBrief(workloadOf(world.bus.sql, 'coder'), [])).toBeUndefined();
    for (let count = 0; count < 20; count++) lead.call('createTask', { title: word.repeat(15), assignee: 'coder' });
    const brief = renderBrief(workloadOf(world.bus.sql, 'coder'), Array(50).fill(word));
    expect([countTokens(brief) < 300, brief]).toEqual([
      true,
      expect.stringMatching(/t20 [^]*more tasks[^]*claimed[^]*20 unread/),
    ]);
  },
);

test("an agent's words stay marked as its own in a notice that the person's step causes", async () => {
  const { lead, coder, human } = team();
  lead.call('createTask', { title: 'Title', description: 'Description' });
  human.call('updateTask', { id: 't1', assignee: 'coder' });
  coder.call('propose', { taskId: 't1', proposedAction: 'Action', requiredQuorum: 1 });
  human.call('vote', { proposalId: 'p1', decision: 'approve' });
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
