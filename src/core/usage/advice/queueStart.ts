// Where the queue should start, from what the user's own tasks cost. Nothing here is modelled.
import { action, type Action } from '../../base/actions';
import type { Prices } from '../prices';
import { byStart, hasLanded, MIN_TASKS, nameStart, type Start, type TaskCost } from '../taskCosts';

/** A difference of fewer standard errors than this may well be chance. */
const CLEAR_DIFFERENCE = 2;
/** A name from a log goes into a command only if a shell would take it as it is. */
const PLAIN_NAME = /^\w[\w.-]*$/;

export interface PricedStart extends Start {
  tasks: number;
  merged: number;
  /** All that those tasks cost, also the cancelled and the blocked, for each that landed. Null if none did. */
  usdPerMerged: number | null;
}

export interface QueueAdvice {
  /** `tooFew` unless two starts have enough tasks each, and `tooClose` unless one is clearly the cheaper. */
  verdict: 'advised' | 'tooClose' | 'tooFew';
  /** Those with enough tasks, cheapest first. */
  starts: PricedStart[];
  actions: Action[];
}

interface Options {
  prices: Prices;
  now: number;
  /** Whether the queue's `--model` takes a model of this client by the name that its logs have. */
  takesLoggedNames: (client: string) => boolean;
}

/** Undefined if there are no tasks at all. */
export function adviseQueue(all: TaskCost[], options: Options): QueueAdvice | undefined {
  if (all.length === 0) return undefined;
  const priced = byStart(all.filter(({ outcome, isUnpriced }) => outcome !== 'open' && !isUnpriced))
    .filter((tasks) => tasks.length >= MIN_TASKS)
    .map(priceOf)
    .sort((a, b) => a.usd - b.usd);
  const starts = priced.map(({ start }) => start);
  const [best, ...others] = priced;
  if (!best || others.length === 0) return { verdict: 'tooFew', starts, actions: [] };
  if (!others.some(({ usd, error }) => usd - best.usd > CLEAR_DIFFERENCE * Math.hypot(error, best.error)))
    return { verdict: 'tooClose', starts, actions: [] };

  const { client, model } = best.start;
  const isNamed = options.takesLoggedNames(client) && PLAIN_NAME.test(model);
  const models = isNamed ? ` --model ${[model, ...stepUpFrom(best.start, all, options)].join(',')}` : '';
  const clients = new Set(starts.filter(({ merged }) => merged > 0).map((start) => start.client));
  const actions = [
    action('startQueueWith', `--client ${client}${models}`),
    ...(clients.size > 1 ? [action('runQueueOn', [...clients].join(','))] : []),
  ];
  return { verdict: 'advised', starts, actions };
}

/** With the standard error of that ratio. */
function priceOf(tasks: [TaskCost, ...TaskCost[]]) {
  const merged = tasks.filter(hasLanded).length;
  const usd = merged > 0 ? tasks.reduce((sum, task) => sum + task.usd, 0) / merged : Infinity;
  const squares = tasks.reduce((sum, task) => sum + (task.usd - (hasLanded(task) ? usd : 0)) ** 2, 0);
  const error = merged > 0 ? Math.sqrt((squares * tasks.length) / (tasks.length - 1)) / merged : 0;
  const start: PricedStart = { ...tasks[0].start, tasks: tasks.length, merged, usdPerMerged: merged > 0 ? usd : null };
  return { start, usd, error };
}

/** The client's dearest model that has worked on a task that landed, if that is dearer than the first. */
function stepUpFrom(first: Start, tasks: TaskCost[], { prices, now }: Options): string[] {
  const rateOf = ({ model }: Start) => prices.ratesFor(model, now, 0).output;
  return tasks
    .filter(hasLanded)
    .flatMap(({ used }) => used)
    .filter((each) => each.client === first.client && PLAIN_NAME.test(each.model) && rateOf(each) > rateOf(first))
    .sort((a, b) => rateOf(b) - rateOf(a) || nameStart(b).localeCompare(nameStart(a)))
    .slice(0, 1)
    .map(({ model }) => model);
}
