import { withTimeout } from '../../core/base/timeout';
import { nameOfCommand, passesOf } from '../../core/cache/commands/results';
import { groupByFile } from '../../core/cache/search/grouping';
import { tallyGrouping } from '../../core/usage/savings';
import { joinCommand } from '../../core/workspace/commandLine';
import { inBackground } from '../log';
import type { HookHandler } from './handler';
import { mayBeReplaced } from './heldLines';

/** Well inside the hook's own timeout. */
const HINT_TIMEOUT_MS = 700;

export const groupSearchOutput: HookHandler<'toolFinished'> = (endpoint, event) => {
  const { conversations, reporter } = endpoint;
  const { search, call } = event;
  if (!search) return undefined;
  const mayGroup = endpoint.settings().shortenResults && !mayBeReplaced(endpoint, event);
  const grouped = mayGroup ? groupByFile(search.output) : undefined;
  conversations.trackerOf(event).observe(call.id, (delivered) => {
    if (grouped && delivered.includes(grouped.trim())) reporter.count(() => tallyGrouping(search.output, grouped));
    else if (!delivered.includes(search.output.trim())) conversations.replacedByOthers.add(call.tool);
  });
  return grouped ? { replacement: search.respond(grouped) } : undefined;
};

export const countBuiltInCalls: HookHandler<'resultsDelivered'> = ({ reporter }, { calls }) => {
  for (const { job } of calls) if (job) reporter.count({ [`builtIn.${job}`]: 1 });
};

export const recordOutcome: HookHandler<'toolFinished' | 'toolFailed'> = ({ commands }, { shell, folder = '.' }) => {
  if (shell?.exitCode === undefined) return;
  const command = commands.recognise(shell.command, folder);
  if (command) inBackground(commands.record(command, shell.exitCode, shell.durationMs));
};

/** The one hook that takes time, and only for someone who has asked for hints. It reads the results from disk, not from the hub. */
export const hintAtReuse: HookHandler<'toolFinished'> = async ({ commands, settings }, { shell, folder = '.' }) => {
  const wantsHints = settings().hints && settings().toolGroups.includes('project');
  const command = wantsHints && shell ? commands.recognise(shell.command, folder) : undefined;
  if (!command || commands.hinted.has(nameOfCommand(command))) return undefined;
  const runner = commands.runnerFor(command.folder);
  const passes = passesOf(runner.results(), command);
  if (passes.length === 0) return undefined;
  const wouldHold = runner.anyHolds(passes).catch(() => false);
  if (!(await withTimeout(HINT_TIMEOUT_MS, wouldHold))) return undefined;
  commands.hinted.add(nameOfCommand(command));
  const line = joinCommand(command.words);
  return {
    context: `Agent Oracle: oracle_run would have answered "${line}" at once; it had passed on these very files.`,
  };
};
