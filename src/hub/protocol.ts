import type * as z from 'zod';
import type { CallerEvent, Introduction } from '../core/bus/agents/caller';
import type { Place } from '../core/workspace/worktree';
import type { OPERATIONS } from './operations';

// JSON-RPC over a local socket. Each operation is a method that takes a `Call`; the hub sends `event` notifications.
// Clients of older releases stay connected across an update, so operations only ever gain optional arguments.

type Operations = typeof OPERATIONS;
export type OperationName = keyof Operations;
export type InputOf<Name extends OperationName> = z.input<Operations[Name]['input']>;
export type ResultOf<Name extends OperationName> = Awaited<ReturnType<Operations[Name]['run']>>;

export interface Call {
  /** The same for each resend of one call. */
  request: string;
  ageMs?: number;
  place?: Place;
  input: unknown;
}

/** The first call on every connection. */
export interface Hello extends Partial<Introduction> {
  role: Introduction['role'];
  version: string;
  cacheFolder: string;
  /** Where its environment overrides the setting. */
  mostCacheEntries?: number;
  /** Whether it wants to hear of every change, as an editor does. */
  watches?: boolean;
  /** It only looks, so an older hub need not step down for it. */
  passive?: boolean;
}

export type ChangeTopic = 'files' | 'messages' | 'agents' | 'tasks' | 'savings';

export type HubEvent = CallerEvent | { type: 'changed'; topic: ChangeTopic } | { type: 'stopping'; reason: StopReason };

export type StopReason = 'asked' | 'idle' | 'superseded' | 'displaced';

/** The `data` of a JSON-RPC error. */
export interface RefusalData {
  code: string;
  suggestion: string;
}

export const REFUSED = -32000;
