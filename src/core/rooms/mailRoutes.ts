import * as z from 'zod';
import { busOperation, type BusContext } from '../bus/context';
import { historyOperations } from '../bus/historyOperations';
import { messageOperations, readerFor } from '../bus/messageOperations';
import { countMail, mailOf, mailSince, newestNumber, type Message, type Selection } from '../bus/messages';
import { EVERYONE } from '../bus/names';
import { untilTimedOut } from '../bus/waiting';
import { mailWorthATurn, wakeOperations } from '../bus/wakeOperations';
import { addressIn, roomOfAddress, roomOfId, withoutRoom } from './address';
import type { Room } from './room';
import { inRoom, merged, refreshed, roomNamed, routedById, type RoomNote } from './routing';

// Reading and acknowledging mail, for a machine that may have rooms.

const local = { ...messageOperations, ...historyOperations, ...wakeOperations };
const MOST_ACKS_PER_RECORD = 500;

/** Where a reader's mail is: an address's in its room, and a local name's here and in the rooms that it is the member of. */
function inboxesOf(context: BusContext, name: string | undefined) {
  const { rooms, caller, bus } = context;
  const id = roomOfAddress(name);
  const agent = id === undefined ? readerFor(context, name) : (name ?? '');
  const remote = id === undefined ? rooms.seats.readBy(caller, agent) : [rooms.seats.reach(caller, id, agent)];
  // A room's bus is looked up each time, because it is replaced when its log is.
  const boxes = () => [
    ...(id === undefined ? [{ sql: bus.sql, name: agent }] : []),
    ...remote.filter((room) => rooms.all.includes(room)).map((room) => ({ sql: room.bus.sql, name: room.address })),
  ];
  return { agent, remote, boxes, purpose: id === undefined ? ('glance' as const) : ('room' as const) };
}

const oldestFirst = (messages: Message[]) => messages.sort((a, b) => a.ts.localeCompare(b.ts));

export function mailEverywhere(context: BusContext, name: string, selection: Selection, limit: number) {
  const parts = inboxesOf(context, name)
    .boxes()
    .map((box) => mailOf(box.sql, box.name, selection, limit));
  const messages = oldestFirst(parts.flatMap((part) => part.messages)).slice(0, limit);
  const total = parts.reduce((sum, part) => sum + part.messages.length + part.remaining, 0);
  return { messages, remaining: total - messages.length };
}

async function inbox(context: BusContext, input: z.output<typeof local.inbox.input>) {
  const { agent, remote, boxes, purpose } = inboxesOf(context, input.agent);
  const result = async (): Promise<Awaited<ReturnType<typeof local.inbox.run>> & RoomNote> => {
    for (const room of remote) void room.presence.announce();
    const hasMail = () => boxes().some((box) => countMail(box.sql, box.name, 'unread') > 0);
    if (input.wait) await untilTimedOut(context, hasMail, input.timeoutSeconds);
    const note = await refreshed(remote, input.wait ? 'afterWait' : purpose);
    const { messages, remaining } = mailEverywhere(context, agent, input.unreadOnly ? 'unread' : 'all', input.limit);
    const waitTimedOut = input.wait ? !hasMail() : undefined;
    return { agent, count: messages.length, messages, remaining, waitTimedOut, ...note };
  };
  return remote.length === 0 ? local.inbox.run(context, input) : result();
}

async function ackInRoom(context: BusContext, room: Room, ids: string[]): Promise<string[]> {
  const acked: string[] = [];
  for (let start = 0; start < ids.length; start += MOST_ACKS_PER_RECORD) {
    const change = { agent: room.address, ids: ids.slice(start, start + MOST_ACKS_PER_RECORD) };
    const result = await room.post('ack', change, `${context.request}.${start}`);
    // No rule depends on what has been read, so the copy may run ahead of the log in that.
    acked.push(...(result === 'queued' ? room.bus.commit('ack', change) : result));
  }
  return acked;
}

async function ackEverywhere(context: BusContext, agent: string | undefined, ids: string[]) {
  const here = ids.filter((id) => !roomOfId(id));
  const rooms = [...new Set(ids.flatMap((id) => roomOfId(id) ?? []))].map((id) =>
    context.rooms.seats.take(context.caller, id, agent),
  );
  const acked = here.length > 0 && !roomOfAddress(agent) ? local.ack.run(context, { agent, ids: here }).acked : [];
  for (const room of rooms) {
    const own = ids.filter((id) => roomOfId(id) === room.id);
    acked.push(...(await ackInRoom(context, room, own)));
  }
  const waiting = rooms.filter(({ queued }) => queued > 0);
  return {
    acked,
    roomNote: waiting.map((room) => `${room.obstacle().message} It is told later.`).join('\n') || undefined,
  };
}

export const mailRoutes = {
  inbox: busOperation({ input: local.inbox.input, run: inbox }),

  /** For `oracle team`, whose limit is higher. */
  roomInbox: busOperation({
    input: local.inbox.input.extend({ limit: z.int().min(1).max(500).default(50) }),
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
      if (remote.length === 0) return local.ackAll.run(context, input);
      const ids = mailEverywhere(context, agent, 'unread', Number.MAX_SAFE_INTEGER).messages.map(({ id }) => id);
      return ackEverywhere(context, agent, ids);
    },
  }),

  confirmDelivery: busOperation({
    input: local.confirmDelivery.input,
    run(context, { agent, ids, woke }) {
      const here = ids.filter((id) => !roomOfId(id));
      if (here.length > 0 && !roomOfAddress(agent)) local.confirmDelivery.run(context, { agent, ids: here, woke });
      for (const room of here.length < ids.length ? inboxesOf(context, agent).remote : []) {
        const own = ids.filter((id) => roomOfId(id) === room.id);
        if (own.length > 0) local.confirmDelivery.run(inRoom(context, room), { agent: room.address, ids: own, woke });
      }
    },
  }),

  /** `after` and `cursor` are this machine's, and `roomsAfter` and `roomCursors` the rooms'. */
  newMail: busOperation({
    input: local.newMail.input.extend({ roomsAfter: z.record(z.string(), z.int()).optional() }),
    async run(context, { roomsAfter, ...input }) {
      const { agent, remote, boxes } = inboxesOf(context, input.agent);
      if (remote.length === 0) return { ...(await local.newMail.run(context, input)), roomCursors: {} };
      const cursors = () => Object.fromEntries(boxes().map(({ sql, name }) => [name, newestNumber(sql)]));
      if (input.after === undefined) await refreshed(remote, 'room');
      const from = { ...cursors(), ...(input.after !== undefined && { [agent]: input.after }), ...roomsAfter };
      const arrived = () => boxes().flatMap(({ sql, name }) => mailSince(sql, name, from[name] ?? Infinity));
      if (input.after !== undefined) await untilTimedOut(context, () => arrived().length > 0);
      const { [agent]: cursor = 0, ...roomCursors } = cursors();
      return { agent, messages: oldestFirst(arrived()), cursor, roomCursors };
    },
  }),

  wakingMail: merged(
    local.wakingMail,
    ({ rooms, caller }, { agent }) => rooms.seats.readBy(caller, agent),
    (context, _rooms, input) => {
      const here = local.wakingMail.run(context, input);
      const { messages, remaining } = mailEverywhere(context, here.agent, 'unread', 1);
      const remote = context.rooms.seats.readBy(context.caller, here.agent);
      return {
        agent: here.agent,
        messages: [...here.messages, ...remote.flatMap(({ address }) => mailWorthATurn(context, address))],
        unreadCount: messages.length + remaining,
      };
    },
  ),

  searchMessages: merged(
    local.searchMessages,
    ({ rooms, caller }) => rooms.seats.inView(caller, caller.role === 'person' ? 'all' : undefined),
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
