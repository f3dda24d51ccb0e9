// A thread as the person sees it in the editor. It is read from this machine's copy of a room, and never waits for the room.
import * as z from 'zod';
import { describeError, Refusal } from '../../base/errors';
import { findAgent } from '../agents/agents';
import { busOperation, type BusContext } from '../context';
import { HUMAN } from '../names';
import { outcomeOf } from '../rooms/logRules';
import { queuedMessages, type QueuedMessage } from '../rooms/outbox';
import { findCopy, idsSentByPerson, isPersonsRequest, unreadInSeat } from '../rooms/personsMail';
import type { Room } from '../rooms/room';
import { roomOfId } from '../rooms/address';
import { scopeOf } from '../rooms/routing';
import { messageId } from './messageOperations';
import { requireMessage } from './messageRules';
import type { MessageRow, Stage } from './messageRow';
import { findMessage, inOrderOfSending, isUnread, toMessage, type Message } from './messages';

export interface ConversationEntry extends Omit<Message, 'ts'> {
  /** One that is queued for a room has no time yet, and its ticket for an id. */
  ts?: string;
  stage: Stage | 'queued';
  isPersons: boolean;
  /** Whether its recipient has replied to it. */
  isAnswered: boolean;
  /** What to acknowledge once the person has dealt with it. None if it does not wait for them. */
  toAcknowledge: string[];
}

const input = z.object({
  /** A message of the thread, or the ticket of one that was queued. */
  id: messageId,
  /** Whether to give the messages around that one, in place of the latest. */
  around: z.boolean().default(false),
  /** How many to give on either side. */
  span: z.int().min(1).default(50),
});

/** The room and the message that `id` stands for. A ticket has no message while it is queued. */
function locate(context: BusContext, id: string): { room?: Room; row?: MessageRow } {
  const { bus, rooms, caller } = context;
  const inRoom = (given: string) => {
    const room = rooms.members.roomFor(caller, roomOfId(given) ?? '');
    return { room, row: requireMessage(room.bus, given) };
  };
  if (roomOfId(id)) return inRoom(id);
  for (const room of rooms.all) {
    if (queuedMessages(bus.sql, room.address).some(({ ticket }) => ticket === id)) return { room };
    const { result, refusal } = outcomeOf(room.bus.sql, room.address, id) ?? {};
    if (refusal) throw new Refusal(refusal.code, `The message was not sent. ${refusal.message}`);
    if (result) return inRoom((result as { id: string }).id);
  }
  const row = requireMessage(bus, id);
  const { copyOf } = toMessage(bus.sql, row);
  const hasOriginal = copyOf && rooms.all.some((room) => findMessage(room.bus.sql, copyOf.id)?.at === copyOf.at);
  return hasOriginal ? inRoom(copyOf.id) : { row };
}

/** The agent on this machine that gets a room's mail. */
const readerOf = ({ rooms: { members } }: BusContext, room: Room) =>
  members.holderOf(room)?.name ?? members.namesakeOf(room);

function toAcknowledge(context: BusContext, room: Room | undefined, row: MessageRow): string[] {
  if (!room) return row.recipient === HUMAN && isUnread(row) ? [row.id] : [];
  const copy = row.reply_to === undefined ? undefined : findCopy(context.bus.sql, row);
  const isForNoAgent = row.recipient === room.address && isUnread(row) && !readerOf(context, room);
  return [...(copy && isUnread(copy) ? [copy.id] : []), ...(isForNoAgent ? [row.id] : [])];
}

const queuedEntry = (from: string, { ticket, ...message }: QueuedMessage): ConversationEntry => ({
  ...message,
  id: ticket,
  from,
  readBy: [],
  stage: 'queued',
  isPersons: isPersonsRequest(ticket),
  isAnswered: false,
  toAcknowledge: [],
});

export const conversation = busOperation({
  input,
  run(context, { id, around, span }) {
    const { room, row: given } = locate(context, id);
    const { sql } = (room ?? context).bus;
    const rows = sql.all<MessageRow>('SELECT * FROM messages WHERE thread = ?', given?.thread).sort(inOrderOfSending);
    const ids = new Set(rows.map((row) => row.id));
    const centre = around ? rows.findIndex((row) => row.id === given?.id) : rows.length;
    const start = Math.max(0, centre - span);
    const end = Math.min(rows.length, centre + span + 1);

    const sentByPerson = room && idsSentByPerson(room);
    const waiting = new Set(room && unreadInSeat(room).map((row) => row.id));
    const acknowledging = (row: MessageRow) => (waiting.has(row.id) ? [row.id] : toAcknowledge(context, room, row));
    const answers = new Set(rows.map(({ sender, reply_to = '' }) => `${sender} ${reply_to}`));
    const entryOf = (row: MessageRow): ConversationEntry => ({
      ...toMessage(sql, row),
      stage: row.stage,
      isPersons: sentByPerson?.has(row.id) ?? row.sender === HUMAN,
      isAnswered: answers.has(`${row.recipient} ${row.id}`),
      toAcknowledge: acknowledging(row),
    });
    const queued = context.rooms.all
      .filter((member) => member.id === room?.id)
      .flatMap(({ address }) => queuedMessages(context.bus.sql, address).map((each) => queuedEntry(address, each)))
      .filter(({ id: ticket, replyTo = '' }) => ticket === id || replyTo === id || ids.has(replyTo));

    const [first] = rows;
    const problem = room?.follower.problem;
    return {
      first: first ? entryOf(first) : queued[0],
      /** The message that `id` stands for. */
      givenId: given?.id,
      entries: [...rows.slice(start, end).map(entryOf), ...queued],
      earlier: start,
      later: rows.length - end,
      toAcknowledge: rows.flatMap(acknowledging),
      project: room?.membership.folder ?? (first && projectOf(context, first)),
      agents: scopeOf(context, { names: [room?.address] }).agents(),
      room: room && {
        id: room.id,
        address: room.address,
        isPersons: room.isPersons,
        reader: readerOf(context, room),
        problem: problem && describeError(problem),
        actions: problem?.actions,
      },
    };
  },
});

/** The person writes from any window, so their message belongs where its reader works. */
export const projectOf = ({ bus }: BusContext, { sender, recipient, project }: MessageRow): string | undefined =>
  (sender === HUMAN ? findAgent(bus.sql, recipient)?.project : undefined) ??
  project ??
  findAgent(bus.sql, sender)?.project;
