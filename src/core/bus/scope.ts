import type { Place } from '../workspace/worktree';
import { findAgent } from './agents/agents';
import { describeAgent, rosterRows, type Agent } from './agents/roster';
import type { Bus } from './bus';
import type { BusContext } from './context';
import type { Sent } from './messages/messages';
import { SENDER_FIELDS, type RecordType } from './recordVersions';
import type { RefreshMode } from './rooms/room';
import type { ChangeOf, RuleResult } from './rules';

/** A change less its sender, whom the scope fills in. */
export type Unsigned<Type extends RecordType> = Omit<ChangeOf<Type>, (typeof SENDER_FIELDS)[Type]>;

/** The local bus or one room, as one call uses it. An operation gets one from rooms/routing.ts, and treats both alike. */
export interface BusScope {
  /** To read from. A room's copy may be replaced during any `await`. */
  readonly bus: Bus;
  /** For labelling an answer: the room, this machine's address in it, and the project that is connected to it. */
  readonly room?: { id: string; address: string; folder: string };
  /** Whether its history is still being fetched. */
  readonly isLoading: boolean;
  /** Where the call works on this scope's tasks. */
  readonly place: Place | undefined;
  /** The name under which the caller acts here. Throws if it may not. */
  actor: () => string;
  /** Stores a record now, or throws. */
  write: <Type extends RecordType>(type: Type, change: Unsigned<Type>) => Promise<RuleResult<Type>>;
  /** Mail and acknowledgements are queued if they cannot be stored now. */
  send: (draft: Unsigned<'send'>) => Promise<Sent>;
  ack: (ids: string[]) => Promise<{ acked: string[]; note?: string }>;
  /** Brings `bus` up to date, or else gives the words that say that it is not. */
  refresh: (mode: RefreshMode) => Promise<string | undefined>;
  /** The same, but throws instead. */
  requireCurrent: () => Promise<void>;
  /** Those to whom one is likely to write. */
  agents: () => Agent[];
  /** The dollars that went into a task. They are not known for a room's, whose members spend on other machines. */
  spentOn: (taskId: string) => number | undefined;
  /** Notes a sign of life from the owner of an inbox. */
  markSeen: (name: string) => void;
  /** Whether mail that the caller has seen counts as delivered to `name`. */
  isRecipient: (name: string) => boolean;
}

/** Looking in the inbox counts as a heartbeat, but is not worth a write each time. */
const SEEN_PRECISION_MS = 60_000;

const MAX_OFFERED_AGENTS = 100;

/** `givenName` is what the caller gave as its own name, if anything. */
export function localScope(context: BusContext, givenName?: string): BusScope {
  const { bus, registry, rooms, caller, place, request } = context;
  const actor = () => registry.actAs(caller, givenName);
  const write: BusScope['write'] = (type, change) =>
    Promise.resolve(bus.commit(type, { ...change, [SENDER_FIELDS[type]]: actor() } as never, request) as never);
  return {
    bus,
    isLoading: false,
    place,
    actor,
    write,
    async send(draft) {
      const sent = await write('send', draft);
      return { ...sent, from: actor(), local: rooms.members.inView(caller).length > 0 || undefined };
    },
    ack: async (ids) => ({ acked: await write('ack', { ids }) }),
    refresh: () => Promise.resolve(undefined),
    requireCurrent: () => Promise.resolve(),
    agents: () =>
      rosterRows(context)
        .slice(0, MAX_OFFERED_AGENTS)
        .map((row) => describeAgent(context, row)),
    spentOn: context.spending.spentOnTask,
    markSeen(name) {
      const lastSeen = findAgent(bus.sql, name)?.last_seen ?? Infinity;
      if (!registry.holderOf(name) && bus.now() - lastSeen > SEEN_PRECISION_MS) bus.commit('seen', { names: [name] });
    },
    isRecipient: (name) => registry.isRecipient(caller, name),
  };
}
