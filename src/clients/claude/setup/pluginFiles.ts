import { join } from 'node:path';
import type { Environment } from '../../../core/base/environment';
import { VERSION } from '../../../core/base/version';
import { serverLauncher, type Launcher } from '../../runtime';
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

export function hookDefinitions(root: string, { command, args, env }: Launcher) {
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

  // A command hook takes no environment, so ours go through a shell.
  const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;
  const variables = Object.entries(env).map(([name, value]) => `${name}=${quote(value)} `);
  const words = [command, ...args.slice(0, -1), join(root, RUNTIME_FOLDER, 'cli.js')];
  const script = `${variables.join('')}exec ${words.map(quote).join(' ')} hook wake`;
  const waiter = { hooks: [{ type: 'command', command: script, asyncRewake: true, timeout: WAITER_TIMEOUT_SECONDS }] };
  hooks.Stop?.push(waiter);
  hooks.SessionStart?.push({ matcher: 'startup|resume|clear|fork', ...waiter });
  return { hooks };
}

/** The plugin's JSON files, by their paths in it. It runs its own copy of the bundles, which outlives the extension's folder. */
export function pluginDefinition(root: string, env: Environment): Record<string, object> {
  const launcher = serverLauncher(join(root, RUNTIME_FOLDER), env);
  const server = { ...launcher, env: { ...launcher.env, ORACLE_PLUGIN: '1' } };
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
