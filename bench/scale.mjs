import { setTimeout as sleep } from 'node:timers/promises';
import { gitIn } from '../test/support/npmProject.mjs';
import { fillProject } from './corpus.mjs';
import { untilIndexed } from './fileTools.mjs';
import { memoryOf } from './load.mjs';
import { BODY, fillBus } from './mail.mjs';
import { expectText, report, takeTurns } from './measure.mjs';

/** What looks at everything may take ten times as long. What does not should stay level. */
const [LINEAR, LEVEL] = [10, 2];

/** Reports each job at the large size against the small. A job is its target, its rounds, and its contender at one size. */
async function compare(small, large, jobs) {
  for (const [name, [target, rounds, contender]] of Object.entries(jobs)) {
    const times = await takeTurns(
      rounds,
      { small: contender(small), large: contender(large) },
      { warmUp: Math.ceil(rounds / 10) },
    );
    report(`${name} at ${large.label}`, times.large, `At ${small.label.split(' ')[0]}`, times.small, target);
  }
  const [ofSmall, ofLarge] = [small, large].map(({ box }) => memoryOf(box.hubPid()));
  report(`Memory of the hub at ${large.label}`, ofLarge, `At ${small.label.split(' ')[0]}`, ofSmall, LINEAR, 'MB');
}

const labelOf = (count, noun) => `${count.toLocaleString('en')} ${noun}`;

export async function measureManyFiles(newSandbox) {
  async function project(count) {
    const box = newSandbox();
    const names = fillProject(box, count);
    await sleep(1500);
    for (const args of [['init'], ['add', '.'], ['commit', '-qm', 'Start']]) gitIn(box)('-c', 'gc.auto=0', ...args);
    const agent = await box.agent();
    await box.ok(['warm']);
    await untilIndexed(agent);
    return { box, names, agent, label: labelOf(count, 'files') };
  }
  await compare(await project(5000), await project(50_000), {
    'A read': [
      1.3,
      200,
      ({ agent, names }) =>
        (round) =>
          agent.text('read', { path: names[(round * names.length) / 250] }),
    ],
    '`grep`': [
      LINEAR,
      10,
      ({ agent }) =>
        () =>
          agent.text('grep', { pattern: 'createServer' }),
    ],
    '`glob`': [
      LINEAR,
      10,
      ({ agent }) =>
        () =>
          agent.text('glob', { pattern: '**/index.ts' }),
    ],
    '`oracle_status`': [
      LINEAR,
      10,
      ({ agent }) =>
        () =>
          agent.text('oracle_status', { full: true }),
    ],
    '`search` after a change': [
      LINEAR,
      10,
      ({ box, agent, names }) => ({
        before: (round) => box.write(names[round], `// changed ${round}\n`),
        run: (round) => agent.text('search', { query: `parse options ${round}` }),
      }),
    ],
  });
}

export async function measureManyMessages(newSandbox) {
  async function bus(count) {
    const box = newSandbox();
    return { box, agent: await fillBus(box, count), label: labelOf(count, 'messages') };
  }
  await compare(await bus(100_000), await bus(1_000_000), {
    "The hub's start": [
      LINEAR,
      3,
      ({ box }) => ({ before: () => box.ok(['hub', 'stop']), run: () => box.ok(['msg', 'agents']) }),
    ],
    'A send': [
      LEVEL,
      200,
      ({ agent }) =>
        () =>
          agent.text('oracle_msg_send', { to: 'agent1', body: BODY }),
    ],
    Inbox: [
      LEVEL,
      200,
      ({ agent }) =>
        () =>
          agent.text('oracle_msg_inbox'),
    ],
    'A search of all mail': [
      LINEAR,
      5,
      ({ agent }) =>
        () =>
          expectText(agent.text('oracle_msg_search', { query: 'absent' }), /^No/),
    ],
  });
}

export async function measureManyAgents(newSandbox) {
  async function team(count) {
    const box = newSandbox();
    const agents = [];
    for (let index = 0; index < count; index++) {
      agents.push(await box.agent());
      await agents[index].text('oracle_msg_register', { name: `agent${index}` });
    }
    return { box, agents, label: labelOf(count, 'agents') };
  }
  await compare(await team(5), await team(50), {
    'A send': [
      LEVEL,
      200,
      ({ agents }) =>
        () =>
          agents[0].text('oracle_msg_send', { to: 'human', body: BODY }),
    ],
    'A new task': [
      LEVEL,
      100,
      ({ agents }) =>
        () =>
          agents[0].text('oracle_task_create', { title: 'Work', assignee: 'agent1' }),
    ],
    'A send from each at once': [
      LINEAR,
      30,
      ({ agents }) =>
        () =>
          Promise.all(agents.map((agent) => agent.text('oracle_msg_send', { to: 'human', body: BODY }))),
    ],
    'A broadcast': [
      LINEAR,
      30,
      ({ agents }) =>
        () =>
          agents[0].text('oracle_msg_send', { to: '*', body: BODY }),
    ],
  });
}
