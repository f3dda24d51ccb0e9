import * as z from 'zod';
import type { ChangedUnderEdits } from '../../workspace/unsaved';
import type { Place } from '../../workspace/worktree';
import type { Claim } from '../claims/claims';
import type { RecentEdit } from '../claims/collisions';
import type { Message } from '../messages/messages';
import type { Workload } from '../tasks/brief';

export const placeSchema = z.object({
  project: z.string(),
  worktree: z.string(),
  root: z.string().optional(),
  branch: z.string().optional(),
});

export const introductionSchema = z.object({
  /**
   * `agent` is an MCP connection, `agentShell` a command that an agent ran, `script` any other command without
   * a terminal, and `person` the editor or an interactive terminal.
   */
  role: z.enum(['agent', 'agentShell', 'script', 'person']),
  /** The same across one process's reconnections. */
  instance: z.string(),
  /** Where its main conversation is. A call may say that it comes from elsewhere. */
  place: placeSchema.optional(),
  /** From ORACLE_AGENT_NAME. */
  chosenName: z.string().optional(),
  /** The client's sessions that it serves, or that it was run by. The last is the current one. */
  sessions: z.array(z.string()).default([]),
  /** What its hooks last said. Other clients have none. */
  activity: z.enum(['working', 'waiting', 'idle']).optional(),
  /** While it is waiting, what it asks permission for. These are the agent's words. */
  waitingFor: z.string().optional(),
  /** Its latest call in this turn, in words. */
  lastStep: z.string().optional(),
  /** What it went by before it had to reconnect: its own name first, then its subagents'. */
  names: z.array(z.string()).default([]),
});

/** What a client says about itself. It guards against mistakes, not against the user's own processes. */
export type Introduction = z.output<typeof introductionSchema>;

export type Activity = NonNullable<Introduction['activity']>;

/** One name's undelivered mail: the oldest, those of it that are worth a turn, and its turns of the last hour. */
export interface MailEvent {
  type: 'mail';
  name: string;
  messages: Message[];
  remaining: number;
  waking: Message[];
  wakes: number[];
}

export type CallerEvent =
  | { type: 'identity'; name: string | undefined; names: string[] }
  | MailEvent
  | { type: 'standing'; standing: Workload }
  | { type: 'claims'; claims: Claim[]; lapsed: Record<string, string[]> }
  | { type: 'unsaved'; paths: string[] }
  | ChangedUnderEdits
  /** The person has cleared these files or folders. */
  | { type: 'forget'; paths: string[] }
  | { type: 'edits'; edits: RecentEdit[] };

/** One live connection. */
export interface Caller extends Omit<Introduction, 'names'> {
  /** Its own name, once it has one. */
  name?: string;
  /** The process that will wake it. */
  waiter?: Caller;
  /** Runs from a wake until its hooks show that a turn has begun. */
  turnDue?: NodeJS.Timeout;
  hasRefusedWake?: boolean;
  /** For `oracle msg watch`: whose mail it acts on. */
  watched?: string;
  /** Puts a question to its process. Gives undefined if that fails or is slow. */
  ask?: (method: string, question: object) => Promise<unknown>;
  /** Where it registered each of its names. */
  placesByName: Map<string, Place | undefined>;
  lastActiveAt: number;
  push: (event: CallerEvent) => void;
}
