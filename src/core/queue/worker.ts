// What the queue asks of a client: one turn of a conversation, with nobody watching.
import type { Environment } from '../base/environment';
import type { Job } from '../bus/tasks/job';
import type { PlanReport } from '../usage/plans';

export type WorkerEvent =
  | { type: 'session'; id: string }
  | { type: 'said'; text: string }
  /** `input` is all that tells it from another call. It may be told of more than once. `doing` is it in few words. */
  | { type: 'toolStarted'; id: string; call: string; doing?: string; input: string }
  | { type: 'toolEnded'; id: string; result: string }
  /** It has said that it will be quiet for this long, as before a retry. */
  | { type: 'waiting'; ms: number }
  /** What it was told of its plan. */
  | { type: 'plan'; report: PlanReport }
  /** Any other sign of life. */
  | { type: 'alive' };

/** What the client's own rules leave open. `other` is only ever refused, or granted by the person. */
export type Request = { command: string; folder?: string } | { paths: string[] } | { other: string };

export interface Turn {
  /** Where the worker is, the top of that worktree, and the user's own checkout. */
  folder: string;
  worktree: string;
  checkout: string;
  agent: string;
  /** The conversation to go on with. */
  session?: string;
  prompt: string;
  env: Environment;
  signal: AbortSignal;
  tell: (event: WorkerEvent) => void;
  allows: (request: Request) => boolean;
}

export interface Worker {
  client: string;
  /** As it was asked for, with any effort. */
  model?: string;
  /** By the user's rules for it in `checkout`. We show it no other file. */
  mayRead: (path: string, checkout: string) => boolean;
  /** Gives its last words, and throws if the turn did not end well, with `NO_ROOM` if its plan stopped it. By then its process has gone. */
  takeTurn: (turn: Turn) => Promise<string>;
  /** What a conversation carried at the end of its turn, if its logs tell. */
  cachedIn: (session: string) => Promise<Job['cached']>;
}

export const NO_ROOM = 'plan_limit';

export const REFUSED =
  'This is not allowed, and nobody is there to ask. Go on without it if you can. If you cannot, end your turn and say why.';
