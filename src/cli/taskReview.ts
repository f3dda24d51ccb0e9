// `oracle task review`: the evidence of a submission's tests, and a second agent's verdict.
import { Option, type Command } from 'commander';
import { clientsWith, namesOf } from '../clients/clients';
import { action } from '../core/base/actions';
import { Refusal } from '../core/base/errors';
import { describeFindings, renderTaskChange } from '../core/bus/tasks/render';
import type { TaskView } from '../core/bus/tasks/taskView';
import { reviewTask } from '../core/queue/reviewer';
import { formatUsd } from '../core/usage/prices';
import type { WorkContext } from '../core/work/context';
import { gatherEvidence } from '../core/work/evidence';
import { inScratchFolder } from '../core/workspace/workingTree';
import type { HubClient } from '../hub/client';
import { withHub } from './connect';
import { jsonCommand } from './program';
import { startCompanions } from './queue/companions';
import { logOf } from '../hub/queue/control';
import { clientFor, Crew, type Choice } from './queue/crew';
import { show, warn, type JsonOption } from './terminal';
import { workContextOf } from './workContext';

const COUNT_MS = 1000;

interface ReviewFlags extends JsonOption {
  agent?: string;
  client?: string;
  model?: string;
  evidenceOnly?: boolean;
  sendBack?: boolean;
}

export function addReviewCommand(task: Command): void {
  jsonCommand(task, 'review <id>', 'Try what the tests of a submission show, and have a second agent review it')
    .option('-a, --agent <name>', 'who asks for it: its creator or human (default: you)')
    .addOption(
      new Option('--evidence-only', 'only try the tests, which costs no tokens').conflicts([
        'client',
        'model',
        'sendBack',
      ]),
    )
    .addOption(
      new Option('--client <name>', 'default: the first that is installed and connected').choices(
        namesOf(clientsWith('headless')),
      ),
    )
    .option('--model <name>', "default: the client's own")
    .option('--send-back', 'if it asks for changes, or has done so, send those to the worker')
    .action(async (id: string, flags: ReviewFlags) => {
      const { task: found } = await withHub((hub) => review(hub, id, flags));
      const isDisputed = found.review?.verdict === 'changes';
      const next = isDisputed ? action('sendReview', found.id) : action('landTask', found.id);
      const findings = [...describeFindings(found), ...(found.status === 'review' ? [next] : [])];
      show(flags, found, () => renderTaskChange({ task: found, findings }));
    });
}

async function review(hub: HubClient, id: string, flags: ReviewFlags): Promise<{ task: TaskView }> {
  const context = workContextOf(hub);
  const step = { id, agent: flags.agent };
  const { task: before } = await hub.call('prepareReview', step);
  if (flags.evidenceOnly) return { task: await gatherEvidence(context, step) };

  const isAsked = flags.sendBack && before.review?.verdict === 'changes' && !(flags.client ?? flags.model);
  if (!isAsked) {
    const choice = { client: await clientFor(context, flags.client), model: flags.model };
    await gatherEvidence(context, step);
    const reason = await runReviewer(hub, context, before, step, choice);
    if (reason !== undefined)
      throw new Refusal('no_verdict', `The reviewer of ${before.id} gave no verdict. ${reason}`);
  }
  const { task } = await hub.call('getTask', { id });
  return flags.sendBack && task.review?.verdict === 'changes' ? hub.call('returnReviewed', step) : { task };
}

/** Gives why there is no verdict, if there is none. It may spend as much as a task's worker may. */
function runReviewer(hub: HubClient, context: WorkContext, task: TaskView, step: { id: string }, choice: Choice) {
  return inScratchFolder(async (sums) => {
    const limitUsd = task.budgetUsd ?? context.settings.taskBudgetUsd;
    const stop = new AbortController();
    let spentUsd = 0;
    async function look() {
      spentUsd = ((await hub.call('getTask', step)).task.spentUsd ?? 0) - (task.spentUsd ?? 0);
      if (limitUsd > 0 && spentUsd >= limitUsd) stop.abort();
    }
    const crew = new Crew(hub, context.env, {
      sums,
      reserve: 0,
      allowsOverage: false,
      say: warn,
      onSpent: () => void look().catch(() => undefined),
    });
    const counter = setInterval(() => void crew.countSpend(false), COUNT_MS);
    context.signal.addEventListener('abort', () => stop.abort());
    startCompanions();
    try {
      const reviewer = crew.workerFor(choice);
      await crew.plans();
      const found = await reviewTask({ ...context, signal: stop.signal }, reviewer, step, logOf(task.id));
      return found.verdict === 'failed' ? found.summary : undefined;
    } catch (error) {
      if (context.signal.aborted || !stop.signal.aborted) throw error;
      return `It was stopped once it had spent ${formatUsd(spentUsd)}.`;
    } finally {
      clearInterval(counter);
      await crew.countSpend(true);
    }
  });
}
