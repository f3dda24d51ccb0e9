import { rmSync } from 'node:fs';
import * as z from 'zod';
import { DAY_MS } from '../../base/clock';
import { groupBy } from '../../base/groupBy';
import { loadJsonOrDiscard } from '../../storage/savedValue';
import { runsFolder } from '../../storage/stateFolder';
import { differingParts, runKeySchema, type RunKey } from './runKey';

export const RESULT_LIFE_MS = DAY_MS;

export const surroundingsSchema = z.object({ ignored: z.string(), dependencies: z.string() });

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
  /** The ignored files and the dependencies, as it left them or as later checks have. */
  surroundings: surroundingsSchema.optional(),
  /** What ran it, if we did. */
  toolchain: z.object({ paths: z.array(z.string()), searchPath: z.string(), digest: z.string() }).optional(),
  /** The variables that had it pass over some tests. */
  narrowedBy: z.array(z.string()).optional(),
  /** How many files and folders its inputs were, or were at least. */
  entries: z.number().optional(),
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
  passesOf(results, command).find((result) => result.key && differingParts(result.key, key).length === 0);

/** For a failure that could not be recorded: no earlier pass may outlive it. */
export function discardResults(cacheFolder: string, worktree: string): void {
  rmSync(runsFolder(cacheFolder, worktree).results, { force: true });
}

/** Newest first. */
export const latestOfEach = (results: RunResult[]): RunResult[] =>
  [...groupBy(results, nameOfCommand).values()].flatMap((same) => same.slice(0, 1)).sort((a, b) => b.at - a.at);
