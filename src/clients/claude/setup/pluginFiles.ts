import { join } from 'node:path';
import type { Environment } from '../../../core/base/environment';
import { IS_WINDOWS, windowsProgram } from '../../../core/base/platform';
import { VERSION } from '../../../core/base/version';
import { serverCommand, type ServerCommand } from '../../runtime';
import { throughShell } from '../../setup/hookCommand';
import events from '../hookEvents.json';
import { HOOK_TOOL, PLUGIN_NAME, SERVER_NAME } from '../settings';

/** Longer than any hook of ours takes. If the server hangs, the client waits this long and goes on without us. */
const HOOK_TIMEOUT_SECONDS = 2;

/** A waiter that is past its timeout no longer wakes its session. */
const WAITER_TIMEOUT_SECONDS = 14 * 86_400;

/** Our names for the fields of a hook's payload. */
const FIELDS: Record<string, string> = {
  event: 'hook_event_name',
  session: 'session_id',
  agent: 'agent_id',
  cwd: 'cwd',
  transcript: 'transcript_path',
  prompt: 'prompt',
  mode: 'permission_mode',
  source: 'source',
  tool: 'tool_name',
  id: 'tool_use_id',
  input: 'tool_input',
  response: 'tool_response',
  calls: 'tool_calls',
  error: 'error',
  duration: 'duration_ms',
};

export const RUNTIME_FOLDER = 'runtime';
export const HOOKS_FILE = join('hooks', 'hooks.json');

export function hookDefinitions(root: string, launcher: ServerCommand) {
  const group = ({ matcher, fields }: { matcher?: string; fields: string[] }) => {
    const input = Object.fromEntries(
      ['event', 'session', 'agent', 'cwd', 'transcript', ...fields].map((name) => [
        name,
        `\${${FIELDS[name] ?? name}}`,
      ]),
    );
    const server = `plugin:${PLUGIN_NAME}:${SERVER_NAME}`;
    return { matcher, hooks: [{ type: 'mcp_tool', server, tool: HOOK_TOOL, input, timeout: HOOK_TIMEOUT_SECONDS }] };
  };
  const hooks: Record<string, object[]> = Object.fromEntries(
    Object.entries(events).map(([event, groups]) => [event, groups.map(group)]),
  );

  const wake = (IS_WINDOWS ? wakeWithoutShell : wakeThroughShell)(launcher, join(root, RUNTIME_FOLDER, 'cli.js'));
  const waiter = { hooks: [{ type: 'command', ...wake, asyncRewake: true, timeout: WAITER_TIMEOUT_SECONDS }] };
  hooks.Stop?.push(waiter);
  // A wake uses its waiter up, and no Stop follows a turn that is interrupted or fails.
  hooks.UserPromptSubmit?.push(waiter);
  hooks.SessionStart?.push({ matcher: 'startup|resume|clear|fork', ...waiter });
  return { hooks };
}

const wakeThroughShell = (launcher: ServerCommand, cli: string) => ({
  command: `${throughShell(launcher, cli)} hook wake`,
});

/** On Windows the shell may be Git Bash or PowerShell, so no line would do for both. */
function wakeWithoutShell({ command, env: { ELECTRON_RUN_AS_NODE, ...env } }: ServerCommand, cli: string) {
  const args = [cli, 'hook', 'wake', ...Object.entries(env).flatMap(([name, value]) => ['--env', `${name}=${value}`])];
  if (!ELECTRON_RUN_AS_NODE || /\bnode\.exe$/i.test(command)) return { command, args };
  // Without this variable the editor's runtime would open a window.
  return {
    command: windowsProgram('cmd.exe'),
    args: ['/d', '/c', 'set', 'ELECTRON_RUN_AS_NODE=1&&', command, ...args],
  };
}

/** The plugin's JSON files, by their paths in it. It runs its own copy of the bundles, which outlives the extension's folder. */
export function pluginDefinition(root: string, env: Environment, tools?: string[]): Record<string, object> {
  const launcher = serverCommand(join(root, RUNTIME_FOLDER), env);
  const server = {
    ...launcher,
    env: { ...launcher.env, ORACLE_PLUGIN: '1', ...(tools && { ORACLE_TOOL_GROUPS: tools.join(',') }) },
  };
  return {
    '.mcp.json': { mcpServers: { [SERVER_NAME]: server } },
    [HOOKS_FILE]: hookDefinitions(root, launcher),
    // Last, because this file is what makes Claude Code load the folder.
    [join('.claude-plugin', 'plugin.json')]: {
      name: PLUGIN_NAME,
      version: VERSION,
      description: 'Agent Oracle: cache and message bus',
    },
  };
}
