import { join } from 'node:path';
import { toml } from '../../core/settings/formats';
import { readJsonFile, valueAt } from '../../core/settings/jsonFile';
import { readSettingsText } from '../../core/settings/textFile';
import { HOOK_TOOL } from '../claude/settings';
import {
  BUS_TOOLS,
  ENTRY_NAME,
  serverPart,
  serverSchema,
  TOOL_TIMEOUT_SECONDS,
  type ClientSetup,
  type Part,
  type Scope,
} from '../setup/clientSetup';
import { valuesAt } from '../setup/settingsEdit';
import { codexHome } from './folders';

/** If our server hangs, Codex waits this long and goes on without us. */
const HOOK_TIMEOUT_SECONDS = 3;

/** The fields that each hook passes, besides the common ones. Codex fails a hook that names one which it lacks. */
const HOOKS: Record<string, { fields: string[]; matcher?: string }> = {
  UserPromptSubmit: { fields: [] },
  PermissionRequest: { fields: ['tool_name', 'tool_input'] },
  PostToolUse: { fields: ['tool_name', 'tool_input', 'tool_response'] },
  PreCompact: { fields: [] },
  SessionStart: { fields: ['source'], matcher: 'clear|compact' },
  Stop: { fields: [] },
  Interrupt: { fields: [] },
};

/** They name no path and no version, so the user's trust in them outlasts our updates. */
const hookParts = Object.entries(HOOKS).map(([event, { fields, ...matcher }]): Part => {
  const names = ['hook_event_name', 'session_id', 'cwd', 'transcript_path', ...fields];
  const input = Object.fromEntries(names.map((name) => [name, `\${${name}}`]));
  const hook = { type: 'mcp_tool', server: ENTRY_NAME, tool: HOOK_TOOL, input, timeout: HOOK_TIMEOUT_SECONDS };
  return {
    path: ['hooks', event],
    kind: 'hooks',
    group: matcher,
    // Codex knows the hooks that the user trusts by their positions.
    keepsPositions: true,
    isOurs: (value) => valueAt(value, ['server']) === ENTRY_NAME && valueAt(value, ['tool']) === HOOK_TOOL,
    wanted: () => [hook],
  };
});

const server = serverPart('mcp_servers', ({ server: launcher }, { env_vars: passed }) => ({
  ...launcher,
  tool_timeout_sec: TOOL_TIMEOUT_SECONDS,
  // Codex hands a server only the variables that are listed.
  env_vars: [
    ...new Set([
      'ORACLE_AGENT_NAME',
      'ORACLE_QUEUED',
      'CODEX_HOME',
      ...(Array.isArray(passed) ? (passed as unknown[]) : []),
    ]),
  ],
}));

const allowRules = BUS_TOOLS.map((name): Part => ({
  path: [...server.path, 'tools', name],
  kind: 'member',
  isRule: true,
  isOurs: (rule) => valueAt(rule, ['approval_mode']) === 'approve',
  wanted: ({ allowBus }) => (allowBus === undefined ? undefined : allowBus ? [{ approval_mode: 'approve' }] : []),
}));

const snakeCase = (name: string) => name.replace(/\B[A-Z]/g, '_$&').toLowerCase();

const folderOf = ({ env, project }: Scope) => (project ? join(project, '.codex') : codexHome(env));

const TRUST_HOOKS =
  'Codex runs our hooks once you have trusted them in its /hooks screen. Until then it delivers no mail.';

export const codexSetup: ClientSetup = {
  serverIn: serverSchema,
  files: (scope) => [
    { paths: [join(folderOf(scope), 'config.toml')], parts: [server, ...allowRules] },
    { paths: [join(folderOf(scope), 'hooks.json')], parts: hookParts },
  ],
  notes: ({ project }) => [
    ...(project ? ['Codex reads these files once you have trusted the project.'] : []),
    TRUST_HOOKS,
  ],
  whyHooksAreOff(scope) {
    const settings = toml.parse(readSettingsText(join(codexHome(scope.env), 'config.toml')));
    if (valueAt(settings, ['features', 'hooks']) === false) return 'features.hooks is false in its config.toml.';
    const path = join(folderOf(scope), 'hooks.json');
    const hooks = readJsonFile(path).value;
    const keys = hookParts.flatMap((part) =>
      valuesAt(hooks, part)
        .filter(({ value }) => part.isOurs(value))
        .map(({ path: [, event, group, , index] }) => [path, snakeCase(String(event)), group, index].join(':')),
    );
    return keys.every((key) => valueAt(settings, ['hooks', 'state', key, 'trusted_hash'])) ? undefined : TRUST_HOOKS;
  },
  endOfTurn: (cwd) => ({ hook_event_name: 'Stop', session_id: 'doctor', cwd }),
};
