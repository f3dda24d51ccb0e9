// What each task cost in all, with every try, repair and review, and what that says of the ways in which tasks were started.
import { groupBy } from '../base/groupBy';
import { taskFinder, type Attribution, type TaskResult } from './attribution';
import { chargesIn, isBilledIn, type Period } from './costReport';
import { baseModel } from './modelNames';
import type { Prices } from './prices';
import { isSequence, type ConversationUsage } from './requests';
import type { ClientOfUsage } from './weekShare';

/** With fewer finished tasks than this, one odd task decides the figures. */
export const MIN_TASKS = 5;

export interface Start {
  client: string;
  model: string;
}

export interface TaskCost extends TaskResult {
  task: string;
  usd: number;
  /** Some of its requests have no price, so it cost more than that. */
  isUnpriced: boolean;
  /** Its first request's. */
  start: Start;
  /** All that its main conversations used. */
  used: Start[];
}

export const hasLanded = ({ outcome }: TaskResult): boolean => outcome === 'merged' || outcome === 'done';

/** The tasks that were worked on in the period, each with all that it ever cost. */
export function taskCosts(
  conversations: ConversationUsage[],
  attribution: Attribution,
  { prices, period, clientOf }: { prices: Prices; period: Period; clientOf: ClientOfUsage },
): TaskCost[] {
  const taskOf = taskFinder(attribution);
  const charges = chargesIn(conversations, prices, {}).sort((a, b) => a.request.at - b.request.at);
  return [...groupBy(charges, ({ request, conversation }) => taskOf(request, conversation))].flatMap(([task, own]) => {
    const result = task && attribution.results[task];
    if (!result || !own.some(({ request }) => isBilledIn(period)(request))) return [];
    const startOf = ({ request, conversation }: (typeof own)[0]): Start => ({
      client: clientOf(conversation),
      model: baseModel(request.model),
    });
    const starts = own.filter(({ conversation }) => !conversation.agent && isSequence(conversation)).map(startOf);
    const used = [...groupBy(starts, nameStart).values()].map(([first]) => first);
    const isUnpriced = own.some(({ request, usd }) => usd === 0 && prices.isUnpriced(request));
    return { task, ...result, usd: usdOf(own), isUnpriced, start: used[0] ?? startOf(own[0]), used };
  });
}

export const nameStart = ({ client, model }: Start): string => `${client}, ${model}`;

const usdOf = (items: { usd: number }[]) => items.reduce((sum, { usd }) => sum + usd, 0);

function figuresOf(tasks: TaskCost[]) {
  const merged = tasks.filter(hasLanded);
  const cancelled = tasks.filter(({ outcome }) => outcome === 'cancelled');
  const finished = merged.length + cancelled.length;
  return {
    merged: merged.length,
    cancelled: cancelled.length,
    open: tasks.length - finished,
    usdPerMerged: merged.length > 0 ? usdOf(merged) / merged.length : null,
    /** Of the finished tasks, those that landed and had never been sent back. */
    firstTimeShare: finished > 0 ? merged.filter(({ timesSentBack }) => timesSentBack === 0).length / finished : null,
    neverLandedUsd: usdOf(cancelled),
    openUsd: usdOf(tasks.filter((task) => !hasLanded(task) && task.outcome !== 'cancelled')),
    isTooFew: finished < MIN_TASKS,
  };
}

export const byStart = (tasks: TaskCost[]) => [...groupBy(tasks, ({ start }) => nameStart(start)).values()];

export const summariseTasks = (tasks: TaskCost[]) => ({
  ...figuresOf(tasks),
  byStart: byStart(tasks)
    .sort((a, b) => b.length - a.length)
    .map((own) => ({ ...own[0].start, ...figuresOf(own) })),
});

export type TaskSummary = ReturnType<typeof summariseTasks>;
