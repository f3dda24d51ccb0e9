import type { Environment } from '../core/base/environment';
import type { Settings } from '../core/settings/schema';
import type { PermissionRule } from '../core/workspace/permissions';
import type { HookAnswer, HookEvent } from './events';

/** What the user's settings for a client say, as they are now. */
export interface ClientSettings {
  rules: () => PermissionRule[];
  /** Whether a hook besides ours runs after `tool`. It may replace the result, to hide secrets for one. */
  hasOtherHookOn: (tool: string) => boolean;
}

/** All that our MCP server needs to know of the client that it serves. */
export interface AgentClient {
  /** The event is undefined for a hook that is not one of ours. Throws for a payload that makes no sense. */
  parseHook: (payload: unknown) => { event?: HookEvent; render: (answer: HookAnswer) => string };
  /** The id under which the hooks announced a call, from that call's `_meta`. */
  callIdOf: (meta: Record<string, unknown>) => string;
  /** The session that started a process with this environment. */
  sessionsIn: (env: Environment) => string[];
  /** Whether a person is there to see that a prompt was held, going by our server's environment. */
  isWatched: (env: Environment) => boolean;
  /** For a conversation in `folder`, of a session that began in `startFolder`. */
  settingsAt: (env: Environment, startFolder: string, folder: string) => ClientSettings;
  /** What a conversation carries before it uses any tool, if not every tool's schema. */
  overheadText?: (groups: Settings['toolGroups']) => string;
}

/** A client of which we know only that it speaks MCP. */
export const plainClient: AgentClient = {
  parseHook: () => ({ render: () => '' }),
  callIdOf: () => '',
  sessionsIn: () => [],
  isWatched: () => false,
  settingsAt: () => ({ rules: () => [], hasOtherHookOn: () => true }),
};
