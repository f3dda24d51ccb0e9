import type * as z from 'zod';
import type { CallerEvent } from '../core/bus/agents/caller';
import type { helloSchema } from './callSchemas';
import type { OPERATIONS } from './operations';

// JSON-RPC over a local socket. Each operation is a method that takes a `callSchema`; the hub sends `event` notifications.
// Clients of older releases stay connected across an update, so operations only ever gain optional arguments.

type Operations = typeof OPERATIONS;
export type OperationName = keyof Operations;
export type InputOf<Name extends OperationName> = z.input<Operations[Name]['input']>;
export type ResultOf<Name extends OperationName> = Awaited<ReturnType<Operations[Name]['run']>>;

export type Hello = z.input<typeof helloSchema>;

export type ChangeTopic = 'files' | 'messages' | 'agents' | 'tasks' | 'savings';

export type HubEvent =
  | CallerEvent
  | { type: 'changed'; topic: ChangeTopic }
  /** `by` is the version that it gives way to. A hub of the first release does not say. */
  | { type: 'stopping'; reason: StopReason; by?: string };

export type StopReason = 'asked' | 'idle' | 'superseded' | 'displaced';

/** The `data` of a JSON-RPC error. */
export interface RefusalData {
  code: string;
  suggestion: string;
}

export const REFUSED = -32000;
