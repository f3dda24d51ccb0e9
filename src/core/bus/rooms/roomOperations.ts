import * as z from 'zod';
import { describeError, Refusal } from '../../base/errors';
import { withTimeout } from '../../base/timeout';
import { agentOperations, MAX_UNREAD_ON_REGISTERING } from '../agents/agentOperations';
import type { AgentRow } from '../agents/agents';
import { describeAgent, type Agent } from '../agents/roster';
import { busOperation, type BusContext } from '../context';
import { countMail } from '../messages/messages';
import { memberName, roomName } from '../nameSchemas';
import { ACTIVE } from '../tasks/taskStore';
import { viewOperations } from '../viewOperations';
import { untilTimedOut } from '../waiting';
import { addressIn, roomOfAddress, withoutRoom } from './address';
import { eventsAfter } from './events';
import { mailEverywhere } from './mailRoutes';
import { normaliseUrl } from './memberships';
import type { Room } from './room';
import { inRoom, merged, refreshed } from './routing';

const PRESENCE_WAIT_MS = 1000;
/** A watch asks again this often, which shows that its member is there. */
const WATCH_HEARTBEAT_SECONDS = 30;

const member = z.string();

const roomOf = ({ rooms, caller }: BusContext, address: string): Room =>
  rooms.members.roomFor(caller, roomOfAddress(address) ?? '', address);

function membersOf(context: BusContext, room: Room) {
  return room.bus.sql.all<AgentRow>('SELECT * FROM agents ORDER BY name').map((row) => {
    const { status, lastSeen, isWorking } = room.presence.of(withoutRoom(row.name), row.last_seen);
    const agent: Agent = {
      ...describeAgent(inRoom(context, room), row),
      state: status === 'offline' ? status : isWorking ? 'working' : 'idle',
      active: status !== 'offline',
      lastSeen: new Date(lastSeen).toISOString(),
      project: room.membership.folder,
    };
    return { ...agent, room: room.id, status };
  });
}

function describeRoom(context: BusContext, room: Room) {
  const { token, ca, ...membership } = room.membership;
  const { state, problem } = room.follower;
  const total = (from: string) => room.bus.sql.get<{ total?: number }>(`SELECT ${from}`)?.total ?? 0;
  return {
    ...membership,
    address: room.address,
    state,
    problem: problem && describeError(problem),
    position: room.replica.position,
    queued: room.queued,
    unread: countMail(room.bus.sql, room.address, 'unread'),
    messages: total('sum(count) total FROM stage_counts'),
    activeTasks: total(`count(*) total FROM tasks WHERE ${ACTIVE}`),
    /** The agent on this machine that gets the room's mail. */
    heldBy: context.rooms.members.holderOf(room)?.name,
  };
}

export type RoomStatus = ReturnType<typeof describeRoom>;

/** This is how an agent learns that its project has a room. */
function withMembers(context: BusContext, rooms: Room[], agents: Agent[]) {
  const guide = ({ id, address }: Room) =>
    `In room ${id} this machine is ${address}. Mail and tasks for name@${id} go there (*@${id}: all; assignee @${id}: anyone); all else stays here.`;
  return {
    agents: [...agents, ...rooms.flatMap((room) => membersOf(context, room))],
    roomGuide: rooms.map(guide).join('\n'),
  };
}

export const roomOperations = {
  /** Answers once the room's history has been fetched. */
  joinRoom: busOperation({
    input: z.object({
      url: z.string().max(2000),
      project: roomName,
      agent: memberName,
      token: z.string().trim().max(200),
      ca: z.string().max(1_000_000).optional(),
    }),
    async run(context, { url, project, agent, token, ca }) {
      const folder = context.caller.place?.project ?? '';
      const before = context.rooms.all.find(({ address }) => address === addressIn(project, agent))?.membership.folder;
      const room = await context.rooms.join({
        url: normaliseUrl(url),
        projectId: project,
        agentName: agent,
        token,
        connectedAt: new Date(context.bus.now()).toISOString(),
        ca,
        folder,
      });
      await room.follower.connect();
      return { ...describeRoom(context, room), movedFrom: before === folder ? undefined : before };
    },
  }),

  leaveRoom: busOperation({
    input: z.object({ member }),
    run(context, input) {
      const room = roomOf(context, input.member);
      const status = describeRoom(context, room);
      context.rooms.leave(room);
      return status;
    },
  }),

  /** The membership that `oracle team` means: this project's, or else the latest. */
  chooseRoom: busOperation({
    input: z.object({ project: roomName.optional(), agent: memberName.optional() }),
    run({ rooms, caller }, { project, agent }) {
      const fits = ({ id, membership }: Room) =>
        (project ?? id) === id && (agent ?? membership.agentName) === membership.agentName;
      const room = rooms.members.inView(caller).findLast(fits) ?? rooms.all.findLast(fits);
      if (room) return { room: room.id, member: room.address };
      const which = [project && ` ${project}`, agent && ` as ${agent}`].filter(Boolean).join('');
      const suggestion = rooms.unopened[0] ?? 'Run: oracle connect URL --project P --agent A';
      throw new Refusal('no_room', `This machine is not connected to a room${which}.`, suggestion);
    },
  }),

  roomStatus: busOperation({
    input: z.object({ member }),
    async run(context, input) {
      const room = roomOf(context, input.member);
      const note = await refreshed([room], 'full');
      if (!note.roomNote) {
        const announced = room.presence.announce();
        await withTimeout(
          PRESENCE_WAIT_MS,
          announced.then(() => room.presence.refresh()),
        );
      }
      return { ...describeRoom(context, room), agents: membersOf(context, room), ...note };
    },
  }),

  /** Waits for records after position `after`, or for the connection's state to be another than `state`. */
  roomEvents: busOperation({
    input: z.object({ member, after: z.int().min(0), state: z.string().optional() }),
    async run(context, { after, state, ...input }) {
      const room = roomOf(context, input.member);
      void room.presence.announce();
      if (state === undefined) await room.refresh('full');
      const isNews = () =>
        !context.rooms.all.includes(room) || room.replica.position > after || room.follower.state !== state;
      await untilTimedOut(context, isNews, WATCH_HEARTBEAT_SECONDS);
      const current = roomOf(context, input.member);
      const events = eventsAfter(current.bus.sql, current.id, after);
      return { events, cursor: events.at(-1)?.id ?? current.replica.position, room: describeRoom(context, current) };
    },
  }),

  /** For the editor: each room of some projects, with its latest threads. */
  roomThreads: busOperation({
    input: viewOperations.threads.input.omit({ own: true }),
    run: (context, { projects, limit }) =>
      context.rooms.members.inView(context.caller, projects ?? 'all').map((room) => ({
        room: describeRoom(context, room),
        ...viewOperations.threads.run(inRoom(context, room), { own: false, limit }),
      })),
  }),

  agents: merged(
    agentOperations.agents,
    ({ rooms, caller }) => rooms.members.inView(caller, caller.role === 'person' ? 'all' : undefined),
    (context, rooms, input) => {
      const all = withMembers(context, rooms, agentOperations.agents.run(context, input).agents);
      return { count: all.agents.length, ...all };
    },
  ),

  register: merged(
    agentOperations.register,
    ({ rooms, caller }) => rooms.members.inView(caller),
    (context, _rooms, input) => {
      const here = agentOperations.register.run(context, input);
      // The new name may be that of another membership.
      const { agents, roomGuide } = withMembers(context, context.rooms.members.inView(context.caller), here.roster);
      const { messages, remaining } = mailEverywhere(context, input.name, 'unread', MAX_UNREAD_ON_REGISTERING);
      return { ...here, roster: agents, unreadCount: messages.length + remaining, unread: messages, roomGuide };
    },
  ),
};
