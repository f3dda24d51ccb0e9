import { join } from 'node:path';
import events from '../../../hooks/events.json';
import { HOOK_TOOL, PLUGIN_NAME, SERVER_NAME } from '../../core/claude/settings';
import type { Environment } from '../../core/stateFolder';
import { VERSION } from '../../core/version';
import { launcher } from './runtime';

/** Longer than any hook of ours takes. If the server hangs, the client waits this long and goes on without us. */
const HOOK_TIMEOUT_SECONDS = 2;

/** Our names for the fields of a hook's payload. */
const FIELDS: Record<string, string> = {
  event: 'hook_event_name',
  session: 'session_id',
  agent: 'agent_id',
  cwd: 'cwd',
  mode: 'permission_mode',
  source: 'source',
  tool: 'tool_name',
  id: 'tool_use_id',
  input: 'tool_input',
  response: 'tool_response',
  calls: 'tool_calls',
};

export const RUNTIME_FOLDER = 'runtime';
export const HOOKS_FILE = join('hooks', 'hooks.json');

export function hookDefinitions() {
  const group = ({ matcher, fields }: { matcher?: string; fields: string[] }) => {
    const input = Object.fromEntries(
      ['event', 'session', 'agent', ...fields].map((name) => [name, `\${${FIELDS[name] ?? name}}`]),
    );
    const server = `plugin:${PLUGIN_NAME}:${SERVER_NAME}`;
    return { matcher, hooks: [{ type: 'mcp_tool', server, tool: HOOK_TOOL, input, timeout: HOOK_TIMEOUT_SECONDS }] };
  };
  return { hooks: Object.fromEntries(Object.entries(events).map(([event, groups]) => [event, groups.map(group)])) };
}

/** The plugin's JSON files, by their paths in it. It runs its own copy of the bundles, which outlives the extension's folder. */
export function pluginDefinition(root: string, env: Environment): Record<string, object> {
  const { command, env: variables } = launcher(env);
  const server = { command, args: [join(root, RUNTIME_FOLDER, 'mcp.js')], env: { ...variables, ORACLE_PLUGIN: '1' } };
  return {
    '.mcp.json': { mcpServers: { [SERVER_NAME]: server } },
    [HOOKS_FILE]: hookDefinitions(),
    // Last, because this file is what makes Claude Code load the folder.
    [join('.claude-plugin', 'plugin.json')]: {
      name: PLUGIN_NAME,
      version: VERSION,
      description: 'Agent Oracle: cache and message bus',
    },
  };
}
