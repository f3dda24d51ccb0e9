import * as z from 'zod';
import { findAgent } from '../agents/agents';
import { busOperation, type BusContext } from '../context';
import { historyOperations } from '../messages/historyOperations';
import { inboxInput, messageOperations, readerFor } from '../messages/messageOperations';
import { countMail, mailOf, mailSince, newestNumber, type Message, type Selection } from '../messages/messages';
import { mailWorthATurn, wakeOperations } from '../messages/wakeOperations';
import { EVERYONE } from '../names';
import { agentAddress } from '../nameSchemas';
import { untilTimedOut } from '../waiting';
import { addressIn, roomOfAddress, roomOfId, withoutRoom } from './address';
import type { Room } from './room';
import { inRoom, merged, refreshed, roomNamed, routedById } from './routing';

// Reading and acknowledging mail, for a machine that may have rooms.

const local = { ...messageOperations, ...historyOperations, ...wakeOperations };
const MAX_ACKS_PER_RECORD = 500;

/** Looking in the inbox counts as a heartbeat, but is not worth a write each time. */
const SEEN_PRECISION_MS = 60_000;

/**
 * Where a reader's mail is: an address's in its room, and a local name's here and in the rooms that it is the member of.
 * That is looked up each time, because seats, memberships and copies all change during a wait.
 */
function inboxesOf(context: BusContext, name: string | undefined) {
  const { rooms, caller, bus } = context;
  const id = roomOfAddress(name);
  const agent = id === undefined ? readerFor(context, name) : rooms.members.roomFor(caller, id, name).address;
  const remote = () =>
    id === undefined ? rooms.members.readBy(caller, agent) : rooms.all.filter(({ address }) => address === agent);
  const boxes = () => [
    ...(id === undefined ? [{ sql: bus.sql, name: agent, isFilling: false }] : []),
    ...remote().map(({ bus: { sql }, address, follower }) => ({
      sql,
      name: address,
      isFilling: follower.state === 'connecting',
    })),
  ];
  return { agent, remote, boxes, purpose: id === undefined ? ('brief' as const) : ('full' as const) };
}

/** Oldest first, except that each list keeps its own order, whatever its clock did. */
function interleave(lists: Message[][]): Message[] {
  const timed = lists.flatMap((list) => {
    let latest = '';
    return list.map((message) => ({ message, ts: (latest = message.ts > latest ? message.ts : latest) }));
  });
  return timed.sort((a, b) => Number(a.ts > b.ts) - Number(a.ts < b.ts)).map(({ message }) => message);
}

export function mailEverywhere(context: BusContext, name: string, selection: Selection, limit: number) {
  const parts = inboxesOf(context, name)
    .boxes()
    .map((box) => mailOf(box.sql, box.name, selection, limit));
  const messages = interleave(parts.map((part) => part.messages)).slice(0, limit);
  const total = parts.reduce((sum, part) => sum + part.messages.length + part.remaining, 0);
  return { messages, remaining: total - messages.length };
}

async function inbox(context: BusContext, input: z.output<typeof inboxInput>) {
  const { bus, registry } = context;
  const { agent, remote, boxes, purpose } = inboxesOf(context, input.agent);
  const lastSeen = findAgent(bus.sql, agent)?.last_seen ?? Infinity;
  if (!registry.holderOf(agent) && bus.now() - lastSeen > SEEN_PRECISION_MS) bus.commit('seen', { names: [agent] });
  for (const room of remote()) void room.presence.announce();
  const hasMail = () => boxes().some((box) => countMail(box.sql, box.name, 'unread') > 0);
  if (input.wait) await untilTimedOut(context, hasMail, input.timeoutSeconds);
  const note = await refreshed(remote(), input.wait ? 'ifBehind' : purpose);
  const { messages, remaining } = mailEverywhere(context, agent, input.unreadOnly ? 'unread' : 'all', input.limit);
  const waitTimedOut = input.wait ? !hasMail() : undefined;
  return { agent, count: messages.length, messages, remaining, waitTimedOut, ...note };
}

async function ackInRoom(context: BusContext, room: Room, ids: string[]): Promise<string[]> {
  const acked: string[] = [];
  for (let start = 0; start < ids.length; start += MAX_ACKS_PER_RECORD) {
    const change = { agent: room.address, ids: ids.slice(start, start + MAX_ACKS_PER_RECORD) };
    const result = await room.post('ack', change, `${context.request}.${start}`);
    // No rule depends on what has been read, so the copy may run ahead of the log in that.
    acked.push(...(result === 'queued' ? room.bus.commit('ack', change) : result));
  }
  return acked;
}

async function ackEverywhere(context: BusContext, agent: string | undefined, ids: string[]) {
  const here = ids.filter((id) => !roomOfId(id));
  const rooms = [...new Set(ids.flatMap((id) => roomOfId(id) ?? []))].map((id) =>
    context.rooms.members.actIn(context.caller, id, agent),
  );
  const acked = here.length > 0 && !roomOfAddress(agent) ? local.ack.run(context, { agent, ids: here }).acked : [];
  for (const room of rooms) {
    const own = ids.filter((id) => roomOfId(id) === room.id);
    acked.push(...(await ackInRoom(context, room, own)));
  }
  const waiting = rooms.filter(({ queued }) => queued > 0);
  return {
    acked,
    roomNote: waiting.map((room) => `${room.unavailableError().message} It is told later.`).join('\n') || undefined,
  };
}

export const mailRoutes = {
  inbox: busOperation({ input: inboxInput, run: inbox }),

  /** For `oracle team`, whose limit is higher. */
  roomInbox: busOperation({
    input: inboxInput.extend({ limit: z.int().min(1).max(500).default(50) }),
    run: inbox,
  }),

  ack: busOperation({
    input: local.ack.input,
    run: (context, { agent, ids }) =>
      roomNamed([agent], ids) ? ackEverywhere(context, agent, ids) : local.ack.run(context, { agent, ids }),
  }),

  ackAll: busOperation({
    input: local.ackAll.input,
    run(context, input) {
      const { agent, remote } = inboxesOf(context, input.agent);
      if (remote().length === 0) return local.ackAll.run(context, input);
      const ids = mailEverywhere(context, agent, 'unread', Number.MAX_SAFE_INTEGER).messages.map(({ id }) => id);
      return ackEverywhere(context, agent, ids);
    },
  }),

  confirmDelivery: busOperation({
    input: local.confirmDelivery.input,
    run(context, { agent, ids, woke }) {
      const here = ids.filter((id) => !roomOfId(id));
      if (here.length > 0 && !roomOfAddress(agent)) local.confirmDelivery.run(context, { agent, ids: here, woke });
      for (const room of here.length < ids.length ? inboxesOf(context, agent).remote() : []) {
        const namesake = context.rooms.members.namesakeOf(room);
        if (namesake && !woke && !context.registry.isRecipient(context.caller, namesake)) continue;
        const own = ids.filter((id) => roomOfId(id) === room.id);
        if (own.length > 0) local.confirmDelivery.run(inRoom(context, room), { agent: room.address, ids: own, woke });
      }
    },
  }),

  /**
   * Waits for mail that is newer than `after` here, or than `roomsAfter` in a room. With no `after`, it only says where the
   * newest is, and so it does when the reader gains a room.
   */
  newMail: busOperation({
    input: z.object({
      agent: agentAddress.optional(),
      after: z.int().optional(),
      roomsAfter: z.record(z.string(), z.int()).optional(),
    }),
    async run(context, { after, roomsAfter, ...input }) {
      const { agent, remote, boxes } = inboxesOf(context, input.agent);
      if (after === undefined) await refreshed(remote(), 'full');
      const given = { ...(after !== undefined && { [agent]: after }), ...roomsAfter };
      // The history of a room that has just been joined is no news.
      const watched = () => boxes().filter(({ name, isFilling }) => !isFilling || Object.hasOwn(given, name));
      const cursors = () => Object.fromEntries(watched().map(({ sql, name }) => [name, newestNumber(sql)]));
      const from = { ...cursors(), ...given };
      const arrived = () => interleave(boxes().map(({ sql, name }) => mailSince(sql, name, from[name] ?? Infinity)));
      const hasNewRoom = () => watched().some(({ name }) => !Object.hasOwn(from, name));
      if (after !== undefined) await untilTimedOut(context, () => arrived().length > 0 || hasNewRoom());
      const { [agent]: cursor = 0, ...roomCursors } = cursors();
      return { agent, messages: arrived(), cursor, roomCursors };
    },
  }),

  wakingMail: merged(
    local.wakingMail,
    ({ rooms, caller }, { agent }) => rooms.members.readBy(caller, agent),
    (context, _rooms, input) => {
      const here = local.wakingMail.run(context, input);
      const { messages, remaining } = mailEverywhere(context, here.agent, 'unread', 1);
      const remote = context.rooms.members.readBy(context.caller, here.agent);
      return {
        agent: here.agent,
        messages: [...here.messages, ...remote.flatMap(({ address }) => mailWorthATurn(context, address))],
        unreadCount: messages.length + remaining,
      };
    },
  ),

  searchMessages: merged(
    local.searchMessages,
    ({ rooms, caller }) => rooms.members.inView(caller, caller.role === 'person' ? 'all' : undefined),
    (context, rooms, input) => {
      const inRooms = rooms.map((room) => {
        const to = input.to === addressIn(room.id, EVERYONE) ? withoutRoom(input.to) : input.to;
        return local.searchMessages.run(inRoom(context, room), { ...input, to });
      });
      const found = [local.searchMessages.run(context, input), ...inRooms].flatMap(({ messages }) => messages);
      const messages = found.sort((a, b) => b.ts.localeCompare(a.ts)).slice(0, input.limit);
      return { count: messages.length, messages };
    },
  ),

  thread: routedById(local.thread),
  messageStatus: routedById(local.messageStatus),
};
