import { operationsOn } from '../base/operation';
import type { Settings } from '../settings/schema';
import type { StateFolder } from '../storage/stateFolder';
import type { Spending } from '../usage/spending';
import type { Place } from '../workspace/worktree';
import type { Caller } from './agents/caller';
import type { AgentRegistry } from './agents/registry';
import type { Bus } from './bus';
import type { Notifier } from './notifier';
import type { Rooms } from './rooms/rooms';

export interface BusContext {
  /** The local bus. An operation that also serves rooms uses a `BusScope` instead. */
  bus: Bus;
  registry: AgentRegistry;
  notifier: Notifier;
  rooms: Rooms;
  spending: Spending;
  settings: () => Settings;
  state: StateFolder;
  caller: Caller;
  /** Where this call comes from. A subagent may be in another worktree than its connection. */
  place: Place | undefined;
  /** The id of this call. Give it to the one commit that must not happen twice. */
  request: string;
  /** How long ago the call was first sent. A resend does not start a wait afresh. */
  ageMs: number;
  /** Fires when the caller gives up or goes away. */
  signal: AbortSignal;
}

export const busOperation = operationsOn<BusContext>();
