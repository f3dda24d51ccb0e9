import { isRunByAgent, sessionsThatRan } from '../clients/footprint';
import type { RoomNote } from '../core/bus/rooms/routing';
import { WORKER_VARIABLE } from '../core/workspace/strays';
import { findPlace } from '../core/workspace/worktree';
import { HubClient } from '../hub/client';
import type { Hello } from '../hub/protocol';
import { warn } from './terminal';

/** Mail from the person carries their authority with every agent, so that still takes a terminal. */
const SCRIPTS_ACT_FOR_THE_PERSON = ['task', 'queue', 'status'];

function roleOfThisCommand(): Hello['role'] {
  const { env, argv, stdin, stdout, stderr } = process;
  if (isRunByAgent(env) || env[WORKER_VARIABLE]) return 'agentShell';
  // A command that `msg watch` runs has the terminal, but it speaks for a message and not for the person.
  if (env.ORACLE_MSG_ID ?? env.ORACLE_NOT_THE_USER) return 'script';
  const isTerminal = stdout.isTTY || (stderr.isTTY && stdin.isTTY);
  return isTerminal || (SCRIPTS_ACT_FOR_THE_PERSON.includes(argv[2] ?? '') && !env.ORACLE_AGENT_NAME)
    ? 'person'
    : 'script';
}

/** On standard error, so that `--json` stays as it is. */
function sayRoomNote(result: unknown): void {
  const roomNote = (result as RoomNote | undefined)?.roomNote;
  if (roomNote) warn(roomNote);
}

/** Runs `action` with a connection to the hub. */
export async function withHub<Result>(
  action: (hub: HubClient) => Promise<Result>,
  hello: Partial<Hello> = {},
): Promise<Result> {
  const { env } = process;
  const introduce = () => ({
    role: roleOfThisCommand(),
    place: findPlace(process.cwd()),
    chosenName: env.ORACLE_AGENT_NAME || undefined,
    sessions: sessionsThatRan(env),
    ...hello,
  });
  const hub = new HubClient({ env, runtimeFolder: __dirname, introduce });
  try {
    const result = await action(hub);
    sayRoomNote(result);
    return result;
  } finally {
    hub.close();
  }
}

/** For a command that makes only one call. */
export const callHub: HubClient['call'] = (name, input, options) => withHub((hub) => hub.call(name, input, options));
