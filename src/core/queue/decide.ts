// What the queue does next: one plain function of the stored facts and the time.
import { LASTING_CRASHES, needOf, type Need } from '../bus/tasks/job';
import type { TaskFacts } from '../bus/tasks/jobOperations';
import { HUMAN } from '../bus/names';
import { isOpen } from '../bus/tasks/task';
import { formatUsd } from '../usage/prices';

export const MAX_CRASHES = 4;

export interface Bounds {
  /** Who runs the queue, and the tasks that they named. With none, it takes all that it may. */
  agent: string;
  named: string[];
  parallel: number;
  land: 'review' | 'checks';
  maxReview?: number;
  /** For the whole run. */
  budgetUsd?: number;
  until?: number;
  /** For each task. 0 is no limit. */
  taskBudgetUsd: number;
  taskMs: number;
}

/** A worker's `turn`; the `check` of its work; `restack` on what its dependencies have become; `approve` by its checks; `land`. */
export type Step = 'turn' | 'check' | 'restack' | 'approve' | 'land';

export interface Situation {
  tasks: TaskFacts[];
  /** The steps under way, with how long each task has now been worked on. */
  busy: Map<string, { step: Step; workedMs: number }>;
  /** Whether the set-up and the default checks pass on the target. */
  target: 'untried' | 'trying' | 'sound' | 'broken';
  /** By this run. */
  spentUsd: number;
  now: number;
}

export interface Decision {
  start: { id: string; step: Step }[];
  stop: string[];
  leave: { id: string; need: Need }[];
  waiting: { id: string; why: string }[];
  triesTarget: boolean;
  /** Why no turn is taken any more. */
  halt?: { code: 'budget' | 'until' | 'failing'; text: string };
  /** Something will move without the person, though not yet. */
  isPending: boolean;
}

export const isQueued = ({ id, job, assignee, status, createdBy }: TaskFacts, { agent, named }: Bounds): boolean =>
  named.length > 0
    ? named.includes(id)
    : [HUMAN, createdBy].includes(agent) && (job !== undefined || (!assignee && status === 'pending'));

export function decide(situation: Situation, bounds: Bounds): Decision {
  const { busy, now, target } = situation;
  const tasks = situation.tasks.filter((task) => isQueued(task, bounds));
  const halt = haltOf(tasks, situation, bounds);
  const decision: Decision = {
    start: [],
    stop: [],
    leave: [],
    waiting: [],
    triesTarget: false,
    halt,
    isPending: false,
  };
  const byId = new Map(tasks.map((task) => [task.id, task]));
  for (const [id, { step, workedMs }] of busy) {
    const task = byId.get(id);
    const isWithdrawn = !task || !isOpen(task) || task.status === 'blocked';
    if (step === 'turn' && (halt ?? (isWithdrawn || boundPassedBy(task, workedMs, bounds)))) decision.stop.push(id);
    else if (halt?.code === 'until' && step !== 'land') decision.stop.push(id);
  }

  const steps = [...busy.values()].map(({ step }) => step);
  const isCrashing = (task: TaskFacts) =>
    !busy.has(task.id) && task.status === 'in_progress' && (task.job?.crashes?.retryAt ?? 0) > now;
  // One that waits to be tried again keeps its place, so that a fault of the client does not run through the whole backlog.
  let workers = steps.filter((step) => step !== 'land' && step !== 'approve').length + tasks.filter(isCrashing).length;
  let isLanding = steps.includes('land');
  const headsForReview = (task: TaskFacts) =>
    bounds.land === 'review' && task.status !== 'blocked' && isOpen(task) && (task.job ?? busy.has(task.id));
  let forReview = tasks.filter((task) => task.status === 'review' || headsForReview(task)).length;

  // What has been begun comes first.
  for (const task of tasks.toSorted((a, b) => Number(!a.job) - Number(!b.job))) {
    const { id, job, status, waitsFor } = task;
    if (busy.has(id) || needOf(task, job) || status === 'blocked') continue;
    const wait = (why: string) => decision.waiting.push({ id, why });
    const start = (step: Step) => decision.start.push({ id, step });
    const awaited = (all: typeof waitsFor) => `waits for ${all.map((other) => other.id).join(', ')}`;
    const step = stepFor(task, bounds);
    const unready = waitsFor.filter(({ tip }) => bounds.land === 'checks' || !tip);
    const bound = step === 'turn' ? boundPassedBy(task, job?.workedMs ?? 0, bounds) : undefined;

    if (!step) continue;
    else if (step === 'approve' || step === 'land') {
      if (waitsFor.length > 0) wait(`${awaited(waitsFor)} to land`);
      else if (halt?.code === 'until') wait('waits for the next run');
      else if (step === 'approve') start(step);
      else if (isLanding) wait('waits for its turn to land');
      else isLanding = start(step) > 0;
    } else if (unready.length > 0) wait(awaited(unready));
    else if (bound && job) decision.leave.push({ id, need: bound });
    else if (bound) wait(bound.text);
    else if (halt && (step === 'turn' || halt.code === 'until')) wait('waits for the next run');
    else if (isCrashing(task)) decision.isPending = wait('is tried again shortly, after a crash') > 0;
    else if (!job && forReview >= (bounds.maxReview ?? Infinity)) wait('waits until fewer wait for review');
    else if (step === 'turn' && target === 'broken' && bounds.named.length === 0)
      wait('waits for the target to be mended');
    else if (step === 'turn' && (target === 'untried' || target === 'trying')) {
      decision.triesTarget = target === 'untried';
      decision.isPending = wait('waits while the target is tried') > 0;
    } else if (workers >= bounds.parallel) wait('waits for a free worker');
    else {
      workers++;
      if (!job && bounds.land === 'review') forReview++;
      start(step);
    }
  }
  return decision;
}

function stepFor(task: TaskFacts, { land }: Bounds): Step | undefined {
  const { job, status, waitsFor } = task;
  if (task.awaitsMerge) return 'land';
  if (isOpen(task)) return job?.lastWords !== undefined && !job.prompt && !task.hasMail ? 'check' : 'turn';
  // A kill came between its submission and the note of that.
  if (job && job.lastWords !== undefined) return 'check';
  if (job && waitsFor.some(({ id, tip }) => tip && tip !== task.stackedOn?.[id])) return 'restack';
  return status === 'review' && land === 'checks' && !task.needsReview ? 'approve' : undefined;
}

function boundPassedBy(task: TaskFacts, workedMs: number, bounds: Bounds): Need | undefined {
  const limitUsd = task.budgetUsd ?? (task.job?.hasNoBudget ? 0 : bounds.taskBudgetUsd);
  if (limitUsd > 0 && task.spentUsd >= limitUsd)
    return {
      kind: 'budget',
      text: `It has spent ${formatUsd(task.spentUsd)}, and its budget is ${formatUsd(limitUsd)}.`,
    };
  const limitMs = task.minutes === undefined ? bounds.taskMs : task.minutes * 60_000;
  if (limitMs > 0 && workedMs >= limitMs)
    return { kind: 'time', text: `Its worker has had the ${limitMs / 60_000} minutes that it gets.` };
  return undefined;
}

function haltOf(tasks: TaskFacts[], { spentUsd, now }: Situation, { budgetUsd, until }: Bounds): Decision['halt'] {
  if (until !== undefined && now >= until) return { code: 'until', text: "The run's time is up." };
  if (budgetUsd && spentUsd >= budgetUsd)
    return { code: 'budget', text: `The run has spent its budget of ${formatUsd(budgetUsd)}.` };
  // Two tasks that keep crashing in the same way show a fault that is not theirs.
  const failures = tasks.flatMap(({ job }) =>
    job?.crashes && job.crashes.count >= LASTING_CRASHES ? [job.crashes.text] : [],
  );
  // Ids, paths and times differ from one task to the next.
  const kinds = failures.map((text) => text.replace(/\S*[\d/\\]\S*/g, ''));
  const text = failures.find((_, index) => kinds.indexOf(kinds[index] ?? '') !== index);
  return text === undefined ? undefined : { code: 'failing', text: `Several tasks fail in the same way: ${text}` };
}
