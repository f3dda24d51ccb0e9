import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { Environment } from '../../core/base/environment';
import type { AgentLauncher, Launch } from '../launcher';
import { startOf, transcriptsIn } from '../transcriptFiles';
import { rolloutFolders } from './folders';

export const codexLauncher: AgentLauncher = {
  program: 'codex',
  sessionVariables: /^CODEX_((THREAD|SESSION|TOOL_CALL)_ID|CI)$/,

  argsFor(launch, env) {
    const { args, prompt } = launch;
    const session = args.some((arg) => /^(resume|fork)$/.test(arg)) ? undefined : latestSessionOf(launch, env);
    // The server that sessions share would start ours without this session's environment, which has the agent's name.
    const isInteractive = !args.some((arg) => /^(exec|e|--no-daemon|--remote)$/.test(arg));
    return [
      ...(isInteractive ? ['--no-daemon'] : []),
      ...args,
      ...(session ? ['resume', session] : []),
      '--',
      prompt(session !== undefined),
    ];
  },
};

/** Rollouts are in the order of their starts, and each one's name ends with its session. */
function latestSessionOf({ sessions, folder }: Launch, env: Environment): string | undefined {
  const [active = ''] = rolloutFolders(env);
  const rollouts = sessions.length > 0 && existsSync(active) ? transcriptsIn(active, []) : [];
  const found = rollouts.flatMap((path) => {
    const id = sessions.find((session) => basename(path).endsWith(`-${session}.jsonl`));
    return id && startOf(path).includes(`"cwd":${JSON.stringify(folder)}`) ? [id] : [];
  });
  return found.at(-1);
}
