import { relative } from 'node:path';
import { abbreviate, count, formatAge } from '../../base/text';
import { joinCommand } from '../../workspace/commandLine';
import { describeBranch, describeChanges, type GitStatus } from '../../workspace/git';
import { checksTheSame, isTestCommand } from '../commands/commandKinds';
import { holds, type Verdict } from '../commands/inputWatch';
import type { Command } from '../commands/results';
import { PARTS } from '../commands/runKey';
import type { WholeCheck } from './stack';

/** How commands last ended, beside what the project asks for. */
export interface CheckHistory {
  worktree: string;
  /** The latest of each command, newest first. */
  results: Verdict[];
  wholeChecks: WholeCheck[];
}

const MAX_DESCRIBED = 8;

const nameOf = ({ words, folder }: Command, { worktree }: Pick<CheckHistory, 'worktree'>) =>
  `${joinCommand(words)}${folder === worktree ? '' : ` (in ${relative(worktree, folder)})`}`;

const isRunOf = (result: Command, check: Command) =>
  result.folder === check.folder && checksTheSame(result.words, check.words);

const isPartialPass = ({ exitCode, narrowedBy = [] }: Verdict) => exitCode === 0 && narrowedBy.length > 0;

/** Those of `checks` that have not ended, well or badly, on the files as they are. */
const notRun = (checks: Command[], { results }: CheckHistory) =>
  checks.filter(
    (check) => !results.some((result) => holds(result) && isRunOf(result, check) && !isPartialPass(result)),
  );

export function describeResults(results: Verdict[], history: Pick<CheckHistory, 'worktree'>): string[] {
  return results.slice(0, MAX_DESCRIBED).map((result) => {
    const { exitCode, at, changes } = result;
    const ending = `${exitCode ? `failed (exit ${exitCode})` : 'passed'} ${formatAge(Date.now() - at)} ago`;
    const validity =
      changes === 'unknown'
        ? 'and whether that holds for the files now is not known'
        : changes.length > 0
          ? `but ${changes.map((part) => PARTS[part]).join(' and ')} have changed since`
          : 'on these very files';
    const filter = isPartialPass(result)
      ? ` It ran only the tests that ${result.narrowedBy?.join(' and ') ?? ''} picks.`
      : '';
    return `${nameOf(result, history)} ${ending}, ${validity}.${filter}`;
  });
}

const listCommands = (commands: Command[], history: CheckHistory) =>
  abbreviate(commands.map((command) => nameOf(command, history)).join(', '), 400);

/** How the tests have ended or, without `onlyTests`, every check. */
export function checkVerdict(history: CheckHistory, { onlyTests }: { onlyTests: boolean }): string {
  const wanted = history.wholeChecks.filter(({ isTest }) => isTest || !onlyTests);
  const runs = history.results.filter(
    (result) => !onlyTests || isTestCommand(result.words) || wanted.some((check) => isRunOf(result, check)),
  );
  const missing = listCommands(notRun(wanted, history), history);
  const [kind, unrun] = onlyTests ? ['test', 'The whole suite has not'] : ['check', 'Not every check has'];
  const [last] = runs;
  if (!last)
    return `No ${kind} run is known from the last 24 hours. ${missing ? `Run: ${missing}` : `No ${kind} command was found.`}`;
  return [
    ...describeResults(runs, history),
    ...(last.exitCode ? last.output.split('\n').slice(-12) : []),
    missing && `${unrun} been run on these files. Run: ${missing}`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function readinessVerdict(status: GitStatus, history: CheckHistory): string {
  const { results, wholeChecks } = history;
  const failed = results.filter((result) => result.exitCode !== 0 && holds(result));
  const missing = notRun(wholeChecks, history);
  const obstacles = [
    status.operation && `a ${status.operation} is in progress`,
    !status.branch && 'HEAD is detached',
    !status.head && 'there is no commit',
    status.changes.length > 0 && `${count(status.changes.length, 'file is', 'files are')} not committed`,
    status.behind && `the branch is ${status.behind} behind its upstream`,
    failed.length > 0 && `failed on these files: ${listCommands(failed, history)}`,
    missing.length > 0 && `not run on these files: ${listCommands(missing, history)}`,
    !wholeChecks.some(({ isTest }) => isTest) && 'no test command was found, so no run can vouch for it',
  ].filter(Boolean);
  const verdict =
    obstacles.length > 0
      ? `Not ready: ${obstacles.join('; ')}`
      : status.ahead === 0
        ? 'Nothing to push.'
        : 'Ready, going by the checks below.';
  const state = `${describeBranch(status)}; ${describeChanges(status.changes, 10)}`;
  return [verdict, state, ...describeResults(results, history)].join('\n');
}
