import { once } from 'node:events';
import type { Environment } from '../core/base/environment';
import { Refusal } from '../core/base/errors';
import { findProgram } from '../core/workspace/programs';
import { startProgram } from '../core/workspace/runProcess';
import { claudeLauncher } from './claude/launcher';
import { codexLauncher } from './codex/launcher';
import { geminiLauncher } from './gemini/launcher';
import type { AgentLauncher, Launch } from './launcher';
import { openCodeLauncher } from './opencode/launcher';

/** By the name that `oracle task start --client` takes. */
export const LAUNCHERS = {
  claude: claudeLauncher,
  codex: codexLauncher,
  gemini: geminiLauncher,
  opencode: openCodeLauncher,
} satisfies Record<string, AgentLauncher>;

export type LauncherName = keyof typeof LAUNCHERS;

/** Those that are installed, and connected for a session in `checkout`. */
export const readyClients = (env: Environment, checkout: string): LauncherName[] =>
  (Object.keys(LAUNCHERS) as LauncherName[]).filter(
    (name) => findProgram(LAUNCHERS[name].program, env) && !LAUNCHERS[name].whyUnconnected(env, checkout),
  );

/** Throws unless the client is installed. `run` runs it in this terminal, and gives its exit code. */
export function findClient(name: LauncherName, env: Environment) {
  const launcher: AgentLauncher = LAUNCHERS[name];
  const program = findProgram(launcher.program, env);
  if (!program) {
    const cure = `${launcher.install}, or only prepare the worktree, with --no-launch.`;
    throw new Refusal('no_client', `${launcher.program} is not on PATH.`, cure);
  }
  const isInherited = (variable: string) =>
    !variable.startsWith('ELECTRON_') &&
    !Object.values(LAUNCHERS).some(({ sessionVariables }) => sessionVariables.test(variable));
  const inherited = Object.fromEntries(Object.entries(env).filter(([variable]) => isInherited(variable)));

  const run = async (launch: Launch): Promise<number> => {
    const own = {
      ...inherited,
      ...(await launcher.carrySettings?.(launch, env)),
      PWD: launch.folder,
      ORACLE_AGENT_NAME: launch.agent,
    };
    const child = startProgram(program, await launcher.argsFor(launch, env), {
      cwd: launch.folder,
      env: own,
      stdio: 'inherit',
    });
    // Ctrl-C reaches the client from the terminal, and is its to answer.
    const handlers = {
      SIGINT: () => undefined,
      SIGTERM: () => child.kill('SIGTERM'),
      SIGHUP: () => child.kill('SIGHUP'),
    };
    for (const [signal, handler] of Object.entries(handlers)) process.on(signal, handler);
    const [exitCode] = (await once(child, 'exit')) as [number | null];
    for (const [signal, handler] of Object.entries(handlers)) process.off(signal, handler);
    return exitCode ?? 1;
  };
  return { run, whyUnconnected: (checkout: string) => launcher.whyUnconnected(env, checkout) };
}
