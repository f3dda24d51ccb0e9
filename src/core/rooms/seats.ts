import { findAgent } from '../bus/agents';
import type { Bus } from '../bus/bus';
import type { Caller } from '../bus/caller';
import type { Directory } from '../bus/directory';
import { Refusal } from '../errors';
import { roomOfAddress } from './address';
import type { Room } from './room';

/**
 * Which agent on this machine is a room's member, and so gets its mail: the one in the connected project that chose the
 * member's name, even while it is away. If none has, it is the session there that last wrote to the room, or else the oldest.
 */
export class Seats {
  private readonly lastWriters = new WeakMap<Room, string>();

  constructor(
    private readonly local: Bus,
    private readonly directory: Directory,
    private readonly rooms: () => Room[],
  ) {
    directory.changed.on(() => this.assign());
  }

  holderOf(room: Room): Caller | undefined {
    return this.directory.holderOf(room.address);
  }

  assign(): void {
    for (const room of this.rooms()) this.directory.seat(room.address, this.rightfulHolder(room));
  }

  vacate(room: Room): void {
    this.directory.seat(room.address, undefined);
  }

  /** One for each room of the caller's project, or of `projects`. With 'all', of any project. */
  inView(caller: Caller, projects: string[] | 'all' = [caller.place?.project ?? '']): Room[] {
    const rooms = this.rooms().filter(({ membership }) => projects === 'all' || projects.includes(membership.folder));
    return [...new Set(rooms.map(({ id }) => id))].map((id) =>
      this.closest(
        rooms.filter((room) => room.id === id),
        caller,
      ),
    );
  }

  /** The rooms whose mail is part of the inbox of the local `name`. */
  readBy(caller: Caller, name: string): Room[] {
    return this.rooms().filter((room) =>
      room.membership.agentName === name
        ? isIn(room, this.directory.holderOf(name) ?? caller)
        : !this.hasNamesake(room) && this.holderOf(room)?.name === name,
    );
  }

  /** The membership through which `caller` reaches room `id`. `actor` is the name that it gave as its own, if any. */
  reach(caller: Caller, id: string, actor?: string): Room {
    const joined = this.rooms().filter((room) => room.id === id);
    const rooms = joined.filter((room) => caller.role !== 'agent' || isIn(room, caller));
    if (rooms.length === 0) {
      const where = joined.length > 0 ? 'This project' : 'This machine';
      throw new Refusal('no_room', `${where} is not connected to a room "${id}".`, 'The user can run: oracle connect');
    }
    const room = this.closest(rooms, caller, actor);
    if (roomOfAddress(actor) === undefined || actor === room.address) return room;
    throw new Refusal('not_permitted', `This machine has no token for ${actor ?? ''}.`, `You are "${room.address}".`);
  }

  /** The same, for a caller that is about to write there. */
  take(caller: Caller, id: string, actor?: string): Room {
    const { directory } = this;
    const room = this.reach(caller, id, actor);
    if (actor !== undefined && roomOfAddress(actor) === undefined) directory.actAs(caller, actor);
    const connection = directory.connectionOf(caller);
    if (this.hasNamesake(room)) directory.actAs(caller, room.membership.agentName);
    else if (connection) this.lastWriters.set(room, directory.defaultName(caller));
    this.assign();
    void room.presence.announce();
    return room;
  }

  private closest(rooms: Room[], caller: Caller, actor?: string): Room {
    const connection = this.directory.connectionOf(caller);
    const own = actor ?? connection?.name ?? caller.chosenName?.toLowerCase();
    const rank = (room: Room) =>
      (own === room.address || own === room.membership.agentName ? 4 : 0) +
      (connection && this.holderOf(room) === connection ? 2 : 0) +
      (isIn(room, caller) ? 1 : 0);
    return rooms.reduce((best, room) => (rank(room) >= rank(best) ? room : best));
  }

  private hasNamesake({ membership: { agentName, folder } }: Room): boolean {
    const agent = findAgent(this.local.sql, agentName);
    return agent?.named === 1 && agent.project === folder;
  }

  private rightfulHolder(room: Room): Caller | undefined {
    const here = this.directory.agents().filter((agent) => agent.name !== undefined && isIn(room, agent));
    const holding = (name = '') => here.find((agent) => agent === this.directory.holderOf(name));
    if (this.hasNamesake(room)) return holding(room.membership.agentName);
    const members = this.rooms().flatMap(({ id, membership }) => (id === room.id ? [membership.agentName] : []));
    const joinedAt = ({ name = '' }: Caller) => findAgent(this.local.sql, name)?.joined_at ?? 0;
    return (
      holding(this.lastWriters.get(room)) ??
      here.filter(({ name = '' }) => !members.includes(name)).sort((a, b) => joinedAt(a) - joinedAt(b))[0]
    );
  }
}

export const isIn = (room: Room, { place }: Caller): boolean => place?.project === room.membership.folder;
