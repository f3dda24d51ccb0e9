// What the queue's supervisor is lent: a client, the target's trial, logs, and the ways to tell the person.
import { replaceFile } from '../../core/base/replaceFile';
import type { TaskFacts } from '../../core/bus/tasks/jobOperations';
import { parseCheck } from '../../core/bus/tasks/checklist';
import type { PlanTerms } from '../../core/queue/planRoom';
import type { QueueHost } from '../../core/queue/supervisor';
import { tryTarget } from '../../core/queue/tryTarget';
import { changeSetting } from '../../core/settings/settingsFile';
import { livePrices } from '../../core/usage/prices';
import { repositoryAt, type WorkContext } from '../../core/work/context';
import { defaultChecks, suggestChecks } from '../../core/work/defaultChecks';
import { findPlace } from '../../core/workspace/worktree';
import type { HubClient } from '../../hub/client';
import { personsWorkContext } from '../../hub/workContext';
import { currentSettings } from '../currentSettings';
import type { Choices } from './choices';
import { logOf, queueFiles } from '../../hub/queue/control';
import { Crew } from './crew';

/** For a check that nobody has timed. One that has been gets this many times what it took. */
const UNTIMED_CHECK_SECONDS = 1800;
const TIMES_MEASURED = 5;

interface Given {
  hub: HubClient;
  base: WorkContext;
  choices: Choices;
  terms: PlanTerms;
  /** The ref from which tasks start. */
  start: string;
  say: (text: string) => void;
  /** Called when more has been spent. */
  onSpent: () => void;
}

export function queueHost({ hub, base, choices, terms, start, say, onSpent }: Given): Omit<QueueHost, 'onLooked'> {
  const { folder, env, forge } = base;
  const files = queueFiles(findPlace(folder).project);
  const timeouts: Record<string, number> = {};

  const contextFor: QueueHost['contextFor'] = ({ port, ...given }) => {
    const settings = currentSettings();
    const runTimeoutSeconds = Math.max(settings.runTimeoutSeconds, UNTIMED_CHECK_SECONDS);
    return personsWorkContext(hub, {
      ...given,
      folder,
      forge,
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

  const crew = new Crew(hub, env, { ...terms, sums: files.sums, say, onSpent });
  const workers = choices.workers.map((steps) => steps.map((choice) => crew.workerFor(choice)));

  const commonChecks = (tasks: TaskFacts[]) =>
    [...new Set(tasks[0]?.checks)].filter(
      (check) => tasks.length > 1 && tasks.every(({ checks }) => checks.includes(check)),
    );

  return {
    contextFor,
    log: (id, text) => logOf(id)(text),
    say,
    workerFor(client, level) {
      const steps = workers.find(([first]) => first?.client === client) ?? workers[0] ?? [];
      const worker = steps[level] ?? steps.at(-1);
      if (!worker) throw new Error('A run has at least one client.');
      return worker;
    },
    plans: crew.plans,
    prices: livePrices(__dirname, currentSettings),
    reviewer: choices.reviewer && crew.workerFor(choices.reviewer),
    async tryTarget(signal, tasks) {
      const context = contextFor({ signal });
      const checks =
        defaultChecks(context) ??
        suggestChecks(folder).filter((check) => tasks.some((task) => task.checks.includes(check)));
      const trial = await tryTarget(context, start, [...new Set([...checks, ...commonChecks(tasks)])]);
      if (signal.aborted) return trial;
      for (const [check, seconds] of Object.entries(trial.failure ? {} : trial.seconds)) noteDuration(check, seconds);
      for (const check of trial.flaky)
        say(`The check ${JSON.stringify(check)} is flaky: it failed on the target, and then passed.`);
      if (trial.failure)
        say(`The target is broken, so only tasks that are named are started. ${trial.failure.message}`);
      replaceFile(files.target, JSON.stringify(trial));
      return trial;
    },
    hasMoved: async (commit) => commit !== '' && (await repositoryAt(base, folder).resolve(start)) !== commit,
    countSpend: crew.countSpend,
  };
}
