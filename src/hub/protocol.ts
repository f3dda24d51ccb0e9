import type * as z from 'zod';
import type { CallerEvent } from '../core/bus/agents/caller';
import type { helloSchema } from './callSchemas';
import type { OPERATIONS } from './operations';

// JSON-RPC over a local socket. Each operation is a method that takes a `callSchema`; the hub sends `event` notifications.

/** Raise it in a release that changes any operation or event. Only `prove`, `hello`, `status` and `stop` outlast that. */
export const PROTOCOL = 3;

type Operations = typeof OPERATIONS;
export type OperationName = keyof Operations;
export type InputOf<Name extends OperationName> = z.input<Operations[Name]['input']>;
export type ResultOf<Name extends OperationName> = Awaited<ReturnType<Operations[Name]['run']>>;

export type Hello = z.input<typeof helloSchema>;

export type ChangeTopic = 'files' | 'messages' | 'agents' | 'tasks';

export type HubEvent = CallerEvent | { type: 'changed'; topic: ChangeTopic } | { type: 'stopping'; reason: StopReason };

export type StopReason = 'asked' | 'idle' | 'superseded' | 'displaced';

/** The JSON-RPC error whose `data` is a `RefusalData`. */
export const REFUSED = -32000;
