import * as z from 'zod';
import { action } from '../../base/actions';
import { describeError, Refusal } from '../../base/errors';
import { groupBy } from '../../base/groupBy';
import { withTimeout } from '../../base/timeout';
import { busOperation, type BusContext } from '../context';
import { countMail, countMessages, findMessage, mailOf } from '../messages/messages';
import { HUMAN } from '../names';
import { memberName, roomName } from '../nameSchemas';
import { ACTIVE } from '../tasks/taskStore';
import { viewOperations, withBodyCut } from '../viewOperations';
import { waitAsRequested } from '../waiting';
import { addressIn, roomOfAddress } from './address';
import { eventsAfter } from './events';
import { normaliseUrl } from './memberships';
import { queuedMessages } from './outbox';
import { copyAnswersToPerson, unreadInSeat } from './personsMail';
import type { Room } from './room';
import { membersOf } from './roomScope';

const PRESENCE_WAIT_MS = 1000;
/** A watch asks again this often, which shows that its member is there. */
const WATCH_HEARTBEAT_SECONDS = 30;

const member = z.string();

const roomOf = ({ rooms, caller }: BusContext, address: string): Room =>
  rooms.members.roomFor(caller, roomOfAddress(address) ?? '', address);

function describeRoom(context: BusContext, room: Room) {
  const { token, ca, ...membership } = room.membership;
  const { state, problem } = room.follower;
  return {
    ...membership,
    address: room.address,
    state,
    problem: problem && describeError(problem),
    actions: problem?.actions,
    position: room.replica.position,
    queued: room.queued,
    unread: countMail(room.bus.sql, room.address, 'unread'),
    messages: countMessages(room.bus.sql),
    activeTasks: room.bus.sql.number(`SELECT count(*) FROM tasks WHERE ${ACTIVE}`),
    /** The agent on this machine that gets the room's mail. */
    heldBy: context.rooms.members.holderOf(room)?.name,
  };
}

/** Of all this machine's members of the room. */
const queuedFor = ({ bus, rooms }: BusContext, room: Room) =>
  rooms.all.filter(({ id }) => id === room.id).flatMap(({ address }) => queuedMessages(bus.sql, address));

async function threadsIn(context: BusContext, room: Room, limit: number) {
  const { threads, hasMore } = await viewOperations.threads.run({ ...context, bus: room.bus }, { own: false, limit });
  const unread = groupBy(unreadInSeat(room), ({ thread }) => thread);
  const unreadIn = (id: string) => unread.get(findMessage(room.bus.sql, id)?.thread ?? id)?.length ?? 0;
  return {
    room: describeRoom(context, room),
    queued: queuedFor(context, room).map((message) => withBodyCut(message, 600)),
    threads: threads.map((each) => ({ ...each, unread: unreadIn(each.id) })),
    hasMore,
  };
}

export type RoomStatus = ReturnType<typeof describeRoom>;

export const roomOperations = {
  /** Answers once the room's history has been fetched. */
  joinRoom: busOperation({
    input: z.object({
      url: z.string().max(2000),
      project: roomName,
      agent: memberName,
      token: z.string().trim().max(200),
      ca: z.string().max(1_000_000).optional(),
      /** By default, a name that this machine has already stays whose it was. */
      isPersons: z.boolean().optional(),
    }),
    async run(context, { url, project, agent, token, ca, isPersons }) {
      const folder = context.place?.project ?? '';
      const before = context.rooms.all.find(({ address }) => address === addressIn(project, agent))?.membership;
      const room = await context.rooms.join({
        url: normaliseUrl(url),
        projectId: project,
        agentName: agent,
        token,
        connectedAt: new Date(context.bus.now()).toISOString(),
        ca,
        folder,
        isPersons: isPersons ?? before?.isPersons,
      });
      await room.follower.connect();
      return { ...describeRoom(context, room), movedFrom: before?.folder === folder ? undefined : before?.folder };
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
      const suggestion = rooms.unopened[0] ?? action('joinRoom');
      throw new Refusal('no_room', `This machine is not connected to a room${which}.`, suggestion);
    },
  }),

  roomStatus: busOperation({
    input: z.object({ member }),
    async run(context, input) {
      const room = roomOf(context, input.member);
      const roomNote = await room.refresh('full');
      if (!roomNote) {
        const refreshed = room.presence.announce().then(() => room.presence.refresh());
        await withTimeout(PRESENCE_WAIT_MS, refreshed);
      }
      return { ...describeRoom(context, room), agents: membersOf(context, room), roomNote };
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
      await waitAsRequested(context, isNews, WATCH_HEARTBEAT_SECONDS);
      const current = roomOf(context, input.member);
      const events = eventsAfter(current.bus.sql, current.id, after);
      return { events, cursor: events.at(-1)?.id ?? current.replica.position, room: describeRoom(context, current) };
    },
  }),

  /** For the editor, which asks whenever mail has changed. */
  copyAnswersToPerson: busOperation({ input: z.object({}), run: copyAnswersToPerson }),

  /** For the editor: what waits in the person's own seats. */
  seatSummary: busOperation({
    input: z.object({}),
    run({ rooms, caller }) {
      const seats = rooms.members.readBy(caller, HUMAN);
      return {
        unread: seats.reduce((sum, { bus, address }) => sum + countMail(bus.sql, address, 'unread'), 0),
        undelivered: seats
          .flatMap(({ bus, address }) => mailOf(bus.sql, address, 'undelivered', 200).messages)
          .map((message) => withBodyCut(message, 200)),
      };
    },
  }),

  /** For the editor: every member that this machine is, oldest first. */
  memberships: busOperation({
    input: z.object({}),
    run: (context) =>
      context.rooms.all.map((room) => ({
        ...describeRoom(context, room),
        queuedMessages: queuedMessages(context.bus.sql, room.address).length,
      })),
  }),

  /** For the editor: each room of some projects, and each in which the person has a seat, with its latest threads. */
  roomThreads: busOperation({
    input: viewOperations.threads.input.omit({ own: true }),
    run(context, { projects, limit }) {
      const { rooms, caller } = context;
      const seats = rooms.members.readBy(caller, HUMAN);
      const others = rooms.members
        .inView(caller, projects ?? 'all')
        .filter(({ id }) => !seats.some((seat) => seat.id === id));
      return Promise.all([...seats, ...others].map((room) => threadsIn(context, room, limit)));
    },
  }),
};
