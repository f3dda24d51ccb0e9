import { join } from 'node:path';
import { readJsonFile, valueAt } from '../../core/settings/jsonFile';
import {
  allowListPart,
  BUS_TOOLS,
  commandHookPart,
  ENTRY_NAME,
  HOOK_TIMEOUT_SECONDS,
  serverPart,
  serverSchema,
  TOOL_TIMEOUT_SECONDS,
  type ClientSetup,
  type Scope,
} from '../setup/clientSetup';
import { SUBAGENT_TOOL } from './client';
import { geminiHome } from './folders';

/** Each starts a process, so each is matched as narrowly as it can be. */
const MATCHERS = {
  SessionStart: 'clear',
  BeforeAgent: '*',
  BeforeTool: `^${SUBAGENT_TOOL}$`,
  Notification: '*',
  AfterTool: '*',
  AfterAgent: '*',
};

const parts = [
  serverPart('mcpServers', ({ server }) => ({ ...server, timeout: TOOL_TIMEOUT_SECONDS * 1000 })),
  ...Object.entries(MATCHERS).map(([event, matcher]) => ({
    ...commandHookPart(event, (command) => ({
      name: 'agent-oracle',
      type: 'command',
      command,
      timeout: HOOK_TIMEOUT_SECONDS * 1000,
    })),
    kind: 'hooks' as const,
    group: { matcher },
  })),
  allowListPart(
    ['tools', 'allowed'],
    BUS_TOOLS.map((name) => `mcp_${ENTRY_NAME}_${name}`),
  ),
];

const pathOf = ({ env, project }: Scope) => join(project ? join(project, '.gemini') : geminiHome(env), 'settings.json');
const settingOf = (scope: Scope, path: string[]) => valueAt(readJsonFile(pathOf(scope)).value, path);

export const geminiSetup: ClientSetup = {
  serverIn: serverSchema,
  files: (scope) => [{ paths: [pathOf(scope)], parts }],
  notes({ env, project }, { allowBus }) {
    const hidesOwn = project && allowBus && settingOf({ env }, ['tools', 'allowed']);
    return [
      'Gemini CLI starts our server only in a folder that you have trusted.',
      ...(hidesOwn ? ['In this project, its tools.allowed takes the place of the list in your own settings.'] : []),
    ];
  },
  whyHooksAreOff({ env }, project) {
    const setting = (name: string) =>
      [{ env, project }, { env }].map((scope) => settingOf(scope, ['hooksConfig', name]));
    if (setting('enabled').find((value) => value !== undefined) === false)
      return 'hooksConfig.enabled is false in its settings.';
    return setting('disabled').flat().includes('agent-oracle')
      ? 'They are in hooksConfig.disabled, in its settings.'
      : undefined;
  },
  endOfTurn: (cwd) => ({ hook_event_name: 'AfterAgent', session_id: 'doctor', cwd }),
};
