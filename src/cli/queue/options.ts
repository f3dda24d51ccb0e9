import * as z from 'zod';
import { Refusal } from '../../core/base/errors';
import { parseInput } from '../../core/base/operation';
import { parseTime } from '../../core/base/parseTime';
import { describeLanding, LANDINGS, type Bounds } from '../../core/queue/decide';
import type { PlanTerms } from '../../core/queue/planRoom';
import { formatUsd } from '../../core/usage/prices';
import type { WorkContext } from '../../core/work/context';
import { wantsPullRequests } from '../../core/work/pulls/remote';
import { findPlace } from '../../core/workspace/worktree';
import { describeChoices, type ChoiceFlags, type Choices } from './choices';

const WATCHED_MAX_REVIEW = 5;

const flagsSchema = z.object({
  parallel: z.int().min(1).max(64),
  land: z.enum(LANDINGS),
  maxReview: z.int().min(1).optional(),
  budget: z.number().min(0).optional(),
  reserve: z.number().min(0).max(99),
});

export interface RunFlags extends z.input<typeof flagsSchema>, Omit<ChoiceFlags, 'land'> {
  agent?: string;
  overage?: boolean;
  evidence: boolean;
  pr?: boolean;
  until?: string;
  watch?: boolean;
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

export function boundsOf(
  context: WorkContext,
  flags: RunFlags,
  { workers, reviewer }: Choices,
  who: Pick<Bounds, 'agent' | 'named'>,
): Bounds & PlanTerms {
  const { settings, folder } = context;
  const {
    parallel,
    land,
    budget,
    reserve,
    maxReview = flags.watch ? WATCHED_MAX_REVIEW : undefined,
  } = parseInput(flagsSchema, flags);
  const until = flags.until === undefined ? undefined : parseUntil(flags.until, Date.now());
  const perTask = { taskBudgetUsd: settings.taskBudgetUsd, taskMs: settings.taskMinutes * 60_000 };
  const landing = {
    land,
    gathersEvidence: flags.evidence,
    reviewer: reviewer?.client.name,
    pr: flags.pr ?? (wantsPullRequests(context, findPlace(folder).project) || undefined),
  };
  const models = Object.fromEntries(workers.map((steps) => [steps[0].client.name, steps.length]));
  return {
    ...who,
    ...perTask,
    ...landing,
    models,
    reserve,
    allowsOverage: flags.overage ?? false,
    parallel,
    maxReview,
    budgetUsd: budget,
    until,
  };
}

/** What the person agrees to by walking away. */
export function describeRun({ workers, reviewer }: Choices, bounds: Bounds & PlanTerms): string[] {
  const { parallel, maxReview, budgetUsd, until, taskBudgetUsd, taskMs } = bounds;
  const each = [
    taskBudgetUsd ? formatUsd(taskBudgetUsd) : 'any amount',
    taskMs ? `${taskMs / 60_000} minutes` : 'any time',
  ];
  const limits = [
    `Each task gets ${each.join(' and ')}, unless it says otherwise.`,
    bounds.allowsOverage
      ? 'On a plan, work goes on past its limit where that can be paid for.'
      : `On a plan, ${bounds.reserve}% of each window is kept in reserve, in place of those dollars.`,
    budgetUsd && `The run gets ${formatUsd(budgetUsd)}.`,
    until && `It ends at ${new Date(until).toLocaleString()}.`,
    maxReview && `At most ${maxReview} may wait for review.`,
  ];
  return [
    `${workers.map(describeChoices).join(', or else ')}, ${parallel} at a time. ${describeLanding(bounds)}`,
    ...(reviewer ? [`${describeChoices([reviewer])} reviews each submission, in a copy that is thrown away.`] : []),
    ...workers.map(([{ client, isSandboxed = false }]) => client.headless.describePermissions(isSandboxed)),
    "The checks run a worker's code as you, outside any sandbox.",
    limits.filter(Boolean).join(' '),
  ];
}
