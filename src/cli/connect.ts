import { isRunByAgent, sessionsThatRan } from '../clients/footprint';
import type { RoomNote } from '../core/bus/rooms/routing';
import { findPlace } from '../core/workspace/worktree';
import { HubClient } from '../hub/client';
import type { Hello } from '../hub/protocol';
import { warn } from './terminal';

function roleOfThisCommand(): Hello['role'] {
  if (isRunByAgent(process.env)) return 'agentShell';
  // A command that `msg watch` runs has the terminal, but it speaks for a message and not for the person.
  if (process.env.ORACLE_MSG_ID) return 'script';
  return process.stdout.isTTY || (process.stderr.isTTY && process.stdin.isTTY) ? 'person' : 'script';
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
