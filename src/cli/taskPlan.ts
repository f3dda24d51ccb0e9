import { action, renderLines } from '../core/base/actions';
import { decodeText } from '../core/base/decode';
import { describeError, Refusal } from '../core/base/errors';
import { count, formatBytes } from '../core/base/text';
import { isUnaccepted } from '../core/bus/tasks/pullRequest';
import { renderTaskList } from '../core/bus/tasks/render';
import type { createFromPlan } from '../core/queue/backlog';
import { readAtMost } from './readAtMost';

const MAX_PLAN_BYTES = 2 ** 20;

/** `-` is standard input. */
export async function readPlanFile(path: string): Promise<string> {
  const bytes = await readAtMost(path === '-' ? undefined : path, MAX_PLAN_BYTES).catch((error: unknown) => {
    throw new Refusal('not_found', `${path} cannot be read: ${describeError(error)}`);
  });
  if (!bytes) throw new Refusal('too_large', `A plan may have at most ${formatBytes(MAX_PLAN_BYTES)}.`);
  const text = decodeText(bytes);
  if (/[\0\uFFFD]/.test(text)) throw new Refusal('encoding', `${path} is not UTF-8 text.`, 'Save it as UTF-8.');
  return text;
}

export function parseIssueNumber(given: string): number {
  if (/^#?[1-9]\d{0,8}$/.test(given)) return Number(given.replace('#', ''));
  throw new Refusal('invalid_argument', `${JSON.stringify(given)} is no number of an issue.`);
}

export function renderPlanned({
  tasks,
  ticked,
  suggested,
  warnings,
}: Awaited<ReturnType<typeof createFromPlan>>): string {
  const made = tasks.filter(({ isNew }) => isNew);
  const known = tasks.filter(({ isNew }) => !isNew).map(({ id }) => id);
  const strangers = tasks.filter(isUnaccepted);
  const checks = suggested?.length
    ? `They are checked by the project's own commands: ${suggested.join(', ')}.`
    : 'No check was found for them, so each will wait for your review.';
  return renderLines([
    ...(made.length > 0 ? [renderTaskList(made)] : []),
    [
      `Created ${count(made.length, 'task')}.`,
      known.length > 0 && `Already there: ${known.join(', ')}.`,
      ticked > 0 && `Left out ${ticked} that the plan has ticked or struck out.`,
    ]
      .filter(Boolean)
      .join(' '),
    ...(suggested ? [`${checks} To choose, use --check or the "defaultChecks" setting.`] : []),
    ...warnings.map((warning) => `Warning: ${warning}`),
    ...(strangers[0]
      ? [
          `Read these first, since strangers wrote them: ${strangers.map(({ id }) => id).join(', ')}.`,
          action('showTask', strangers[0].id),
          action('acceptIssue', strangers[0].id),
        ]
      : []),
    ...(made.some(({ assignee }) => !assignee) ? [action('runQueue')] : []),
  ]);
}
