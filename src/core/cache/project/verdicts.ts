import { relative } from 'node:path';
import { count, formatAge } from '../../base/text';
import { joinCommand } from '../../workspace/commandLine';
import { describeBranch, describeChanges, type GitStatus } from '../../workspace/git';
import { isTestCommand } from '../commands/allowlist';
import { PARTS, type Part } from '../commands/fingerprint';
import { nameOfCommand, type RunResult } from '../commands/results';

/** A result, with what else than the unignored files is known to have changed since. */
export type Check = RunResult & { changed: Part[] };

/** How commands last ended, beside the state of the files now. */
export interface CheckHistory {
  worktree: string;
  /** The latest of each command, newest first. */
  results: Check[];
  files: string | undefined;
  testCommand: string | undefined;
}

const MAX_COMMANDS = 8;

export const latestOfEach = <Result extends RunResult>(results: Result[]): Result[] =>
  results
    .filter((result, index) => results.findIndex((other) => nameOfCommand(other) === nameOfCommand(result)) === index)
    .slice(0, MAX_COMMANDS);

const applies = (result: Check, { files }: CheckHistory) =>
  files !== undefined && result.files === files && result.changed.length === 0;

function describeResult(result: Check, history: CheckHistory): string {
  const { words, folder, exitCode, at } = result;
  const where = relative(history.worktree, folder);
  const standing = applies(result, history)
    ? 'on these very files'
    : result.files && history.files
      ? `but ${result.files === history.files ? result.changed.map((part) => PARTS[part]).join(' and ') : 'files'} have changed since`
      : 'and whether that holds for the files now is not known';
  return `${joinCommand(words)}${where ? ` (in ${where})` : ''} ${exitCode ? `failed (exit ${exitCode})` : 'passed'} ${formatAge(Date.now() - at)} ago, ${standing}.`;
}

const howToRun = ({ testCommand }: CheckHistory) =>
  testCommand ? `Run: ${testCommand}` : 'No test command was found.';

export function testVerdict(history: CheckHistory): string {
  const tests = history.results.filter(({ words }) => isTestCommand(words));
  const [last] = tests;
  if (!last) return `No test run is known from the last 24 hours. ${howToRun(history)}`;
  const ending = last.exitCode ? last.output.split('\n').slice(-12) : [];
  return [
    ...tests.map((result) => describeResult(result, history)),
    ...ending,
    ...(applies(last, history) ? [] : [howToRun(history)]),
  ]
    .filter(Boolean)
    .join('\n');
}

export function readinessVerdict(status: GitStatus, history: CheckHistory): string {
  const checks = history.results;
  const current = checks.filter((result) => applies(result, history));
  const obstacles = [
    status.operation && `a ${status.operation} is in progress`,
    !status.branch && 'HEAD is detached',
    !status.head && 'there is no commit',
    status.changes.length > 0 && `${count(status.changes.length, 'file is', 'files are')} not committed`,
    status.behind && `the branch is ${status.behind} behind its upstream`,
    checks.some(({ exitCode }) => exitCode !== 0) && 'a check failed when it was last run',
    !current.some(({ words, exitCode }) => isTestCommand(words) && exitCode === 0) &&
      `no test run has passed on these files. ${howToRun(history)}`,
  ].filter(Boolean);
  const verdict =
    obstacles.length > 0
      ? `Not ready: ${obstacles.join('; ')}`
      : status.ahead === 0
        ? 'Nothing to push.'
        : 'Ready, going by the checks below.';
  return [
    verdict,
    `${describeBranch(status)}; ${describeChanges(status.changes, 10)}`,
    ...checks.map((result) => describeResult(result, history)),
  ].join('\n');
}
