import { fork } from 'node:child_process';
import { once } from 'node:events';
import { openSync } from 'node:fs';
import { join } from 'node:path';
import { readPlans } from '../../clients/plans';
import { Refusal, type RefusalData } from '../../core/base/errors';
import { makePrivateFolder } from '../../core/base/replaceFile';
import { oneLine } from '../../core/base/text';
import type { TaskFacts } from '../../core/bus/tasks/jobOperations';
import { isQueued, type Bounds } from '../../core/queue/decide';
import type { PlanTerms } from '../../core/queue/planRoom';
import { Supervisor } from '../../core/queue/supervisor';
import { plansAsJson } from '../../core/usage/plans';
import { formatUsd } from '../../core/usage/prices';
import { assertIdentity } from '../../core/work/approvedCommit';
import { refOfTarget, requireCurrentBranch } from '../../core/work/branch';
import { assertGitSees } from '../../core/work/change';
import { repositoryAt, type WorkContext } from '../../core/work/context';
import { noticeMerges } from '../../core/work/findMerge';
import { fetchTarget, findRemotes } from '../../core/work/pulls/remote';
import { findPlace } from '../../core/workspace/worktree';
import type { HubClient } from '../../hub/client';
import { rotateOpenLog } from '../../hub/log';
import { withHub } from '../connect';
import { print, show, warn } from '../terminal';
import { workContextOf } from '../workContext';
import { choicesOf, type Choices } from './choices';
import { startCompanions } from './companions';
import { becomeQueue, queueFiles } from '../../hub/queue/control';
import { queueHost } from './host';
import { boundsOf, describeRun, type RunFlags } from './options';
import { readStatus } from '../../hub/queue/status';
import { renderStatus } from './status';
import { tellerOf } from './teller';

export async function runQueue(named: string[], args: string[], flags: RunFlags): Promise<void> {
  await withHub(
    async (hub) => {
      const base = workContextOf(hub);
      const repository = repositoryAt(base, base.folder);
      await assertGitSees(repository, base.folder);
      await assertIdentity(repository);
      const choices = await choicesOf(base, flags, args);
      await noticeMerges(base);
      const { agent, tasks } = await hub.call('queueFacts', { agent: flags.agent, named });
      const bounds = boundsOf(base, flags, choices, { agent, named });
      const terms = describeRun(choices, bounds);
      const start = bounds.pr ? await remoteTarget(base) : 'HEAD';
      if (flags.dryRun) {
        const order = inOrder(tasks.filter((task) => isQueued(task, bounds)));
        const lines = order.map(
          ({ task, title, after }) =>
            `${task} ${JSON.stringify(oneLine(title))}${after.length > 0 ? `, after ${after.join(', ')}` : ''}`,
        );
        show(flags, { client: clientsOf(bounds), bounds, terms, order }, () =>
          [...terms, ...(lines.length > 0 ? lines : ['There is no task for it.'])].join('\n'),
        );
      } else if (flags.detach && !process.env.ORACLE_DETACHED)
        await detach(findPlace(base.folder).project, terms, flags);
      else await supervise(hub, base, { choices, bounds, terms, flags, start });
    },
    { watches: true },
  );
}

const clientsOf = ({ models }: Bounds) => Object.keys(models).join(',');

/** Gives its ref, once it is fetched. Throws before any work if no pull request could be opened for it. */
async function remoteTarget(context: WorkContext): Promise<string> {
  const repository = repositoryAt(context, context.folder);
  const target = await requireCurrentBranch(repository);
  const { remote } = (await findRemotes(context, repository, { target })).base;
  await fetchTarget(context, repository, { target, remote });
  return refOfTarget({ target, remote });
}

/** Each as early as what it waits for allows. */
function inOrder(tasks: TaskFacts[]) {
  const left = new Map(tasks.map((task) => [task.id, task]));
  const order = [];
  while (left.size > 0) {
    const ready = [...left.values()].filter(({ waitsFor }) => !waitsFor.some(({ id }) => left.has(id)));
    for (const { id, title, waitsFor } of ready.length > 0 ? ready : left.values()) {
      order.push({ task: id, title, after: waitsFor.map((other) => other.id) });
      left.delete(id);
    }
  }
  return order;
}

/** Runs the same command in the background, and waits until that is the repository's queue. */
async function detach(project: string, terms: string[], flags: RunFlags): Promise<void> {
  const { owners, output } = queueFiles(project);
  makePrivateFolder(owners);
  rotateOpenLog(output);
  const log = openSync(output, 'a', 0o600);
  const env = { ...process.env, ORACLE_DETACHED: '1', ORACLE_FOR_EDITOR: '1' };
  const child = fork(join(__dirname, 'cli.js'), process.argv.slice(2), {
    env,
    detached: true,
    stdio: ['ignore', log, log, 'ipc'],
  });
  const [answer] = (await Promise.race([once(child, 'message'), once(child, 'exit')])) as [unknown];
  if (answer instanceof Object) throw Refusal.from(answer as RefusalData);
  if (answer !== 'running') throw new Refusal('queue_failed', `The queue did not start. Its output is in ${output}.`);
  child.disconnect();
  child.unref();
  show(flags, { pid: child.pid, output }, () =>
    [...terms, `The queue is running (pid ${child.pid}). To see how it goes: oracle status`].join('\n'),
  );
}

interface Run {
  choices: Choices;
  bounds: Bounds & PlanTerms;
  terms: string[];
  flags: RunFlags;
  start: string;
}

async function supervise(
  hub: HubClient,
  base: WorkContext,
  { choices, bounds, terms, flags, start }: Run,
): Promise<void> {
  const { project } = findPlace(base.folder);
  const stopping = new AbortController();
  const stop = () => stopping.abort();
  base.signal.addEventListener('abort', stop);
  if (base.signal.aborted) stop();
  const since = new Date().toISOString();
  let supervisor: Supervisor | undefined = undefined;
  const identity = { ...bounds, pid: process.pid, client: clientsOf(bounds), since };
  const describe = () => supervisor && { ...identity, ...supervisor.describe() };
  const release = await becomeQueue(project, describe, stop);
  const say = (text: string) => (flags.json ? warn : print)(`${new Date().toTimeString().slice(0, 5)} ${text}`);
  for (const line of terms) (flags.json ? warn : print)(line);
  startCompanions();

  const teller = tellerOf(base, say);
  const needs = async () => (await readStatus(hub, base, describe())).needsYou;
  teller.passOver(await needs());
  const env = {
    ...base.env,
    ORACLE_DETACHED: undefined,
    ORACLE_FOR_EDITOR: undefined,
    ELECTRON_RUN_AS_NODE: undefined,
  };
  const host = queueHost({
    hub,
    base: { ...base, env },
    choices,
    terms: bounds,
    start,
    say,
    onSpent: () => supervisor?.refresh(),
  });
  supervisor = new Supervisor({ ...host, onLooked: async () => teller.tell(await needs()) }, bounds, stopping.signal);
  hub.events.on((event) => event.type === 'changed' && event.topic !== 'files' && supervisor.refresh());
  hub.connected.on(supervisor.refresh);
  hub.stayConnected();
  if (process.env.ORACLE_DETACHED) process.send?.('running');
  const halt = await supervisor.run(flags.watch ?? false);

  const last = { ...identity, ...supervisor.describe(), isOver: true };
  const { spentUsd, failed } = last;
  const status = await readStatus(hub, base, last);
  teller.tell(status.needsYou);
  await teller.done();
  release();
  const windows = await readPlans(hub, env);
  const summary = { ...status, queue: null, landed: status.landed.filter(({ ts = '' }) => ts >= since) };
  const stopped = halt ?? (stopping.signal.aborted ? { code: 'person', text: 'The queue was stopped.' } : undefined);
  const end =
    status.needsYou.length + status.waiting.length > 0 ? 'Nothing more can move without you.' : 'All is done.';
  show(flags, { ...summary, plans: plansAsJson(windows), spentUsd, stoppedBy: stopped?.code ?? null }, () =>
    ['', renderStatus(summary, windows), `${stopped?.text ?? end} This run spent ${formatUsd(spentUsd)}.`].join('\n'),
  );
  if (halt?.code === 'failing' || Object.keys(failed).length > 0) process.exitCode = 1;
}
