import { describeError } from '../base/errors';
import { LONGEST_WAIT_MS } from '../base/operation';
import { count, oneLine } from '../base/text';
import type { InputOf, WorkContext } from './context';
import { deleteUnneededSnapshots } from './snapshots';

const MAX_NAMED = 20;

/** Deletes old finished tasks, and then their snapshots. Those that an earlier run did not get to are deleted too. */
export async function pruneTasks(context: WorkContext, input: InputOf<'pruneTasks'>) {
  const { hub, signal } = context;
  const { projects, ...outcome } = await hub.call('pruneTasks', input, { waitMs: LONGEST_WAIT_MS, signal });
  const report = { ...outcome, dryRun: input.dryRun === true, warnings: [] as string[] };
  if (report.dryRun) return report;
  report.snapshots = 0;
  for (const project of projects) {
    try {
      report.snapshots += await deleteUnneededSnapshots(context, project);
    } catch (error) {
      report.warnings.push(`The snapshots in ${project} are left for the next prune. ${oneLine(describeError(error))}`);
    }
  }
  return report;
}

export function renderPruned(report: Awaited<ReturnType<typeof pruneTasks>>): string {
  const { dryRun, before, pruned, kept, forced, snapshots, warnings } = report;
  const [deleted, keeps] = dryRun ? ['Would delete', 'Would keep'] : ['Deleted', 'Kept'];
  const more = (total: number) => (total > MAX_NAMED ? [`${total - MAX_NAMED} more`] : []);
  const named = pruned.length > 0 ? `: ${[...pruned.slice(0, MAX_NAMED), ...more(pruned.length)].join(', ')}` : '';
  return [
    `${deleted} ${count(pruned.length, 'task')} from before ${before}, and ${count(snapshots, 'snapshot')}${named}.`,
    ...forced.map(({ id, reason }) => `${deleted} ${id}, though ${reason}.`),
    ...kept.slice(0, MAX_NAMED).map(({ id, reason }) => `${keeps} ${id}, since ${reason}.`),
    ...more(kept.length).map((rest) => `${keeps} ${rest}.`),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ].join('\n');
}
