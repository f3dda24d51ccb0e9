// The one way in which a task gets an agent in a terminal, for the command line and the editor.
import { once } from 'node:events';
import { action } from '../core/base/actions';
import type { Environment } from '../core/base/environment';
import { Refusal } from '../core/base/errors';
import type { WorkContext } from '../core/work/context';
import { firstPrompt } from '../core/work/firstPrompt';
import { startTask, type Started, type StartOptions } from '../core/work/start';
import { findProgram } from '../core/workspace/programs';
import { startProgram } from '../core/workspace/runProcess';
import { endStraysIn, markFor } from '../core/workspace/strays';
import { claude } from './claude/descriptor';
import { clientNamed, clientsWith } from './clients';
import type { With } from './descriptor';
import type { Launch, Site } from './launcher';
import { connectionsAt } from './setup/connection';
import { copySettings } from './setup/projectSettings';

export type Launchable = With<'launcher'>;

const isConnected = ({ setup, ...client }: Launchable, env: Environment, project: string) =>
  setup ? connectionsAt({ ...client, setup }, { env, project }).length > 0 : client.launcher.isConnected?.(env);

export interface ClientChoice {
  client?: string;
  /** Asked where none is named, and several are installed and connected. */
  choose?: (ready: Launchable[]) => Promise<Launchable>;
}

/** Throws unless it is installed. */
export async function findClient(
  { env, folder }: Pick<WorkContext, 'env' | 'folder'>,
  choice: ClientChoice,
  { isForQueue = false } = {},
) {
  const all = clientsWith('launcher');
  const installed = all.filter((each) => findProgram(each.launcher.program, env));
  const ready = choice.client
    ? [clientNamed(all, choice.client)]
    : installed.filter((each) => isConnected(each, env, folder));
  const client = ready.length > 1 && choice.choose ? await choice.choose(ready) : (ready[0] ?? installed[0] ?? claude);
  const program = findProgram(client.launcher.program, env);
  if (program) return { client, program };
  const message = `${client.launcher.program} is not on PATH.`;
  throw new Refusal('no_client', message, `Install ${client.title}.`, ...(isForQueue ? [] : [action('onlyPrepare')]));
}

/** Gives the task its worktree, and the means to run its agent. `onUnconnected` may throw, before anything is made. */
export async function startAgent(
  context: WorkContext,
  options: Omit<StartOptions, 'isLaunched'> & ClientChoice & { onUnconnected: (refusal: Refusal) => void },
) {
  const { env, folder } = context;
  // The queue's conversation can be resumed only in its own client.
  const { job } = (await context.hub.call('getTask', { id: options.id })).task;
  const { client, program } = await findClient(context, {
    ...options,
    client: options.client ?? (options.isFresh ? undefined : job?.client),
  });
  const message = `${client.title} is not connected, so the agent cannot hand in its work.`;
  if (!isConnected(client, env, folder))
    options.onUnconnected(new Refusal('not_connected', message, action('connectClient', client.name)));
  const started = await startTask(context, { ...options, isLaunched: true });
  return { started, client, run: (given: Pick<Launch, 'args' | 'warn'>) => run(client, program, started, given, env) };
}

/** Sees to it that the checkout's own settings hold in the worktree too, and gives the agent's environment. */
export async function environmentFor({ setup, ...client }: Launchable, launch: Site, env: Environment) {
  const isInherited = (name: string) =>
    !name.startsWith('ELECTRON_') &&
    !clientsWith('launcher').some(({ launcher }) => launcher.sessionVariables.test(name));
  const carried = client.launcher.carrySettings?.(launch, env);
  if (setup && !carried) await copySettings({ ...client, setup }, launch, env);
  const inherited = Object.fromEntries(Object.entries(env).filter(([name]) => isInherited(name)));
  return { ...inherited, ...carried, PWD: launch.folder };
}

/** In this terminal. Gives its exit code. */
async function run(
  client: Launchable,
  program: string,
  started: Started,
  given: Pick<Launch, 'args' | 'warn'>,
  env: Environment,
) {
  const launch = { ...started, ...given, prompt: (isResumed: boolean) => firstPrompt(started, isResumed) };
  const own = {
    ...markFor(launch.worktree),
    PORT: launch.port?.toString() ?? env.PORT,
    ORACLE_AGENT_NAME: launch.agent,
  };
  const options = {
    cwd: launch.folder,
    env: { ...(await environmentFor(client, launch, env)), ...own },
    stdio: 'inherit' as const,
  };
  const child = startProgram(program, await client.launcher.argsFor(launch, env), options);
  // Ctrl-C reaches the client from the terminal, and is its to answer.
  const handlers = {
    SIGINT: () => undefined,
    SIGTERM: () => child.kill('SIGTERM'),
    SIGHUP: () => child.kill('SIGHUP'),
  };
  for (const [signal, handler] of Object.entries(handlers)) process.on(signal, handler);
  const [exitCode] = (await once(child, 'exit')) as [number | null];
  for (const [signal, handler] of Object.entries(handlers)) process.off(signal, handler);
  endStraysIn(launch.worktree);
  return exitCode ?? 1;
}
