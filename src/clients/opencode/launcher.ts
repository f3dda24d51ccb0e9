import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../core/base/environment';
import { loadEngine } from '../../core/storage/engine';
import { withoutMentions, type AgentLauncher, type Launch } from '../launcher';
import { withDatabase } from './database';
import { databasePath } from './folders';
import { SETTINGS_NAMES } from './permissions';

export const openCodeLauncher: AgentLauncher = {
  program: 'opencode',
  sessionVariables: /^(OPENCODE|OPENCODE_PID|ORACLE_SESSION)$/,

  // OpenCode merges this file with the worktree's own.
  carrySettings: ({ checkout }, env) => ({
    OPENCODE_CONFIG:
      env.OPENCODE_CONFIG ?? SETTINGS_NAMES.map((name) => join(checkout, name)).find((path) => existsSync(path)),
  }),

  async argsFor(launch, env) {
    const { args, prompt } = launch;
    const isOwnChoice = args.some((arg) => /^(-[sc]|--session|--continue)($|=)/.test(arg));
    const session = isOwnChoice ? undefined : await latestSessionOf(launch, env).catch(() => undefined);
    const text = withoutMentions(prompt(session !== undefined));
    const resume = session ? ['--session', session] : [];
    return args[0] === 'run' ? ['run', text, ...resume, ...args.slice(1)] : ['--prompt', text, ...resume, ...args];
  },
};

async function latestSessionOf({ sessions, folder }: Launch, env: Environment): Promise<string | undefined> {
  if (!sessions.some((id) => id.startsWith('ses_'))) return undefined;
  const query = 'SELECT id FROM session WHERE directory = ? ORDER BY time_updated DESC';
  const found = withDatabase(databasePath(env), await loadEngine(__dirname), (sql) =>
    sql.all<{ id: string }>(query, folder),
  );
  return found.find(({ id }) => sessions.includes(id))?.id;
}
