import { join } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../../core/base/environment';
import { listFolder } from '../../core/base/paths';
import { statOf } from '../../core/base/stamp';
import { readJsonFile } from '../../core/settings/jsonFile';
import { withoutMentions, type AgentLauncher } from '../launcher';
import { pluginFolder } from './setup/pluginFolder';
import { isFolderFor, transcriptsFolder } from './transcripts';

export const claudeLauncher: AgentLauncher = {
  program: 'claude',
  sessionVariables:
    /^(CLAUDECODE|CLAUDE_(PID|PROJECT_DIR|PLUGIN_.*|CODE_(SESSION_.*|ENTRYPOINT|EXECPATH|CHILD_SESSION)))$/,
  isConnected: (env) => pluginFolder(env).readReceipt() !== undefined,

  argsFor({ folder, checkout, sessions, prompt, args }, env) {
    const isOwnChoice = args.some((arg) => /^(-[rc]|--resume|--continue|--session-id)($|=)/.test(arg));
    const session = isOwnChoice ? undefined : latestSessionIn(folder, sessions, env);
    // The prompt comes first, since a flag such as --allowedTools takes all that follows it.
    return [
      withoutMentions(prompt(session !== undefined)),
      ...(session ? ['--resume', session] : []),
      ...restrictionsOf(checkout, folder),
      ...args,
    ];
  },
};

const rules = z.array(z.string()).catch([]);
const restrictions = z.object({ permissions: z.object({ deny: rules, ask: rules }).catch({ deny: [], ask: [] }) });
const restrictionsIn = (folder: string) =>
  restrictions.parse(readJsonFile(join(folder, '.claude', 'settings.json')).value).permissions;

/** In a worktree Claude Code still reads the checkout's settings.local.json, but not what is uncommitted of its settings.json. */
export function restrictionsOf(checkout: string, folder: string, settings?: object): string[] {
  const wanted = restrictionsIn(checkout);
  const present = restrictionsIn(folder);
  const missing = (kind: 'deny' | 'ask') => wanted[kind].filter((rule) => !present[kind].includes(rule));
  const ask = missing('ask');
  return [
    ...missing('deny').map((rule) => `--disallowedTools=${rule}`),
    ...(ask.length > 0 || settings ? [`--settings=${JSON.stringify({ ...settings, permissions: { ask } })}`] : []),
  ];
}

/** Claude Code resumes a session only in the folder in which it began, and only until it has cleaned up the transcript. */
function latestSessionIn(folder: string, sessions: string[], env: Environment): string | undefined {
  const root = transcriptsFolder(env);
  const projects = listFolder(root).filter((name) => isFolderFor(name, folder));
  const found = projects.flatMap((project) =>
    sessions.flatMap((id) => {
      const stats = /^[\w-]+$/.test(id) ? statOf(join(root, project, `${id}.jsonl`)) : undefined;
      return stats ? [{ id, changedAt: Number(stats.mtimeMs) }] : [];
    }),
  );
  return found.sort((a, b) => b.changedAt - a.changedAt)[0]?.id;
}
