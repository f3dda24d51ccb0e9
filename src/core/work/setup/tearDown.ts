import { captureProcess } from '../../workspace/runProcess';
import { findPlace } from '../../workspace/worktree';
import type { WorkContext } from '../context';
import { valueFor } from '../repositorySettings';

const TIMEOUT_MS = 120_000;
const MAX_SHOWN_CHARS = 1000;

/** Runs the user's command for a worktree that is about to be removed. If that fails, the removal goes ahead and says so. */
export async function tearDown(context: WorkContext, worktree: string, port: number | undefined): Promise<string[]> {
  const command = valueFor(context.settings.worktreeTeardown, findPlace(worktree).project);
  if (!command) return [];
  context.onProgress?.(`Running ${command}`);
  const env = { ...context.env, PORT: port?.toString() };
  const options = { cwd: worktree, env, shell: true, isGuarded: true, timeoutMs: TIMEOUT_MS, signal: context.signal };
  const { exitCode, stdout, stderr } = await captureProcess(command, [], options);
  return exitCode === 0
    ? []
    : [`Its teardown ended with exit ${exitCode}: ${command}\n${(stdout + stderr).slice(-MAX_SHOWN_CHARS)}`.trim()];
}
