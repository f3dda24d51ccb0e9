import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import picomatch from 'picomatch';
import * as z from 'zod';
import { Refusal } from '../../core/base/errors';
import { isJsonObject, readJsonFile } from '../../core/settings/jsonFile';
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
import { SETTINGS_NAMES, userFolder } from './permissions';

/** The last rule that matches wins, so ours go last. None is added over one that denies the tool, or that names it. */
const allowRule = (tool: string): Part => ({
  path: ['permission', tool],
  kind: 'member',
  isRule: true,
  isOurs: (action) => action === 'allow',
  wanted({ allowBus, env }, { permission }) {
    if (!allowBus) return allowBus === false ? [] : undefined;
    if (permission === 'allow' || permission === 'deny') return undefined;
    if (typeof permission === 'string') {
      const cure = `Write it as { "*": "${permission}" }, which means the same, and try again.`;
      throw new Refusal(
        'invalid_settings',
        `OpenCode's "permission" is one word, so no rule can be added to it.`,
        cure,
      );
    }
    // A project's rules come after the user's own.
    const usersOwn = SETTINGS_NAMES.map((name) => readJsonFile(join(userFolder(env), name)).value.permission);
    const rules = [...usersOwn, permission].flatMap((each) =>
      Object.entries(isJsonObject(each) ? each : { '*': each }).filter(([, action]) => action),
    );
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
  serverIn: z
    .object({ command: z.array(z.string()), environment: environmentSchema })
    .transform(({ command: [command = '', ...args], environment }) => ({ command, args, env: environment })),
  files({ env, project }) {
    const folder = project ?? userFolder(env);
    return [{ paths: [join(folder, SETTINGS_NAMES[0]), join(folder, SETTINGS_NAMES[1])], parts }];
  },
  notes: () => [],
  endOfTurn: (cwd) => ({ event: 'reply', id: 'doctor', session: 'doctor', cwd }),
};
