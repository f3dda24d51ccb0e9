import { json } from 'node:stream/consumers';
import * as z from 'zod';
import type { Environment } from '../../core/base/environment';

// The few hooks that run as commands, and not through our server.

/** What makes Claude Code wake the session and show it our standard error. */
export const WAKE_EXIT_CODE = 2;

const inputSchema = z.object({ session_id: z.string().optional(), stop_hook_active: z.boolean().optional() }).catch({});

export async function readHookInput(stdin: NodeJS.ReadStream) {
  const { session_id, stop_hook_active } = inputSchema.parse(stdin.isTTY ? {} : await json(stdin).catch(() => ({})));
  return { session: session_id, wasContinued: stop_hook_active };
}

export const continueTurn = (reason: string): string => JSON.stringify({ decision: 'block', reason });

/** A one-shot `claude -p` prints nothing until its hooks have ended, so nobody waits unless a person attends. */
export const mayWait = (env: Environment): boolean => (env.ORACLE_WAKE || env.CLAUDE_CODE_SESSION_ATTENDED) === '1';
