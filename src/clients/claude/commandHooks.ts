import { json } from 'node:stream/consumers';
import * as z from 'zod';
import type { Environment } from '../../core/base/environment';

// The few hooks that run as commands, and not through our server.

/** What makes Claude Code wake the session and show it our standard error. */
export const WAKE_EXIT_CODE = 2;

const text = z.string().optional();
const inputSchema = z
  .looseObject({
    session_id: text,
    transcript_path: text.catch(undefined),
    hook_event_name: text,
    stop_hook_active: z.boolean().optional(),
  })
  .catch({});

/** Empty if it is no JSON, or if a person ran the command. */
const readJsonInput = async (stdin: NodeJS.ReadStream): Promise<unknown> =>
  stdin.isTTY ? {} : json(stdin).catch(() => ({}));

export async function readHookInput(stdin: NodeJS.ReadStream) {
  const input = inputSchema.parse(await readJsonInput(stdin));
  return {
    session: input.session_id,
    transcript: input.transcript_path,
    isStart: input.hook_event_name === 'SessionStart',
    wasContinued: input.stop_hook_active,
    isFromEditor: isFromEditor(input),
  };
}

export const continueTurn = (reason: string): string => JSON.stringify({ decision: 'block', reason });

/** A one-shot `claude -p` prints nothing until its hooks have ended, so nobody waits unless a person attends. */
export const mayWait = (env: Environment): boolean => (env.ORACLE_WAKE || env.CLAUDE_CODE_SESSION_ATTENDED) === '1';

/** Cursor and VS Code's chat load Claude Code's hooks too, but would not show the model what ours answer. */
function isFromEditor(input: Record<string, unknown>): boolean {
  const isVsCode =
    'timestamp' in input && /^(Stop|SessionStart)$/.test(String(input.hook_event_name ?? input.hookEventName));
  return isVsCode || 'cursor_version' in input || 'conversation_id' in input;
}
