import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describeError, Refusal } from '../base/errors';
import { isInside } from '../base/paths';
import { statOf } from '../base/stamp';
import { parseCheck } from '../bus/tasks/checklist';
import type { TaskReport } from '../bus/tasks/render';
import type { Task, Verification } from '../bus/tasks/task';
import type { TaskView } from '../bus/tasks/taskView';
import type { Command } from '../cache/commands/results';
import { renderRun } from '../cache/commands/runReport';
import { assertScriptExists } from '../cache/project/stack';
import type { InputOf, WorkContext } from './context';
import { warnOfOverlaps } from './overlaps';

/** What a check's command runs, for a task whose work is in `folder`. */
export function commandOf(check: string, folder: string): Command {
  const { words, subfolder } = parseCheck(check);
  return { words, folder: join(folder, subfolder) };
}

export const checksOf = ({ checklist }: Task): string[] => [
  ...new Set(checklist.flatMap(({ command }) => (command === undefined ? [] : [command]))),
];

/** Runs it now, whatever has passed before. `report` is for whoever must mend a failure. */
export async function runCheck(context: WorkContext, check: string, folder: string) {
  const command = commandOf(check, folder);
  context.assertAllowed?.(command.words);
  assertFolderExists(command.folder);
  context.onProgress?.(`Running ${check}`);
  const options = { force: true, needsSnapshot: true, signal: context.signal };
  const outcome = await context.runnerFor(command.folder).run(command, options);
  if (outcome.stoppedBy === 'cancellation') throw new Refusal('cancelled', 'The check was cancelled.');
  const { exitCode, output, files } = outcome;
  const verification: Verification = { exitCode, files, folder, output };
  return { verification, hasPassed: exitCode === 0, report: renderRun(outcome) };
}

export const filesChangedDuringChecks = (id: string, step: string): Refusal =>
  new Refusal(
    'files_changed',
    `Files changed while the checks of ${id} ran, so it was not ${step}.`,
    'Try again once nothing else writes them. If a check writes them itself, have git ignore them.',
  );

function assertFolderExists(folder: string): void {
  if (!statOf(folder)?.isDirectory()) throw new Refusal('not_found', `There is no folder ${folder} to run it in.`);
}

/** Ticks or unticks an item. One that has a command is ticked only if that passes now. */
export async function tickItem(
  context: WorkContext,
  input: Omit<InputOf<'tickTask'>, 'verification' | 'command'>,
): Promise<TaskReport> {
  const { hub } = context;
  const { task, toRun } = await hub.call('tickTask', input);
  if (!toRun) return { task };

  const { command, folder = context.folder } = toRun;
  assertWorktreeExists(task, folder);
  const { verification, hasPassed, report } = await runCheck(context, command, folder);
  const ticked = await hub.call('tickTask', { ...input, command, verification });
  await warnOfOverlaps(context, folder);
  if (hasPassed) return { task: ticked.task, findings: describeElsewhere(context, task) };
  throw new Refusal(
    'check_failed',
    `Item ${input.index} of ${task.id} is not ticked: its check failed.`,
    `\n${report}`,
  );
}

/** For a caller who may be changing the files of another checkout than the task's. */
export const describeElsewhere = ({ folder }: WorkContext, { id, worktree }: TaskView): string[] =>
  worktree && !isInside(folder, worktree)
    ? [`The work of ${id} is in ${worktree}. Only the files there are checked and merged.`]
    : [];

export function assertWorktreeExists({ id, worktree }: TaskView, folder: string): void {
  if (!worktree || existsSync(folder)) return;
  const cure = `To put it back, run: oracle task start ${id} --no-launch`;
  throw new Refusal('no_worktree', `The worktree of ${id}, ${worktree}, has been removed.`, cure);
}

/** Why each of a task's checks could not be run as things are. The work may yet change that, so it is no refusal. */
export function findUnrunnableChecks(context: WorkContext, task: Task, folder: string): string[] {
  return checksOf(task).flatMap((check) => {
    try {
      const command = commandOf(check, folder);
      assertFolderExists(command.folder);
      context.runnerFor(command.folder).prepare(command);
      assertScriptExists(command);
      return [];
    } catch (error) {
      return [`The check ${JSON.stringify(check)} cannot run yet: ${describeError(error)}`];
    }
  });
}
