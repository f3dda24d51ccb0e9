import * as z from 'zod';
import type { Environment } from '../../core/base/environment';
import { isJsonObject, valueAt, type JsonObject } from '../../core/settings/jsonFile';
import catalogue from '../catalogue.generated.json';
import type { ServerCommand } from '../runtime';

/** Our server's name in every client's settings. */
export const ENTRY_NAME = 'oracle';

/** Longer than the longest wait for mail. */
export const TOOL_TIMEOUT_SECONDS = 660;

/** Longer than a hook waits for our server, with time for Node to start. */
export const HOOK_TIMEOUT_SECONDS = 10;

/** The bus tools, less any that can run a command. */
export const BUS_TOOLS = catalogue.tools
  .filter(({ group, hasSideEffects }) => group === 'bus' && !hasSideEffects)
  .map(({ name }) => name);

/** One project or, with none, all of the user's. */
export interface Scope {
  env: Environment;
  project?: string;
}

export interface Choices {
  server: ServerCommand;
  /** The copy of our bundles. */
  runtime: string;
  /** The line that a command hook runs. */
  hookCommand: string;
  env: Environment;
  /** Undefined leaves the rules as they are. */
  allowBus?: boolean;
}

/** What is ours at one path of a settings file: a member of an object, or some items of a list. */
export interface Part {
  path: string[];
  /** With `hooks`, the list has groups, and ours are among the `hooks` of one. */
  kind: 'member' | 'items' | 'hooks';
  /** What a new group has besides its hooks. */
  group?: object;
  /** Whether the groups after ours must keep their numbers when ours is removed. */
  keepsPositions?: boolean;
  /** An allow rule, which the user could have written just the same. It is ours only if the record says so. */
  isRule?: boolean;
  isOurs: (value: unknown) => boolean;
  /** What is to be there, given all that the file has. Undefined leaves it as it is. */
  wanted: (choices: Choices, settings: Record<string, unknown>) => unknown[] | undefined;
}

export interface SettingsFile {
  /** The one that names us is used, else the first that exists, else the first. */
  paths: [string, ...string[]];
  parts: Part[];
  /** What a new file starts from, if it needs anything. */
  skeleton?: string;
}

/** How one client is connected. */
export interface ClientSetup {
  /** Our server's entry, where it has one, is the first part of the first file. */
  files: (scope: Scope) => SettingsFile[];
  /** The server that such an entry starts. Left out where the extension offers the server. */
  serverIn?: z.ZodType<ServerCommand>;
  /** What the user has yet to do or should know, after connecting. */
  notes: (scope: Scope, choices: Pick<Choices, 'allowBus'>) => string[];
  /** Why our hooks would not run, if its settings show that. */
  whyHooksAreOff?: (scope: Scope, folder: string) => string | undefined;
  /** What it sends at the end of a turn, for the doctor to try. */
  endOfTurn: (folder: string) => Record<string, unknown>;
}

export const environmentSchema = z.record(z.string(), z.string()).default({});

/** The usual shape of a server's entry. */
export const serverSchema = z.object({ command: z.string(), args: z.array(z.string()), env: environmentSchema });

/** Whether a value names a file of our copy of the bundles. */
export const runsOur =
  (file: string) =>
  (value: unknown): boolean =>
    JSON.stringify(value).replaceAll('\\\\', '/').includes(`hub/runtime/${file}`);

/** What the user has added to our entry stays. `entry` is given that too. */
export const serverPart = (key: string, entry: (choices: Choices, earlier: JsonObject) => object): Part => ({
  path: [key, ENTRY_NAME],
  kind: 'member',
  isOurs: runsOur('mcp.js'),
  wanted(choices, settings) {
    const found = valueAt(settings, [key, ENTRY_NAME]);
    const earlier = isJsonObject(found) && runsOur('mcp.js')(found) ? found : {};
    return [JSON.parse(JSON.stringify({ ...earlier, ...entry(choices, earlier) })) as unknown];
  },
});

export const commandHookPart = (event: string, hook: (command: string) => object): Part => ({
  path: ['hooks', event],
  kind: 'items',
  isOurs: runsOur('hook.js'),
  wanted: ({ hookCommand }) => [hook(hookCommand)],
});

/** A list of the tools that need no approval. */
export const allowListPart = (path: string[], rules: string[]): Part => ({
  path,
  kind: 'items',
  isRule: true,
  isOurs: (rule) => rules.includes(rule as string),
  wanted: ({ allowBus }) => (allowBus === undefined ? undefined : allowBus ? rules : []),
});
