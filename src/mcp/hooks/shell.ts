import { resolve } from 'node:path';
import * as z from 'zod';
import type { HookOutput, HookPayload } from '../../clients/claude/hooks';
import { commandOf, isSearchCall, parseSearchResult } from '../../clients/claude/searchResults';
import { realPathOf } from '../../core/base/paths';
import { withTimeout } from '../../core/base/timeout';
import { isAllowlisted } from '../../core/cache/commands/allowlist';
import { nameOfCommand, passesOf, type Command } from '../../core/cache/commands/results';
import { groupByFile } from '../../core/cache/search/grouping';
import { tallyGrouping } from '../../core/usage/savings';
import { joinCommand, splitCommand } from '../../core/workspace/commandLine';
import type { Endpoint } from '../endpoint';
import { mayBeReplaced } from './heldLines';

/** Well inside the hook's own timeout. */
const HINT_TIMEOUT_MS = 700;

const ranToItsEnd = z.object({ interrupted: z.literal(false).optional(), backgroundTaskId: z.undefined().optional() });

export function groupSearchOutput(endpoint: Endpoint, payload: HookPayload): HookOutput | undefined {
  const { tool, id } = payload;
  const search = parseSearchResult(tool, payload.input, payload.response);
  if (!search) return undefined;
  const mayGroup = endpoint.settings().shortenResults && !mayBeReplaced(endpoint, tool);
  const grouped = mayGroup ? groupByFile(search.output) : undefined;
  endpoint.conversations.thread(payload).observe(id, (delivered) => {
    if (grouped && delivered.includes(grouped.trim()))
      endpoint.reporter.count(() => tallyGrouping(search.output, grouped));
    else if (!delivered.includes(search.output.trim())) endpoint.conversations.replacedByOthers.add(tool);
  });
  return grouped ? { updatedToolOutput: search.respond(grouped) } : undefined;
}

export function countBuiltInCalls({ reporter }: Endpoint, payload: HookPayload): undefined {
  for (const { tool, input } of payload.calls) {
    const job = tool === 'Read' ? 'read' : isSearchCall(tool, input) ? 'grep' : tool === 'Bash' && 'run';
    if (job) reporter.count({ [`builtIn.${job}`]: 1 });
  }
}

/** The allowlisted command that a Bash call ran, if the call's exit code is that command's own. */
function commandRunBy({ settings }: Endpoint, { tool, input, cwd }: HookPayload): Command | undefined {
  const [, directory, rest = ''] =
    /^\s*(?:cd\s+(\S+|"[^"]*"|'[^']*')\s*&&)?(.*?)(?:\s2>&1)?\s*$/s.exec(commandOf(input).slice(0, 2000)) ?? [];
  try {
    const words = splitCommand(rest);
    if (tool !== 'Bash' || !isAllowlisted(words, settings().allowedCommands)) return undefined;
    // The shell keeps its folder, so `cwd` already shows a relative `cd`.
    const target = directory && splitCommand(directory).join('');
    return { words, folder: realPathOf(target?.startsWith('/') ? target : resolve(cwd)) };
  } catch {
    return undefined; // A pipe or a list, whose exit code says nothing of the command.
  }
}

export function recordOutcome(endpoint: Endpoint, payload: HookPayload): undefined {
  const command = commandRunBy(endpoint, payload);
  const failedWith = /^Exit code (\d+)/.exec(payload.error)?.[1];
  const exitCode =
    payload.event === 'PostToolUse'
      ? ranToItsEnd.safeParse(payload.response).success && 0
      : failedWith !== undefined && Number(failedWith);
  if (command && exitCode !== false) endpoint.commands.record(command, exitCode, Number(payload.duration) || 0);
}

/** The one hook that takes time, and only for someone who has asked for hints. It reads the results from disk, not from the hub. */
export function hintAtReuse(endpoint: Endpoint, payload: HookPayload): Promise<HookOutput | undefined> | undefined {
  const { commands, settings } = endpoint;
  const command =
    settings().hints && settings().toolGroups.includes('project') ? commandRunBy(endpoint, payload) : undefined;
  if (!command || commands.hinted.has(nameOfCommand(command))) return undefined;
  const runner = commands.runnerFor(command.folder);
  if (passesOf(runner.results(), command).length === 0) return undefined;
  return withTimeout(
    HINT_TIMEOUT_MS,
    runner.findReusable(command).catch(() => undefined),
  ).then((pass) => {
    if (!pass) return undefined;
    commands.hinted.add(nameOfCommand(command));
    return {
      additionalContext: `Agent Oracle: oracle_run would have answered "${joinCommand(command.words)}" at once; it had passed on these very files.`,
    };
  });
}
