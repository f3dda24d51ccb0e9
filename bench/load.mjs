import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectToHub } from '../test/support/hubSocket.mjs';
import { fillProject, plainServer } from './corpus.mjs';
import { untilIndexed } from './fileTools.mjs';
import { BODY, fillBus } from './mail.mjs';
import { report, reportFigure, summary, takeTurns, time } from './measure.mjs';

const IDLE_SECONDS = 65;

/** Resident, in MB. */
export const memoryOf = (...pids) => ({
  median: pids.reduce((sum, pid) => sum + Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) / 1024, 0),
});

/** The time for which its threads have run. Linux only. */
const processorMsOf = (pid) =>
  readdirSync(`/proc/${pid}/task`).reduce(
    (sum, thread) => sum + parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')) / 1e6,
    0,
  );

async function measureWarming(box, names) {
  const [warmer, agent] = [await box.agent(), await box.agent()];
  await agent.text('oracle_msg_register', { name: 'reader' });
  const sample = async (isDone) => {
    const times = { Reads: [], Mail: [] };
    for (let round = 0; !isDone(round); round++, await sleep(5)) {
      times.Reads.push(await time(() => agent.text('read', { path: names[round % 200] })));
      times.Mail.push(await time(() => agent.text('oracle_msg_send', { to: 'human', body: BODY })));
    }
    return times;
  };
  await sample((round) => round === 200);
  const idle = await sample((round) => round === 500);
  let isWarm = false;
  const [busy] = await Promise.all([
    sample(() => isWarm),
    warmer.text('warm', { paths: ['.'], max_files: 5000 }).then(() => (isWarm = true)),
  ]);
  const slowest = (times) => ({ median: summary(times).p95 });
  for (const name of Object.keys(idle))
    report(
      `${name} during a 5,000-file \`warm\`, 95th percentile`,
      slowest(busy[name]),
      'Idle',
      slowest(idle[name]),
      3,
    );
  await untilIndexed(agent);
  return agent;
}

export async function measureLoad(newSandbox) {
  const box = newSandbox();
  const names = fillProject(box, 5000);
  const agent = await measureWarming(box, names);
  await connectToHub(box, { watches: true });
  const search = await takeTurns(100, {
    ours: () => agent.text('search', { query: 'parse options' }),
    ping: () => agent.client.ping(),
  });
  report('Repeated `search`, with an editor attached', search.ours, 'An MCP ping', search.ping);
}

export async function measureMemory(newSandbox) {
  const [quiet, full] = [newSandbox(), newSandbox()];
  const [name] = fillProject(quiet, 200);
  const [ours, plain] = [await quiet.agent(), await plainServer(quiet)];
  await ours.text('oracle_msg_register', { name: 'reader' });
  await ours.text('read', { path: name });
  await plain.text('read_text_file', { path: quiet.path(name) });

  fillProject(full, 5000);
  const agent = await fillBus(full, 100_000);
  // What the import left behind is no part of holding the messages.
  await full.ok(['hub', 'stop']);
  await agent.text('warm', { paths: ['.'], max_files: 5000 });
  await untilIndexed(agent);

  await sleep(20_000);
  const [hub, base] = [quiet.hubPid(), memoryOf(plain.pid)];
  report('Memory when idle, hub and one MCP process', memoryOf(hub, ours.pid), 'Plain', base, 3, 'MB');
  report(
    'Memory of the hub, 5,000 files indexed and 100,000 messages',
    memoryOf(full.hubPid()),
    'Plain',
    base,
    8,
    'MB',
  );
  if (process.platform !== 'linux') return;
  const before = processorMsOf(hub);
  await sleep(IDLE_SECONDS * 1000);
  reportFigure(`Processor time of an idle hub, in ${IDLE_SECONDS} s`, processorMsOf(hub) - before, 'ms');
}
