import * as z from 'zod';
import { Refusal } from '../../core/base/errors';
import { parseInput } from '../../core/base/operation';
import { parseTime } from '../../core/base/parseTime';
import { LANDINGS, type Bounds } from '../../core/queue/decide';
import { formatUsd } from '../../core/usage/prices';
import type { WorkContext } from '../../core/work/context';
import { wantsPullRequests } from '../../core/work/pulls/remote';
import { findPlace } from '../../core/workspace/worktree';
import { clientFor, type Choice } from './crew';

const WATCHED_MAX_REVIEW = 5;

const flagsSchema = z.object({
  parallel: z.int().min(1).max(64),
  land: z.enum(LANDINGS),
  maxReview: z.int().min(1).optional(),
  budget: z.number().min(0).optional(),
});

export interface RunFlags extends z.input<typeof flagsSchema> {
  agent?: string;
  client?: string;
  model?: string;
  reviewBy?: string;
  evidence: boolean;
  pr?: boolean;
  until?: string;
  watch?: boolean;
  sandbox?: boolean;
  detach?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

/** A time of day means the next one, and a length of time counts from now. */
function parseUntil(given: string, now: number): number {
  const [, hours, minutes] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(given.trim()) ?? [];
  if (hours) {
    const time = new Date(now);
    time.setHours(Number(hours), Number(minutes), 0, 0);
    return time.getTime() > now ? time.getTime() : time.setDate(time.getDate() + 1);
  }
  const time = parseTime('--until', given, now, 'end');
  if (/\d[smhdw]$/.test(given.trim())) return 2 * now - time;
  if (time > now) return time;
  throw new Refusal('invalid_argument', `--until ${given} has passed.`);
}

export function boundsOf(context: WorkContext, flags: RunFlags, who: Pick<Bounds, 'agent' | 'named'>): Bounds {
  const { settings, folder } = context;
  const {
    parallel,
    land,
    budget,
    maxReview = flags.watch ? WATCHED_MAX_REVIEW : undefined,
  } = parseInput(flagsSchema, flags);
  const until = flags.until === undefined ? undefined : parseUntil(flags.until, Date.now());
  const perTask = { taskBudgetUsd: settings.taskBudgetUsd, taskMs: settings.taskMinutes * 60_000 };
  const landing = {
    land,
    gathersEvidence: flags.evidence,
    hasReviewer: land === 'agent' || flags.reviewBy !== undefined,
    pr: flags.pr ?? wantsPullRequests(context, findPlace(folder).project),
  };
  return { ...who, ...perTask, ...landing, parallel, maxReview, budgetUsd: budget, until };
}

/** The workers' client and, if there is to be one, the reviewer's. */
export async function choicesOf(context: WorkContext, flags: RunFlags, args: string[]): Promise<Choices> {
  const { model, sandbox: isSandboxed, land, reviewBy } = flags;
  const worker: Choice = { client: await clientFor(context, flags.client, isSandboxed), model, isSandboxed, args };
  if (reviewBy === undefined) return { worker, reviewer: land === 'agent' ? { client: worker.client } : undefined };
  const [name = '', ...rest] = reviewBy.split(':');
  return { worker, reviewer: { client: await clientFor(context, name), model: rest.join(':') || undefined } };
}

export interface Choices {
  worker: Choice;
  reviewer?: Choice;
}

const nameOf = ({ client, model }: Choice) => `${client.title}${model ? ` (${model})` : ''}`;

/** What the person agrees to by walking away. */
export function describeRun({ worker, reviewer }: Choices, bounds: Bounds): string[] {
  const { parallel, land, maxReview, budgetUsd, until, taskBudgetUsd, taskMs } = bounds;
  const each = [
    taskBudgetUsd ? formatUsd(taskBudgetUsd) : 'any amount',
    taskMs ? `${taskMs / 60_000} minutes` : 'any time',
  ];
  const limits = [
    `Each task gets ${each.join(' and ')}, unless it says otherwise.`,
    budgetUsd && `The run gets ${formatUsd(budgetUsd)}.`,
    until && `It ends at ${new Date(until).toLocaleString()}.`,
    maxReview && `At most ${maxReview} may wait for review.`,
  ];
  const passed = `when its checks pass${reviewer ? ' and its reviewer approves' : ''}`;
  return [
    `${nameOf(worker)}, ${parallel} at a time. A task is ${bounds.pr ? 'pushed, for a pull request,' : 'merged'} ${land === 'review' ? 'once you approve it' : passed}.`,
    ...(reviewer ? [`${nameOf(reviewer)} reviews each submission, in a copy that is thrown away.`] : []),
    worker.client.headless.describePermissions(worker.isSandboxed ?? false),
    "The checks run a worker's code as you, outside any sandbox.",
    limits.filter(Boolean).join(' '),
  ];
}
