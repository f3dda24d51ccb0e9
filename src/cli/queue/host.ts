// What the queue's supervisor is lent: a client, the target's trial, logs, and the ways to tell the person.
import { rmSync } from 'node:fs';
import { environmentFor } from '../../clients/startAgent';
import { followSpend } from '../../clients/workerSpend';
import { describeError } from '../../core/base/errors';
import { replaceFile } from '../../core/base/replaceFile';
import type { TaskFacts } from '../../core/bus/tasks/jobOperations';
import { parseCheck } from '../../core/bus/tasks/checklist';
import type { QueueHost } from '../../core/queue/supervisor';
import { tryTarget } from '../../core/queue/tryTarget';
import { changeSetting } from '../../core/settings/settingsFile';
import { repositoryAt, type WorkContext } from '../../core/work/context';
import { defaultChecks, suggestChecks } from '../../core/work/defaultChecks';
import { findPlace } from '../../core/workspace/worktree';
import type { HubClient } from '../../hub/client';
import { fileLog } from '../../hub/log';
import { personsWorkContext } from '../../hub/workContext';
import { currentSettings } from '../currentSettings';
import { queueFiles, workerLog } from './control';
import type { QueueClient, RunFlags } from './options';

/** For a check that nobody has timed. One that has been gets this many times what it took. */
const UNTIMED_CHECK_SECONDS = 1800;
const TIMES_MEASURED = 5;
/** Reading the logs takes at most this share of the time. */
const COUNTING_SHARE = 0.05;

interface Given {
  hub: HubClient;
  base: WorkContext;
  client: QueueClient;
  flags: RunFlags;
  args: string[];
  say: (text: string) => void;
  /** Called when more has been spent. */
  onSpent: () => void;
}

export function queueHost({ hub, base, client, flags, args, say, onSpent }: Given): Omit<QueueHost, 'onLooked'> {
  const { folder, env } = base;
  const files = queueFiles(findPlace(folder).project);
  const timeouts: Record<string, number> = {};
  const log = (id: string, text: string) => fileLog(workerLog(id), () => new Date().toTimeString().slice(0, 8))(text);

  const contextFor: QueueHost['contextFor'] = ({ port, ...given }) => {
    const settings = currentSettings();
    const runTimeoutSeconds = Math.max(settings.runTimeoutSeconds, UNTIMED_CHECK_SECONDS);
    return personsWorkContext(hub, {
      ...given,
      folder,
      env: port ? { ...env, PORT: String(port) } : env,
      settings: { ...settings, runTimeoutSeconds, commandTimeouts: { ...timeouts, ...settings.commandTimeouts } },
    });
  };

  /** A merge by hand would be killed by the usual limit, so a slow check's is stored. */
  function noteDuration(check: string, seconds: number): void {
    const { runTimeoutSeconds, commandTimeouts } = currentSettings();
    const command = parseCheck(check).words.join(' ');
    const limit = (timeouts[command] = Math.max(runTimeoutSeconds, Math.ceil(TIMES_MEASURED * seconds)));
    if (2 * seconds < runTimeoutSeconds || command in commandTimeouts) return;
    changeSetting(hub.state.settings, 'commandTimeouts', { ...commandTimeouts, [command]: limit });
    say(`"${command}" takes ${Math.round(seconds)} s, so "commandTimeouts" now gives it ${limit}.`);
  }

  /** By their worktrees. */
  const workers = new Map<string, string>();
  const unpriced = new Set<string>();
  rmSync(files.sums, { recursive: true, force: true });
  const newSpend = followSpend(client, env, files.sums);
  let [counting, nextCountAt] = [Promise.resolve(), 0];
  async function count(): Promise<void> {
    const startedAt = performance.now();
    await newSpend([...workers.keys()], async (worktree, session, requests) => {
      const found = await hub.call('reportUsage', { session, requests, worker: workers.get(worktree) });
      for (const model of found.unpriced.filter((each) => !unpriced.has(each)))
        say(`${model} has no price, so only the limit of time bounds it. The "prices" setting can give it one.`);
      found.unpriced.forEach((model) => unpriced.add(model));
      onSpent();
    }).catch((error: unknown) => say(`What the workers spend could not be counted. ${describeError(error)}`));
    nextCountAt = startedAt + (performance.now() - startedAt) / COUNTING_SHARE;
  }

  const commonChecks = (tasks: TaskFacts[]) =>
    [...new Set(tasks[0]?.checks)].filter(
      (check) => tasks.length > 1 && tasks.every(({ checks }) => checks.includes(check)),
    );

  return {
    contextFor,
    log,
    say,
    worker: {
      client: client.name,
      async takeTurn(turn) {
        workers.set(turn.worktree, turn.agent);
        const own = await environmentFor(client, { ...turn, warn: say }, turn.env);
        const { program, title } = client;
        const given = { program, title, args, model: flags.model, isSandboxed: flags.sandbox ?? false };
        return client.headless.takeTurn({
          ...turn,
          ...given,
          env: { ...own, ORACLE_QUEUED: '1', ORACLE_WAKE: '0', ORACLE_AGENT_NAME: undefined },
        });
      },
    },
    async tryTarget(signal, tasks) {
      const context = contextFor({ signal });
      const checks =
        defaultChecks(context) ??
        suggestChecks(folder).filter((check) => tasks.some((task) => task.checks.includes(check)));
      const trial = await tryTarget(context, [...new Set([...checks, ...commonChecks(tasks)])]);
      if (signal.aborted) return trial;
      for (const [check, seconds] of Object.entries(trial.failure ? {} : trial.seconds)) noteDuration(check, seconds);
      for (const check of trial.flaky)
        say(`The check ${JSON.stringify(check)} is flaky: it failed on the target, and then passed.`);
      if (trial.failure)
        say(`The target is broken, so only tasks that are named are started. ${trial.failure.message}`);
      replaceFile(files.target, JSON.stringify(trial));
      return trial;
    },
    hasMoved: async (commit) => commit !== '' && (await repositoryAt(base, folder).resolve('HEAD')) !== commit,
    countSpend(isDue) {
      if (!isDue && performance.now() < nextCountAt) return counting;
      nextCountAt = Infinity;
      return (counting = counting.then(count));
    },
  };
}
