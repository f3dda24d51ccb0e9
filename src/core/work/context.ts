import * as z from 'zod';
import type { Environment } from '../base/environment';
import { Refusal } from '../base/errors';
import { LONGEST_WAIT_MS, type ClientOf } from '../base/operation';
import { forgeOperations } from '../bus/tasks/forgeOperations';
import { jobOperations } from '../bus/tasks/jobOperations';
import { mergeOperations } from '../bus/tasks/mergeOperations';
import { pruneOperations } from '../bus/tasks/pruneOperations';
import { reviewOperations } from '../bus/tasks/reviewOperations';
import { taskOperations } from '../bus/tasks/taskOperations';
import { verdictOperations } from '../bus/tasks/verdictOperations';
import { workOperations } from '../bus/tasks/workOperations';
import { turnOperations } from '../bus/turns';
import type { Runner } from '../cache/commands/runner';
import type { Settings } from '../settings/schema';
import type { ClientFootprint } from '../workspace/footprint';
import { Repository } from '../workspace/repository';
import { isSecretFile, type IsSecret } from '../workspace/secrets';
import { findWorktree } from '../workspace/worktree';
import type { Forge } from './forge';

type Operations = typeof taskOperations &
  typeof reviewOperations &
  typeof workOperations &
  typeof mergeOperations &
  typeof verdictOperations &
  typeof forgeOperations &
  typeof jobOperations &
  typeof pruneOperations &
  typeof turnOperations;

export type InputOf<Name extends keyof Operations> = z.input<Operations[Name]['input']>;

/** What a face lends for the work on a task's files, which happens in the caller's own process and never in the hub. */
export interface WorkContext {
  hub: ClientOf<Operations>;
  env: Environment;
  settings: Settings;
  footprint: ClientFootprint;
  signal: AbortSignal;
  /** The caller's own project root, for a task whose assignee has never been seen anywhere. */
  folder: string;
  runnerFor: (folder: string) => Runner;
  /** The rules of the caller's client, if it has one. This throws for a command that they deny. */
  assertAllowed?: (words: string[]) => void;
  mayRead?: (path: string) => boolean;
  /** For pull requests and issues. Only the `oracle` command lends one. */
  forge?: Forge;
  /** Told of each step that may take a while. */
  onProgress?: (step: string) => void;
}

/** Git, at the top of the worktree around `folder`. */
export const repositoryAt = ({ env }: WorkContext, folder: string): Repository =>
  new Repository(findWorktree(folder), env);

export const secretsOf =
  ({ settings, footprint }: WorkContext): IsSecret =>
  (path, bytes) =>
    isSecretFile(path, settings, footprint, bytes);

export function assertNotCancelled({ signal }: WorkContext): void {
  if (signal.aborted) throw new Refusal('cancelled', 'It was cancelled.');
}

const NOTICEABLE_MS = 500;

/** Waits until nobody else is doing what `key` names. */
export async function inTurn<Result>(
  context: WorkContext,
  key: string,
  action: () => Promise<Result>,
): Promise<Result> {
  const { hub, signal, onProgress } = context;
  const notice = setTimeout(() => onProgress?.('Waiting for its turn'), NOTICEABLE_MS);
  try {
    await hub.call('takeTurn', { key }, { waitMs: LONGEST_WAIT_MS, signal });
    clearTimeout(notice);
    return await action();
  } finally {
    clearTimeout(notice);
    await hub.call('endTurn', { key }).catch(() => undefined);
  }
}
