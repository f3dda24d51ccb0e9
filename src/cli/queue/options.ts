import * as z from 'zod';
import { clientNamed, clientsWith } from '../../clients/clients';
import { findClient } from '../../clients/startAgent';
import { Refusal } from '../../core/base/errors';
import { parseInput } from '../../core/base/operation';
import { parseTime } from '../../core/base/parseTime';
import type { Bounds } from '../../core/queue/decide';
import { formatUsd } from '../../core/usage/prices';
import type { WorkContext } from '../../core/work/context';

const WATCHED_MAX_REVIEW = 5;

const flagsSchema = z.object({
  parallel: z.int().min(1).max(64),
  land: z.enum(['review', 'checks']),
  maxReview: z.int().min(1).optional(),
  budget: z.number().min(0).optional(),
});

export interface RunFlags extends z.input<typeof flagsSchema> {
  agent?: string;
  client?: string;
  model?: string;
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

export function boundsOf({ settings }: WorkContext, flags: RunFlags, who: Pick<Bounds, 'agent' | 'named'>): Bounds {
  const {
    parallel,
    land,
    budget,
    maxReview = flags.watch ? WATCHED_MAX_REVIEW : undefined,
  } = parseInput(flagsSchema, flags);
  const until = flags.until === undefined ? undefined : parseUntil(flags.until, Date.now());
  const perTask = { taskBudgetUsd: settings.taskBudgetUsd, taskMs: settings.taskMinutes * 60_000 };
  return { ...who, ...perTask, parallel, land, maxReview, budgetUsd: budget, until };
}

/** Throws unless the client is installed, and can do what is asked. */
export async function clientFor(context: WorkContext, flags: RunFlags) {
  if (flags.client) clientNamed(clientsWith('headless'), flags.client);
  const { client, program } = await findClient(context, flags, { isForQueue: true });
  const { headless, logs } = client;
  if (!headless || !logs) throw new Refusal('invalid_argument', `The queue cannot drive ${client.title}.`);
  const reason = flags.sandbox && headless.whyNoSandbox(context.env);
  if (reason) throw new Refusal('no_sandbox', `There is no sandbox for --sandbox. ${reason}`);
  return { ...client, headless, logs, program };
}

export type QueueClient = Awaited<ReturnType<typeof clientFor>>;

/** What the person agrees to by walking away. */
export function describeRun({ title, headless }: QueueClient, bounds: Bounds, flags: RunFlags): string[] {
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
  return [
    `${title}${flags.model ? ` (${flags.model})` : ''}, ${parallel} at a time. ${land === 'checks' ? 'A task is merged when its checks pass.' : 'A task is merged once you approve it.'}`,
    headless.describePermissions(flags.sandbox ?? false),
    "The checks run a worker's code as you, outside any sandbox.",
    limits.filter(Boolean).join(' '),
  ];
}
