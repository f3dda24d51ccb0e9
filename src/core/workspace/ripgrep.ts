import { join } from 'node:path';
import type { Environment } from '../base/environment';
import { Refusal } from '../base/errors';
import type { ClientFootprint } from './footprint';
import { captureProcess } from './runProcess';
import { findGitFolder, findWorktree } from './worktree';

export interface RipgrepOptions {
  runtimeFolder: string;
  env: Environment;
  timeoutMs: number;
  footprint: Pick<ClientFootprint, 'worktreeGlobs'>;
  signal?: AbortSignal;
}

/** Hidden files count, and links are not followed out of the roots. */
const COMMON = ['--no-config', '--hidden', '--null', '--glob=!.git'];
const MAX_OUTPUT_BYTES = 32 * 2 ** 20;

/** Runs the ripgrep that we ship on absolute `targets`. */
export async function ripgrep(
  args: string[],
  targets: string[],
  { runtimeFolder, footprint, ...options }: RipgrepOptions,
) {
  const program = join(runtimeFolder, process.platform === 'win32' ? 'rg.exe' : 'rg');
  const skipped = footprint.worktreeGlobs.map((glob) => `--glob=!${glob}`);
  // Ignore files count without git too. With it, those above a worktree are another's and must not.
  const ignoring = targets.every((target) => findGitFolder(findWorktree(target))) ? [] : ['--no-require-git'];
  try {
    return await captureProcess(
      program,
      [...COMMON, ...skipped, ...ignoring, ...args, '--', ...targets],
      { ...options, cwd: runtimeFolder },
      MAX_OUTPUT_BYTES,
    );
  } catch {
    throw new Refusal(
      'no_ripgrep',
      `${program} cannot be run.`,
      `Install the Agent Oracle build for ${process.platform}-${process.arch}.`,
    );
  }
}

/** Every file below `targets` that is not ignored, sorted. */
export async function listFiles(targets: string[], options: RipgrepOptions, args: string[] = []) {
  const { stdout, stoppedBy } = await ripgrep(['--files', ...args], targets, options);
  return { paths: [...new Set(stdout.split('\0').slice(0, -1))].sort(), complete: !stoppedBy };
}
