import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { operationsOn } from '../../base/operation';
import { makePrivateFolder, replaceFile } from '../../base/replaceFile';
import { runsFolder } from '../../storage/stateFolder';
import { checksTheSame } from './commandKinds';
import {
  discardResults,
  findPass,
  loadResults,
  nameOfCommand,
  passesOf,
  resultSchema,
  surroundingsSchema,
  type RunResult,
} from './results';
import { differingParts, runKeySchema, type RunKey } from './runKey';

/** The runs that agents have under way, so that others can wait for them. */
export type RunsUnderWay = Map<
  string,
  { lease: string; key: RunKey; ended: Promise<RunResult | undefined>; end: (result?: RunResult) => void }
>;

const operation = operationsOn<{ runs: RunsUnderWay; cacheFolder: string; closed: AbortSignal }>();
const MAX_RESULTS = 100;

const runRequest = z.object({
  worktree: z.string(),
  command: resultSchema.pick({ words: true, folder: true }),
  key: runKeySchema,
});

// A run changes ignored files as it goes, so those cannot be part of what makes two requests the same.
const slotOf = ({ command, key }: z.output<typeof runRequest>) =>
  `${nameOfCommand(command)}${key.files}${key.environment}`;

export const runOperations = {
  /** Gives a pass to reuse, says that another agent is on it, or notes that the caller is. */
  beginRun: operation({
    input: runRequest.extend({ lease: z.string() }),
    run({ runs, cacheFolder, closed }, input): { pass?: RunResult; isUnderWay?: boolean; lastPassKey?: RunKey } {
      const results = loadResults(cacheFolder, input.worktree, Date.now());
      const pass = findPass(results, input.command, input.key);
      const slot = slotOf(input);
      if (pass ?? runs.has(slot)) return { pass, isUnderWay: !pass };

      let settle: (result?: RunResult) => void;
      const ended = new Promise<RunResult | undefined>((resolve) => (settle = resolve));
      const abandon = () => end();
      const end = (result?: RunResult) => {
        runs.delete(slot);
        closed.removeEventListener('abort', abandon);
        settle(result);
      };
      closed.addEventListener('abort', abandon);
      runs.set(slot, { lease: input.lease, key: input.key, ended, end });
      return { lastPassKey: passesOf(results, input.command)[0]?.key };
    },
  }),

  /** Waits for the run that is under way. Gives its result if that began from the very same state. */
  awaitRun: operation({
    input: runRequest,
    async run({ runs }, input) {
      const underWay = runs.get(slotOf(input));
      const result = await underWay?.ended;
      return {
        result: underWay && result?.files && differingParts(underWay.key, input.key).length === 0 ? result : undefined,
      };
    },
  }),

  /** Records how a command ended. With no result it only ends the lease. */
  endRun: operation({
    input: z.object({
      worktree: z.string(),
      lease: z.string().optional(),
      result: resultSchema.optional(),
      /** For a check: the surroundings that it found. What held for those holds for the ones that it left. */
      found: surroundingsSchema.optional(),
    }),
    run({ runs, cacheFolder }, { worktree, lease, result, found }) {
      try {
        if (result) store(cacheFolder, worktree, result, found);
      } finally {
        [...runs.values()].find((underWay) => underWay.lease === lease)?.end(result);
      }
    },
  }),
};

function store(cacheFolder: string, worktree: string, result: RunResult, found: RunResult['surroundings']): void {
  const { results: path } = runsFolder(cacheFolder, worktree);
  // A failure shows that the key misses something, so no earlier pass of that command can be trusted, however it was spelled.
  const isKept = (earlier: RunResult) =>
    result.exitCode === 0
      ? nameOfCommand(earlier) !== nameOfCommand(result) ||
        (earlier.key !== undefined && JSON.stringify(earlier.key) !== JSON.stringify(result.key))
      : earlier.folder !== result.folder || !checksTheSame(earlier.words, result.words);
  const carryOver = (earlier: RunResult) =>
    found && result.surroundings && isDeepStrictEqual(earlier.surroundings, found)
      ? { ...earlier, surroundings: result.surroundings }
      : earlier;
  try {
    const kept = loadResults(cacheFolder, worktree, Date.now()).filter(isKept).map(carryOver);
    makePrivateFolder(dirname(path));
    replaceFile(path, JSON.stringify([result, ...kept].slice(0, MAX_RESULTS)));
  } catch (error) {
    discardResults(cacheFolder, worktree);
    throw error;
  }
}
