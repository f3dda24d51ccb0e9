import type { Environment } from '../core/base/environment';
import { realPathOf } from '../core/base/paths';
import type { ClientFootprint } from '../core/workspace/footprint';
import { claudeConfigFolder } from './claude/settings';
import all from './footprints.generated.json';

export const clientFootprint = (env: Environment): ClientFootprint => ({
  ...all.workspace,
  configFolders: [realPathOf(claudeConfigFolder(env))],
  sessionVariables: new RegExp(`^(ORACLE_CLIENT|${all.sessionVariables.join('|')})$`),
});

export const isRunByAgent = (env: Environment): boolean => all.agentVariables.some((name) => env[name]);

/** The sessions that ran a command with this environment. */
export const sessionsThatRan = (env: Environment): string[] =>
  all.sessionIdVariables.flatMap((name) => env[name] || []);
