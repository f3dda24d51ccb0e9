import { join } from 'node:path';
import { resolveFolder } from '../../core/base/paths';
import {
  allowListPart,
  BUS_TOOLS,
  commandHookPart,
  ENTRY_NAME,
  HOOK_TIMEOUT_SECONDS,
  serverPart,
  serverSchema,
  type ClientSetup,
} from '../setup/clientSetup';

const hooks = ['beforeSubmitPrompt', 'postToolUse', 'stop'].map((event) =>
  commandHookPart(event, (command) => ({ command, timeout: HOOK_TIMEOUT_SECONDS })),
);
const allowList = allowListPart(
  ['mcpAllowlist'],
  BUS_TOOLS.map((name) => `${ENTRY_NAME}:${name}`),
);

export const cursorSetup: ClientSetup = {
  serverIn: serverSchema,
  files({ project = resolveFolder('~') }) {
    const paths = (name: string): [string] => [join(project, '.cursor', name)];
    return [
      { paths: paths('mcp.json'), parts: [serverPart('mcpServers', ({ server }) => server)] },
      { paths: paths('hooks.json'), parts: hooks, skeleton: '{\n  "version": 1\n}\n' },
      { paths: paths('permissions.json'), parts: [allowList] },
    ];
  },
  notes: (_, { allowBus }) =>
    allowBus ? ["The list in permissions.json takes the place of the MCP allowlist in Cursor's own settings."] : [],
  endOfTurn: (cwd) => ({
    hook_event_name: 'stop',
    status: 'completed',
    conversation_id: 'doctor',
    workspace_roots: [cwd],
  }),
};
