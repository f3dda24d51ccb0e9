import { join } from 'node:path';
import type * as z from 'zod';
import { splitCommand } from '../commands/commandLine';
import { renderRun, type Runner } from '../commands/runner';
import { Refusal } from '../errors';
import { git } from '../project/git';
import type { Environment } from '../stateFolder';
import type { Task } from './task';
import type { taskOperations, TaskView } from './taskOperations';

type Operations = typeof taskOperations;
type InputOf<Name extends keyof Operations> = z.input<Operations[Name]['input']>;

/** What a face lends for running a task's checks, which happens in the caller's own process and never in the hub. */
export interface Checker {
  hub: {
    call: <Name extends keyof Operations>(
      name: Name,
      input: InputOf<Name>,
    ) => Promise<Awaited<ReturnType<Operations[Name]['run']>>>;
  };
  env: Environment;
  signal: AbortSignal;
  /** The runner and the folder for a worktree; for the caller's own if none is given. */
  placeOf: (worktree: string | undefined) => { runner: Runner; folder: string };
  /** Throws if the caller's client does not let it run this. */
  assertAllowed: (words: string[]) => void;
}

const MOST_CHANGED_FILES = 500;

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
  const { runner, folder } = checker.placeOf(toRun.worktree);
  const outcome = await runner.run({ words, folder }, { force: true, signal });
  if (outcome.stoppedBy === 'cancellation') throw new Refusal('cancelled', 'The check was cancelled.');
  const { exitCode, files, output } = outcome;
  const ticked = await hub.call('tickTask', { ...input, verification: { exitCode, files, output } });
  if (exitCode !== 0)
    throw new Refusal(
      'check_failed',
      `Item ${input.index} of ${task.id} is not ticked: its check failed.`,
      `\n${renderRun(outcome)}`,
    );
  return { task: ticked.task };
}

/** Submits a task, first running again each check that passed on other files than these. */
export async function submitChecked(
  checker: Checker,
  input: Omit<InputOf<'submitTask'>, 'changedFiles'>,
): Promise<{ task: TaskView }> {
  const { task, agent, worktree } = await checker.hub.call('prepareSubmission', { id: input.id, agent: input.agent });
  const { runner } = checker.placeOf(worktree);
  for (const [index, { command, verification }] of task.checklist.entries()) {
    const stillHolds = async () =>
      verification?.files !== undefined &&
      verification.files === (await runner.fingerprints.files(checker.env))?.digest;
    if (command !== undefined && !(await stillHolds())) await tickItem(checker, { id: task.id, index, agent });
  }
  return checker.hub.call('submitTask', {
    ...input,
    agent,
    changedFiles: await changedFor(task, runner.worktree, checker.env),
  });
}

/** For the reviewer: what is uncommitted in the worktree, and what was committed there since the task was made. */
async function changedFor({ createdAt }: Task, worktree: string, env: Environment): Promise<string[]> {
  const lists = await Promise.all([
    git(worktree, env, ['diff', '-z', '--name-only', 'HEAD']),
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
    .slice(0, MOST_CHANGED_FILES)
    .map((name) => join(worktree, name));
}
