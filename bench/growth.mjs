// What a year of use leads to: ten times the tasks, files and mail, and a room with a long log.
import { setTimeout as sleep } from 'node:timers/promises';
import { jetstream } from '@nats-io/jetstream';
import { oldDatabase } from '../test/support/oldDatabase.mjs';
import { roomHost } from '../test/support/roomHost.mjs';
import { fillProject } from './corpus.mjs';
import { untilIndexed } from './files.mjs';
import { BODY } from './mail.mjs';
import { expectText, memoryOf, report, reportFigure, takeTurns, time } from './measure.mjs';

const RECORDS = 100_000;

export async function measureManyTasks(newSandbox) {
  async function listing(count) {
    const box = newSandbox();
    const agent = await box.agent({ env: { ORACLE_AGENT_NAME: 'lead' } });
    const create = () => agent.text('oracle_task_create', { title: 'Work', description: BODY });
    for (let made = 0; made < count; made += 50) await Promise.all(Array.from({ length: 50 }, create));
    await sleep(1000);
    return () => expectText(agent.text('oracle_task_list'), /Work/);
  }
  const times = await takeTurns(100, { small: await listing(2000), large: await listing(20_000) });
  report('A page of `oracle_task_list`, at 20,000 tasks', times.large, 'At 2,000', times.small);
}

export async function measureManyFiles(newSandbox) {
  async function project(count) {
    const box = newSandbox();
    const names = fillProject(box, count);
    const agent = await box.agent();
    await box.ok(['warm']);
    await untilIndexed(agent);
    return {
      box,
      before: (round) => box.write(names[round], `// changed ${round}\n`),
      run: (round) => agent.text('search', { query: `parse options ${round}` }),
    };
  }
  const projects = { small: await project(5000), large: await project(50_000) };
  const times = await takeTurns(10, projects, { warmUp: 1 });
  report('`search` after a change, at 50,000 files', times.large, 'At 5,000', times.small);
  reportFigure('Memory of the hub, at 50,000 files', memoryOf(projects.large.box.hubPid()).median, 'MB', 400);
}

/** A bus with `count` messages in threads of five, among 10 agents. The import is the quick way to get them in. */
async function fillBus(box, count) {
  const rows = Array.from({ length: count }, (_, index) => ({
    id: `old${index}`,
    ts: new Date(Date.now() - count + index).toISOString(),
    from_agent: `agent${(index + 1) % 10}`,
    to_agent: `agent${index % 10}`,
    body: BODY,
    reply_to: index % 5 ? `old${index - 1}` : null,
  }));
  box.write('../home/.oracle/runtime/oracle.db', await oldDatabase({ coordination_messages: rows }));
  const agent = await box.agent({ env: { TOOL_TIMEOUT: '900' } });
  await agent.text('oracle_msg_register', { name: 'agent0' }, { timeout: 900_000 });
  return agent;
}

export async function measureManyMessages(newSandbox) {
  const box = newSandbox();
  const [searcher, other] = [await fillBus(box, 1_000_000), await box.agent()];
  const readInbox = () => other.text('oracle_msg_inbox', { agent: 'nobody' });
  await readInbox();
  await sleep(5000);
  let longest = 0;
  for (let round = 0; round < 5; round++) {
    let isSearching = true;
    const search = expectText(searcher.text('oracle_msg_search', { query: `absent${round}` }), /^No/);
    const done = search.finally(() => (isSearching = false));
    while (isSearching) longest = Math.max(longest, await time(readInbox));
    await done;
  }
  reportFigure("Another agent's longest wait, while 1,000,000 messages are searched", longest, 'ms', 100);
}

export async function measureManyRecords(newSandbox) {
  const host = await roomHost(newSandbox);
  await host.fill('lead', 'coder', RECORDS, BODY);
  async function join(name) {
    const [box, { token }] = [newSandbox(), await host.issue(name)];
    const ms = await time(() => box.ok(['connect', host.url, '--project', 'shop', '--agent', name, '--token', token]));
    if ((await box.json(['team', 'status'])).messages !== RECORDS) throw new Error('It did not catch up.');
    return ms;
  }
  const ours = await join('coder');

  const consumer = await jetstream(await host.asAdministrator()).consumers.get('log_shop');
  const theirs = await time(async () => {
    for await (const { info } of await consumer.consume()) if (info.pending === 0) break;
  });
  await host.box.ok(['daemon', 'prune', '--project', 'shop', '--before', '1d']);
  const [whole, pruned, bare] = [ours, await join('late'), theirs].map((ms) => ({ median: ms / 1000 }));
  report('Joining a room of 100,000 records', whole, 'Only receiving them', bare, 3, 's');
  report('The same, after a prune that deleted nothing', pruned, 'Only receiving them', bare, 3, 's');
}
