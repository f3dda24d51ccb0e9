import { join } from 'node:path';
import type * as z from 'zod';
import type { Environment } from '../base/environment';
import { Refusal } from '../base/errors';
import type { ClientOf } from '../base/operation';
import type { Task } from '../bus/tasks/task';
import type { taskOperations, TaskView } from '../bus/tasks/taskOperations';
import { holds } from '../cache/commands/inputWatch';
import { nameOfCommand } from '../cache/commands/results';
import type { Runner } from '../cache/commands/runner';
import { renderRun } from '../cache/commands/runReport';
import { splitCommand } from '../workspace/commandLine';
import { git, gitStatus } from '../workspace/git';

type Operations = typeof taskOperations;
type InputOf<Name extends keyof Operations> = z.input<Operations[Name]['input']>;

/** What a face lends for running a task's checks, which happens in the caller's own process and never in the hub. */
export interface Checker {
  hub: ClientOf<Operations>;
  env: Environment;
  signal: AbortSignal;
  /** The caller's own project root, for a task whose assignee has never been seen anywhere. */
  folder: string;
  runnerFor: (folder: string) => Runner;
  /** Throws if the caller's client does not let it run this. */
  assertAllowed: (words: string[]) => void;
}

const MAX_CHANGED_FILES = 500;

/** Ticks or unticks an item. One that has a command is ticked only if that passes now. */
export async function tickItem(
  checker: Checker,
  input: Omit<InputOf<'tickTask'>, 'verification'>,
): Promise<{ task: TaskView }> {
  const { hub, signal } = checker;
  const { task, toRun } = await hub.call('tickTask', input);
  if (!toRun) return { task };

  const words = splitCommand(toRun.command);
  checker.assertAllowed(words);
  const { folder = checker.folder } = toRun;
  const outcome = await checker.runnerFor(folder).run({ words, folder }, { force: true, needsSnapshot: true, signal });
  if (outcome.stoppedBy === 'cancellation') throw new Refusal('cancelled', 'The check was cancelled.');
  const { exitCode, output, files } = outcome;
  const ticked = await hub.call('tickTask', { ...input, verification: { exitCode, files, folder, output } });
  if (exitCode !== 0)
    throw new Refusal(
      'check_failed',
      `Item ${input.index} of ${task.id} is not ticked: its check failed.`,
      `\n${renderRun(outcome)}`,
    );
  return { task: ticked.task };
}

/** Submits a task, first running again each check that passed on another snapshot than the present one. */
export async function submitChecked(
  checker: Checker,
  input: Omit<InputOf<'submitTask'>, 'changedFiles'>,
): Promise<{ task: TaskView }> {
  const { hub, env } = checker;
  const {
    agent,
    folder = checker.folder,
    ...prepared
  } = await hub.call('prepareSubmission', { id: input.id, agent: input.agent });
  const runner = checker.runnerFor(folder);
  const checksOf = ({ checklist }: Task) =>
    checklist.flatMap(({ command, verification }, index) =>
      command === undefined
        ? []
        : [{ index, verification, name: nameOfCommand({ words: splitCommand(command), folder }) }],
    );

  let { task } = prepared;
  const results = checksOf(task).length > 0 ? await runner.verdicts() : [];
  const outdated = checksOf(task).filter(({ name, verification }) => {
    const latest = results.find((result) => nameOfCommand(result) === name);
    // Only our own run says what its toolchain was.
    return !(latest?.toolchain && latest.exitCode === 0 && holds(latest) && latest.files === verification?.files);
  });
  for (const { index } of outdated) ({ task } = await tickItem(checker, { id: task.id, index, agent }));
  const files = outdated.length > 0 ? await runner.filesIn(folder) : undefined;
  if (files && checksOf(task).some(({ verification }) => verification?.files !== files)) {
    const suggestion =
      'Submit again once nothing else writes them. If a check writes them itself, have git ignore them.';
    throw new Refusal(
      'files_changed',
      `Files changed while the checks of ${task.id} ran, so it was not submitted.`,
      suggestion,
    );
  }
  return hub.call('submitTask', { ...input, agent, changedFiles: await changedFor(task, runner.worktree, env) });
}

/** For the reviewer: what is uncommitted in the worktree, and what was committed there since the task was made. */
async function changedFor({ createdAt }: Task, worktree: string, env: Environment): Promise<string[]> {
  const lists = await Promise.all([
    gitStatus(worktree, env).then((status) =>
      typeof status === 'string'
        ? ''
        : status.changes.flatMap(({ code, path }) => (code === '??' ? [] : [path])).join('\0'),
    ),
    git(worktree, env, ['ls-files', '-z', '--others', '--exclude-standard']),
    git(worktree, env, [
      'log',
      '-z',
      '--name-only',
      '--format=',
      `--since=${new Date(Date.parse(createdAt) + 1000).toISOString()}`,
    ]),
  ]);
  const names = new Set(lists.flatMap((list) => list?.split('\0') ?? []).filter(Boolean));
  return [...names]
    .sort()
    .slice(0, MAX_CHANGED_FILES)
    .map((name) => join(worktree, name));
}
