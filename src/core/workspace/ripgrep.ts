import { join } from 'node:path';
import { Refusal } from '../base/errors';
import type { Environment } from '../storage/stateFolder';
import { captureProcess } from './runProcess';

export interface RipgrepOptions {
  runtimeFolder: string;
  env: Environment;
  timeoutMs: number;
  signal?: AbortSignal;
}

/** Hidden files count, ignore files are honoured with or without git, and links are not followed out of the roots. */
const COMMON = [
  '--no-config',
  '--hidden',
  '--no-require-git',
  '--null',
  '--glob=!.git',
  '--glob=!**/.claude/worktrees',
];
const MAX_OUTPUT_BYTES = 32 * 2 ** 20;

/** Runs the ripgrep that we ship on absolute `targets`. */
export async function ripgrep(args: string[], targets: string[], { runtimeFolder, ...options }: RipgrepOptions) {
  const program = join(runtimeFolder, process.platform === 'win32' ? 'rg.exe' : 'rg');
  try {
    return await captureProcess(
      program,
      [...COMMON, ...args, '--', ...targets],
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
