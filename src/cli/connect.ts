import type { RoomNote } from '../core/bus/rooms/routing';
import { findPlace } from '../core/workspace/worktree';
import { HubClient } from '../hub/client';
import type { Hello } from '../hub/protocol';
import { warn } from './terminal';

/** Variables that coding agents set for the commands that they run. */
const AGENT_VARIABLES = [
  'CLAUDECODE',
  'CLAUDE_CODE_SESSION_ID',
  'CODEX_THREAD_ID',
  'CODEX_SANDBOX',
  'GEMINI_CLI',
  'OPENCODE',
  'CURSOR_AGENT',
];

function roleOfThisCommand(): Hello['role'] {
  if (AGENT_VARIABLES.some((name) => process.env[name])) return 'agentShell';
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
    sessions: env.CLAUDE_CODE_SESSION_ID ? [env.CLAUDE_CODE_SESSION_ID] : [],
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
