import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../base/environment';
import { errorCode, Refusal } from '../base/errors';
import { splitNulList } from '../base/lines';
import { IS_WINDOWS } from '../base/platform';
import { abbreviate, oneLine } from '../base/text';
import type { ClientFootprint } from './footprint';
import { ignoreFlagsFor } from './ignoreFiles';
import { captureProcess } from './runProcess';
import { listTrackedIgnored } from './trackedIgnored';

export interface RipgrepOptions {
  runtimeFolder: string;
  env: Environment;
  timeoutMs: number;
  footprint: Pick<ClientFootprint, 'worktreeGlobs'>;
  signal?: AbortSignal;
  /** As `listTrackedIgnored` gives them, for the hub, which runs no git. */
  tracked?: string[];
}

export interface RipgrepRun {
  stdout: string;
  stderr: string;
  /** Why not everything was looked at. */
  trouble?: string;
}

/** Hidden files count, and links are not followed out of the roots. */
const COMMON = ['--no-config', '--hidden', '--null', '--glob=!.git'];
/** A command line on Windows holds 32,767 characters. */
export const FILES_PER_RUN = 100;
const MAX_OUTPUT_BYTES = 32 * 2 ** 20;
/** Its codes for no match and for an error. Any higher one is a crash or a signal. */
const EXIT_CODES = { noMatch: 1, error: 2 };

/** Runs the ripgrep that we ship on absolute files. A run that dies is refused, so that it never reads as "nothing found". */
export async function ripgrep(args: string[], files: string[], options: RipgrepOptions): Promise<RipgrepRun> {
  const { runtimeFolder, env, timeoutMs, signal } = options;
  const program = join(runtimeFolder, IS_WINDOWS ? 'rg.exe' : 'rg');
  const cure = `install the Agent Oracle build for ${process.platform}-${process.arch}.`;
  const capture = (words: string[]) =>
    captureProcess(program, words, { env, timeoutMs, signal, cwd: runtimeFolder }, MAX_OUTPUT_BYTES);
  const run = (words: string[]) =>
    capture(words)
      .catch((error: unknown) => {
        if (errorCode(error) !== 'EACCES') throw error;
        // A package that was made on Windows has lost the mode of its files.
        chmodSync(program, 0o755);
        return capture(words);
      })
      .catch(() => {
        throw new Refusal('no_ripgrep', `${program} cannot be run.`, `To mend it, ${cure}`);
      });
  // A program that cannot start may end as silently as a search that finds nothing.
  const isRipgrep = async () => (await run(['--version'])).stdout.startsWith('ripgrep');

  const { stdout, stderr, exitCode, stoppedBy } = await run([...COMMON, ...args, '--', ...files]);
  if (stoppedBy) return { stdout, stderr, trouble: stoppedBy === 'caller' ? 'too much output' : stoppedBy };
  const failure = abbreviate(oneLine(`exit code ${exitCode}${stderr && `: ${stderr}`}`), 200);
  if (exitCode > EXIT_CODES.error || ((!stdout || exitCode === EXIT_CODES.noMatch) && !(await isRipgrep())))
    throw new Refusal('ripgrep_failed', `ripgrep failed (${failure}).`, `If it fails again, ${cure}`);
  return { stdout, stderr, trouble: exitCode === EXIT_CODES.error ? failure : undefined };
}

/** As `ripgrep`, through folders. Each has a run of its own, since the ignore files that count differ. */
export async function ripgrepFolders(
  args: string[],
  targets: string[],
  options: RipgrepOptions,
): Promise<RipgrepRun[]> {
  const skipped = options.footprint.worktreeGlobs.map((glob) => `--glob=!${glob}`);
  async function searchTracked(target: string) {
    const files = options.tracked?.slice() ?? (await listTrackedIgnored(target, options.env));
    const runs = [];
    while (files.length > 0) runs.push(await ripgrep(args, files.splice(0, FILES_PER_RUN), options));
    return runs;
  }
  const walks = targets.map((target) => ripgrep([...skipped, ...ignoreFlagsFor(target), ...args], [target], options));
  return (await Promise.all([...walks, ...targets.map(searchTracked)])).flat();
}

export const troubleOf = (runs: { trouble?: string }[]): string | undefined =>
  runs.find(({ trouble }) => trouble)?.trouble;

/** Every file below `targets` that is tracked or not ignored, sorted. */
export async function listFiles(targets: string[], options: RipgrepOptions, args: string[] = []) {
  const runs = await ripgrepFolders(['--files', ...args], targets, options);
  const paths = new Set(runs.flatMap(({ stdout }) => splitNulList(stdout)));
  return { paths: [...paths].sort(), trouble: troubleOf(runs) };
}
