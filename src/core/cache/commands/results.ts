import * as z from 'zod';
import { loadJsonOrDiscard } from '../../storage/savedValue';
import { runsFolder } from '../../storage/stateFolder';
import { partsOf, type RunKey } from './fingerprint';

export const RESULT_LIFE_MS = 24 * 3_600_000;

export const runKeySchema = z.object({
  files: z.string(),
  ignored: z.string(),
  dependencies: z.string(),
  program: z.string(),
  environment: z.string(),
});

export const resultSchema = z.object({
  words: z.array(z.string()),
  folder: z.string(),
  exitCode: z.number(),
  at: z.number(),
  durationMs: z.number(),
  /** Condensed. Empty for a command that the client's own shell ran. */
  output: z.string(),
  /** The size of all of the output, which the client's own shell would have sent. */
  outputChars: z.number(),
  /** The digest of the unignored files, if they stayed the same while it ran. */
  files: z.string().optional(),
  /** Only a pass that may be reused has one. */
  key: runKeySchema.optional(),
});

export type RunResult = z.output<typeof resultSchema>;
export type Command = Pick<RunResult, 'words' | 'folder'>;

export const nameOfCommand = ({ words, folder }: Command): string => JSON.stringify([folder, words]);

/** Newest first. Only the hub writes them, but anyone may read. */
export function loadResults(cacheFolder: string, worktree: string, now: number): RunResult[] {
  const results =
    loadJsonOrDiscard(runsFolder(cacheFolder, worktree).results, z.array(resultSchema), () => undefined) ?? [];
  return results.filter(({ at }) => at <= now && now - at < RESULT_LIFE_MS);
}

export const passesOf = (results: RunResult[], command: Command): RunResult[] =>
  results.filter((result) => result.key && nameOfCommand(result) === nameOfCommand(command));

export const findPass = (results: RunResult[], command: Command, key: RunKey): RunResult | undefined =>
  passesOf(results, command).find((result) => result.key && partsOf(result.key, key).length === 0);
