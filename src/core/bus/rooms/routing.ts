import type * as z from 'zod';
import type { Operation } from '../../base/operation';
import type { BusContext } from '../context';
import { roomOfAddress, roomOfId } from './address';
import type { RefreshMode, Room } from './room';

export interface RoomNote {
  /** What the reader must know about a room that had a part in the answer, such as that it is out of reach. */
  roomNote?: string;
  /** With a list of agents: how to address those in a room. */
  roomGuide?: string;
}

/** The room that any of these names or ids belongs to. A record is refused if they do not all belong to it. */
export const roomNamed = (names: (string | undefined)[], ids: (string | undefined)[] = []): string | undefined =>
  [...ids.map(roomOfId), ...names.map(roomOfAddress)].find(Boolean);

/** The bus's own queries work on a room's copy as they do on the local bus. */
export const inRoom = (context: BusContext, room: Room): BusContext => ({
  ...context,
  bus: room.bus,
  roomFolder: room.membership.folder,
});

export async function refreshed(rooms: Room[], purpose: RefreshMode): Promise<RoomNote> {
  const notes = await Promise.all(rooms.map((room) => room.refresh(purpose)));
  return { roomNote: notes.filter(Boolean).join('\n') || undefined };
}

/** `local`, except that input which names a room is given to `remote`. */
export function routed<Schema extends z.ZodType, Local, Remote>(
  local: Operation<BusContext, Schema, Local>,
  roomOf: (input: z.output<Schema>) => string | undefined,
  remote: (context: BusContext, room: string, input: z.output<Schema>) => Remote,
): Operation<BusContext, Schema, Local | Remote> {
  return {
    input: local.input,
    run(context, input) {
      const room = roomOf(input);
      return room === undefined ? local.run(context, input) : remote(context, room, input);
    },
  };
}

/** A query about one id, answered from the bus that the id belongs to. `you` is the member's address there. */
export function routedById<Schema extends z.ZodType<{ id: string }>, Result extends object>(
  local: Operation<BusContext, Schema, Result>,
): Operation<
  BusContext,
  Schema,
  (Result & RoomNote & { you?: string }) | Promise<Result & RoomNote & { you?: string }>
> {
  return routed(
    local,
    ({ id }) => roomOfId(id),
    async (context, id, input) => {
      const room = context.rooms.members.roomFor(context.caller, id);
      const note = await refreshed([room], 'full');
      return { ...noting(note, () => local.run(inRoom(context, room), input)), ...note, you: room.address };
    },
  );
}

/** An id that an outdated copy lacks may well exist. */
function noting<Result>({ roomNote }: RoomNote, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    if (roomNote && error instanceof Error) error.message += ` ${roomNote}`;
    throw error;
  }
}

/** `local`, whose answer `merge` joins with those of some rooms. With no room it costs nothing more. */
export function merged<Schema extends z.ZodType, Result>(
  local: Operation<BusContext, Schema, Result>,
  roomsOf: (context: BusContext, input: z.output<Schema>) => Room[],
  merge: (context: BusContext, rooms: Room[], input: z.output<Schema>) => Awaited<Result> | Promise<Awaited<Result>>,
): Operation<BusContext, Schema, Result | Promise<Awaited<Result> & RoomNote>> {
  return {
    input: local.input,
    run(context, input) {
      const rooms = context.rooms.all.length > 0 ? roomsOf(context, input) : [];
      if (rooms.length === 0) return local.run(context, input);
      return refreshed(rooms, 'brief').then(async (note) => ({ ...note, ...(await merge(context, rooms, input)) }));
    },
  };
}
