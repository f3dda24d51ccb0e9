// The commands that take submitted work to its target, or to a pull request.
import { Option, type Command } from 'commander';
import { describeError, Refusal } from '../core/base/errors';
import { renderTaskChange, type TaskReport } from '../core/bus/tasks/render';
import { MERGE_METHODS, type MergeMethod } from '../core/settings/schema';
import { nameOfTarget } from '../core/work/branch';
import { approveAndLand, type LandOptions } from '../core/work/land';
import { mergeTask } from '../core/work/merge';
import { rememberFor } from '../core/work/repositorySettings';
import { withHub } from './connect';
import { currentSettings } from './currentSettings';
import { jsonCommand } from './program';
import { assertMayChooseSetup, jsonOf, SETUP_HELP } from './taskBranches';
import { show, type JsonOption } from './terminal';
import { workContextOf } from './workContext';

type MergeFlags = JsonOption & Omit<LandOptions, 'method'> & Partial<Record<MergeMethod, boolean>>;

/** Adds what `merge` and `land` have in common. */
function withMergeOptions(command: Command): Command {
  const method = (name: MergeMethod, description: string) =>
    new Option(`--${name}`, description).conflicts(MERGE_METHODS.filter((other) => other !== name));
  return command
    .option('-a, --agent <name>', 'who merges it: its creator or human (default: you)')
    .option('-m, --message <text>', 'for the commit that lands (default: its title and summary)')
    .addOption(method('merge', 'keep its commits behind a merge commit (default, unless "mergeMethod" says otherwise)'))
    .addOption(method('squash', 'land it as one commit'))
    .addOption(method('rebase', 'land its commits one after another'))
    .option('--into <branch>', 'default: the branch from which it started')
    .option('--setup <command>', SETUP_HELP)
    .option('--only-own-checks', 'leave out the checks of the tasks that were merged since it was made')
    .option('--allow-secrets', 'go on though it brings what looks like secrets; only the user may');
}

function optionsOf({ json, ...flags }: MergeFlags): LandOptions {
  assertMayChooseSetup(flags.setup);
  return { ...flags, method: MERGE_METHODS.find((name) => flags[name]) };
}

function rememberSetup({ setup }: MergeFlags, { task }: TaskReport): void {
  const project = task.submission?.project;
  if (setup !== undefined && project) rememberFor(process.env, currentSettings(), 'worktreeSetup', project, setup);
}

function renderLanded({ task, findings = [], ...rest }: TaskReport): string {
  const where = task.merge
    ? `It is in ${nameOfTarget({ target: task.target ?? 'its target', remote: task.merge.pullRequest && task.remote })}.`
    : task.pullRequest?.url;
  return renderTaskChange({ ...rest, task, findings: [...(where ? [where] : []), ...findings] });
}

export function addMergeCommands(task: Command): void {
  withMergeOptions(jsonCommand(task, 'land <ids...>', 'Approve and merge submitted tasks, and check them together'))
    .option('--pr', 'push each and open a pull request instead (default: the "pullRequests" setting)')
    .option('--no-pr', 'merge here')
    .action(land);

  withMergeOptions(
    jsonCommand(task, 'merge <id>', 'Merge an approved task, if its checks pass in a clean checkout of the result'),
  )
    .option('--already-merged', 'only record that it was merged some other way')
    .action(async (id: string, flags: MergeFlags) => {
      const options = { ...optionsOf(flags), id };
      const report = await withHub((hub) => mergeTask(workContextOf(hub), options));
      rememberSetup(flags, report);
      show(flags, jsonOf(report), () => renderLanded(report));
    });
}

/** If none lands, and for one reason, that is the command's refusal. */
async function land(ids: string[], flags: MergeFlags): Promise<void> {
  if (flags.message !== undefined && ids.length > 1)
    throw new Refusal('invalid_argument', 'A message is for one task, and several were given.');
  const options = { ...optionsOf(flags), mayOpenAnother: flags.pr };
  const outcomes = [...(await withHub((hub) => approveAndLand(workContextOf(hub), ids, options)))];
  const refusals = new Set(outcomes.flatMap(([, outcome]) => (outcome instanceof Refusal ? [outcome] : [])));
  const reports = outcomes.flatMap(([, outcome]) => (outcome instanceof Refusal ? [] : [outcome]));
  const [refusal] = refusals;
  if (refusal && refusals.size === 1 && reports.length === 0) throw refusal;
  if (reports[0]) rememberSetup(flags, reports[0]);
  if (refusal) process.exitCode = 1;
  const data = outcomes.map(([id, outcome]) => (outcome instanceof Refusal ? { id, error: outcome } : jsonOf(outcome)));
  const failures = outcomes.flatMap(([id, outcome]) =>
    outcome instanceof Refusal ? [`${id} has not landed. ${describeError(outcome, 'terminal')}`] : [],
  );
  show(flags, data, () => [...reports.map(renderLanded), ...failures].join('\n'));
}
