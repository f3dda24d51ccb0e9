import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import picomatch from 'picomatch';
import * as z from 'zod';
import { resolveFolder } from '../../core/base/paths';
import { isJsonObject } from '../../core/settings/jsonFile';
import {
  BUS_TOOLS,
  ENTRY_NAME,
  environmentSchema,
  runsOur,
  serverPart,
  TOOL_TIMEOUT_SECONDS,
  type ClientSetup,
  type Part,
} from '../setup/clientSetup';
import { json } from '../setup/formats';

export const SETTINGS_NAMES = ['opencode.json', 'opencode.jsonc'] as const;

/** The last rule that matches wins, so ours go last. None is added over one that denies the tool, or that names it. */
const allowRule = (tool: string): Part => ({
  path: ['permission', tool],
  kind: 'last',
  isOurs: (action) => action === 'allow',
  wanted({ allowBus }, { permission }) {
    if (!allowBus) return allowBus === false ? [] : undefined;
    const rules = Object.entries(isJsonObject(permission) ? permission : {});
    const [pattern, action] = rules.findLast(([each]) => each && picomatch.isMatch(tool, each)) ?? [];
    return pattern === tool || action === 'deny' ? undefined : ['allow'];
  },
});

const parts: Part[] = [
  serverPart('mcp', ({ server: { command, args, env } }) => ({
    type: 'local',
    command: [command, ...args],
    environment: env,
    timeout: TOOL_TIMEOUT_SECONDS * 1000,
  })),
  {
    path: ['plugin'],
    kind: 'items',
    isOurs: runsOur('opencode.mjs'),
    wanted: ({ runtime }) => [pathToFileURL(join(runtime, 'opencode.mjs')).href],
  },
  ...BUS_TOOLS.map((name) => allowRule(`${ENTRY_NAME}_${name}`)),
];

export const openCodeSetup: ClientSetup = {
  title: 'OpenCode',
  serverIn: z
    .object({ command: z.array(z.string()), environment: environmentSchema })
    .transform(({ command: [command = '', ...args], environment }) => ({ command, args, env: environment })),
  files({ env, project }) {
    const folder = project ?? join(resolveFolder(env.XDG_CONFIG_HOME || '~/.config'), 'opencode');
    return [{ paths: [join(folder, SETTINGS_NAMES[0]), join(folder, SETTINGS_NAMES[1])], format: json, parts }];
  },
  notes: () => [],
  endOfTurn: (cwd) => ({ event: 'reply', id: 'doctor', session: 'doctor', cwd }),
};
