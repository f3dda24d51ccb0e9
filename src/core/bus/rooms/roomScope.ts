import { relative, sep } from 'node:path';
import type { AgentRow } from '../agents/agents';
import { describeAgent, type Agent } from '../agents/roster';
import type { BusContext } from '../context';
import { requireMessage } from '../messages/messageRules';
import { EVERYONE, HUMAN } from '../names';
import { relativePath, type RecordType } from '../recordVersions';
import type { BusScope } from '../scope';
import { roomOfAddress, storedName, withoutRoom } from './address';
import { isPersonsRequest } from './personsMail';
import type { Room } from './room';

const MAX_ACKS_PER_RECORD = 500;

/** `givenName` is what the caller gave as its own name, if anything. */
export function roomScope(context: BusContext, room: Room, givenName?: string): BusScope {
  const { registry, rooms, caller, request } = context;
  const { id, address, membership } = room;
  const { folder } = membership;
  // No record has a say in where a check runs: it is the call's own folder, or else the project that was connected.
  const own = context.place?.project === folder ? context.place : undefined;
  const place = { project: folder, worktree: own?.worktree ?? folder, root: own?.root ?? folder };

  /** Puts names and paths as the room has them. An empty name, where none is allowed, gets the record refused. */
  function forRoom(type: RecordType, change: { to?: string; assignee?: string; changedFiles?: string[] }) {
    const { to, changedFiles } = change;
    let assignee = storedName(id, change.assignee);
    // With neither name in the room, a new task would leave this machine on the strength of an id alone.
    if (type === 'createTask') assignee = change.assignee || roomOfAddress(givenName) ? assignee || undefined : '';
    return {
      ...change,
      // A bare * is this machine's agents, and must not pass for the room's.
      to: to === EVERYONE ? '' : storedName(id, to),
      assignee,
      changedFiles: changedFiles
        ?.map((path) => relative(place.worktree, path).replaceAll(sep, '/'))
        .filter((path) => relativePath.safeParse(path).success),
    };
  }

  return {
    get bus() {
      return room.bus;
    },
    get isLoading() {
      return room.follower.state === 'connecting';
    },
    room: { id, address, folder },
    place,
    actor: () => rooms.members.actAs(caller, room, givenName),
    write: (type, change) =>
      rooms.members.asWriter(caller, room, givenName, () => room.write(type, forRoom(type, change), request)),

    async send(draft) {
      const { replyTo = '' } = draft;
      const replyToTicket = isPersonsRequest(replyTo) && room.hasTicket(replyTo) ? replyTo : undefined;
      const message = { ...draft, replyTo: replyToTicket ? undefined : draft.replyTo };
      const beforeQueuing = () => message.replyTo && requireMessage(room.bus, message.replyTo, 'replyTo');
      const sent = await rooms.members.asWriter(caller, room, givenName, () =>
        room.writeOrQueue('send', forRoom('send', message), request, { beforeQueuing, replyToTicket }),
      );
      const route = { from: address, to: draft.to, room: id };
      if (sent === 'queued') return { ...route, queued: true, warning: room.unavailableError().message };
      const session = registry.connectionOf(caller);
      const isStandIn = session && session !== rooms.members.holderOf(room);
      return {
        ...sent,
        ...route,
        warning: isStandIn ? `Replies go to ${membership.agentName}, and not to you.` : undefined,
      };
    },

    async ack(ids) {
      const agent = rooms.members.actAs(caller, room, givenName);
      const acked: string[] = [];
      for (let start = 0; start < ids.length; start += MAX_ACKS_PER_RECORD) {
        const part = { agent, ids: ids.slice(start, start + MAX_ACKS_PER_RECORD) };
        const result = await room.writeOrQueue('ack', part, `${request}.${start}`);
        // No rule depends on what has been read, so the copy may run ahead of the log in that.
        acked.push(...(result === 'queued' ? room.bus.commit('ack', part) : result));
      }
      return { acked, note: room.queued > 0 ? `${room.unavailableError().message} It is told later.` : undefined };
    },

    refresh: (mode) => room.refresh(mode),
    async requireCurrent() {
      if (await room.refresh('full')) throw room.notWrittenError();
    },
    agents: () => membersOf(context, room),
    spentOn: () => undefined,
    markSeen: () => void room.presence.announce(),
    isRecipient: (name) =>
      (room.isPersons ? [HUMAN] : [name, rooms.members.namesakeOf(room) ?? name]).every((owner) =>
        registry.isRecipient(caller, owner),
      ),
  };
}

export function membersOf(context: BusContext, room: Room) {
  const isOutOfReach = room.follower.problem !== undefined;
  return room.bus.sql.all<AgentRow>('SELECT * FROM agents ORDER BY name').map((row) => {
    const { status, lastSeen, isWorking } = room.presence.of(withoutRoom(row.name), row.last_seen);
    const agent: Agent = {
      ...describeAgent({ ...context, bus: room.bus }, row),
      state: status === 'offline' || isOutOfReach ? 'offline' : isWorking ? 'working' : 'idle',
      active: status !== 'offline',
      lastSeen: new Date(lastSeen).toISOString(),
      project: room.membership.folder,
      ...(isOutOfReach && { isOutOfReach }),
    };
    return { ...agent, room: room.id, status };
  });
}
