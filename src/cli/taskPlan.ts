import { createReadStream } from 'node:fs';
import { action, renderLines } from '../core/base/actions';
import { decodeText } from '../core/base/decode';
import { describeError, Refusal } from '../core/base/errors';
import { count, formatBytes } from '../core/base/text';
import { renderTaskList } from '../core/bus/tasks/render';
import type { createFromPlan } from '../core/queue/backlog';

const MAX_PLAN_BYTES = 2 ** 20;

/** `-` is standard input. */
export async function readPlanFile(path: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of (path === '-' ? process.stdin : createReadStream(path)) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      if ((size += chunk.length) > MAX_PLAN_BYTES) break;
    }
  } catch (error) {
    throw new Refusal('not_found', `${path} cannot be read: ${describeError(error)}`);
  }
  if (size > MAX_PLAN_BYTES) throw new Refusal('too_large', `A plan may have at most ${formatBytes(MAX_PLAN_BYTES)}.`);
  const text = decodeText(Buffer.concat(chunks));
  if (/[\0\uFFFD]/.test(text)) throw new Refusal('encoding', `${path} is not UTF-8 text.`, 'Save it as UTF-8.');
  return text;
}

export function renderPlanned({
  tasks,
  ticked,
  suggested,
  warnings,
}: Awaited<ReturnType<typeof createFromPlan>>): string {
  const made = tasks.filter(({ isNew }) => isNew);
  const known = tasks.filter(({ isNew }) => !isNew).map(({ id }) => id);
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
    ...(made.some(({ assignee }) => !assignee) ? [action('runQueue')] : []),
  ]);
}
