import { join } from 'node:path';
import type { Environment } from '../../core/base/environment';
import { ignoreFailure } from '../../core/base/errors';
import { entriesOf } from '../../core/base/paths';
import { readLines } from '../../core/base/readLines';
import { statOf } from '../../core/base/stamp';
import { presentWindows, type PlanReport } from '../../core/usage/plans';
import { parseJsonLine } from '../usageLog';
import { rolloutFolders } from './folders';
import { readingsInRow, resetInWords, turnRowSchema } from './planRows';

/** A resumed session goes on in its old file, so this many are looked at for the few that were written last. */
const ROLLOUTS_COMPARED = 300;
const ROLLOUTS_READ = 5;
/** How much of a rollout's end is read, and how much if a long result fills that. */
const TAIL_BYTES = [2 ** 16, 2 ** 21];
const READINGS_GIVEN = 20;
const MARKS = ['"rate_limits"', '"task_started"', '"task_complete"'];

export const codexPlan = {
  latest(env: Environment) {
    const files = [];
    for (const path of rolloutsIn(rolloutFolders(env))) {
      if (files.push({ path, changedAt: Number(statsOf(path)?.mtimeMs ?? 0) }) === ROLLOUTS_COMPARED) break;
    }
    return files
      .sort((a, b) => b.changedAt - a.changedAt)
      .slice(0, ROLLOUTS_READ)
      .flatMap(({ path }) => reportOf(path).readings);
  },

  ofSession(env: Environment, session: string): PlanReport {
    for (const path of rolloutsIn(rolloutFolders(env))) if (path.endsWith(`-${session}.jsonl`)) return reportOf(path);
    return { readings: [] };
  },
};

const statsOf = (path: string) => ignoreFailure(() => statOf(path));

/** The one that began last comes first, since folders and files are named by that time. */
function* rolloutsIn(folders: string[]): Generator<string> {
  for (const folder of folders) {
    for (const entry of entriesOf(folder).sort((a, b) => (a.name < b.name ? 1 : -1))) {
      if (entry.isDirectory()) yield* rolloutsIn([join(folder, entry.name)]);
      else if (entry.isFile() && entry.name.endsWith('.jsonl')) yield join(folder, entry.name);
    }
  }
}

function reportOf(path: string): PlanReport {
  const size = Number(statsOf(path)?.size ?? 0);
  let report: PlanReport = { readings: [] };
  for (const length of TAIL_BYTES) {
    const tail = ignoreFailure(() => readTail(path, Math.max(0, size - length), 2 * length));
    report = tail?.report ?? report;
    if (tail?.hasLimits || size <= length) break;
  }
  return report;
}

function readTail(path: string, start: number, maxLineBytes: number) {
  const readings: PlanReport['readings'] = [];
  let hasLimits = false;
  let turn;
  for (const { bytes } of readLines(path, start, maxLineBytes)) {
    if (!MARKS.some((mark) => bytes.includes(mark))) continue;
    hasLimits ||= bytes.includes('"rate_limits"');
    const row = parseJsonLine(bytes);
    readings.push(...readingsInRow(row));
    turn = turnRowSchema.safeParse(row).data ?? turn;
  }
  const report: PlanReport = { readings: readings.slice(-READINGS_GIVEN) };
  if (turn?.payload.error) {
    const full = presentWindows(readings, turn.timestamp).filter(({ pace }) => pace.kind === 'usedUp');
    const resets = full.map(({ resetsAt }) => resetsAt);
    report.limit = {
      resetsAt: resets.length > 0 ? Math.max(...resets) : resetInWords(turn.payload.error.message, turn.timestamp),
    };
  }
  return { report, hasLimits };
}
