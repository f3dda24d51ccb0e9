import { join } from 'node:path';
import { action } from '../../base/actions';
import { Emitter } from '../../base/emitter';
import { describeError, Refusal } from '../../base/errors';
import type { AgentRegistry } from '../agents/registry';
import type { Bus, BusOptions, Touched } from '../bus';
import { isShutOut } from './follower';
import { membershipFolder, loadMemberships, removeMembership, saveMembership, type Membership } from './memberships';
import { Replica } from './replica';
import { Room } from './room';
import { LocalMembers } from './localMembers';
import type { Transport } from './transport';

const HEARTBEAT_MS = 30_000;

export interface RoomsOptions extends BusOptions {
  transport: () => Transport;
}

/** The rooms that this machine has joined. With none, it loads nothing and keeps no timer. */
export class Rooms {
  /** With what changed in a room's copy, or with nothing if it was its connection or who is present. */
  readonly changed = new Emitter<{ room: Room; touched?: Touched }>();
  /** Oldest first. */
  all: Room[] = [];
  readonly members: LocalMembers;
  /** Why a saved membership is not among them. */
  unopened: string[] = [];
  private readonly heartbeats = new Map<Room, NodeJS.Timeout>();

  constructor(
    private readonly local: Bus,
    private readonly registry: AgentRegistry,
    private readonly options: RoomsOptions,
  ) {
    this.members = new LocalMembers(local, registry, () => this.all);
    registry.changed.on(() => {
      for (const room of this.all) this.announceIfHeld(room);
    });
    const { memberships, warnings } = loadMemberships(options.folder);
    this.unopened = warnings;
    for (const membership of memberships) {
      try {
        this.open(membership);
      } catch (error) {
        this.unopened.push(`Room ${membership.projectId} could not be opened: ${describeError(error)}`);
      }
    }
  }

  /** The bus that holds a name's mail. */
  readonly busOf = (name: string): Bus => this.all.find(({ address }) => address === name)?.bus ?? this.local;

  warnings(): string[] {
    return [...this.unopened, ...this.all.flatMap((room) => room.warning() ?? [])];
  }

  /** Whether there is mail that would go out if the hub only stayed. */
  hasMailToSend(): boolean {
    return this.all.some(({ queued, follower }) => queued > 0 && !isShutOut(follower.state));
  }

  /** Stores nothing unless the server takes the token for that very room and name. */
  async join(membership: Membership): Promise<Room> {
    const { projectId, agentName, url } = membership;
    const rival = this.all.find(
      ({ id, membership: other }) => id === projectId && other.agentName !== agentName && other.url !== url,
    );
    if (rival) {
      const message = `This machine is in a room ${projectId} already, at ${rival.membership.url}.`;
      throw new Refusal('room_conflict', message, 'Use that URL.', action('leaveRoom'));
    }
    const seat = this.all.find((room) => room.id === projectId && room.isPersons);
    if (membership.isPersons && seat && seat.membership.agentName !== agentName) {
      const message = `You are in room ${projectId} already, as ${seat.membership.agentName}.`;
      throw new Refusal('room_conflict', message, action('leaveRoom'));
    }
    await tryToken(this.options.transport(), membership);
    this.options.assertOwner();
    saveMembership(this.options.folder, membership);
    this.unopened = loadMemberships(this.options.folder).warnings;
    const earlier = this.all.find((room) => room.id === projectId && room.membership.agentName === agentName);
    if (earlier) this.close(earlier);
    return this.open(membership);
  }

  leave(room: Room): void {
    this.options.assertOwner();
    this.close(room);
    removeMembership(this.options.folder, room.membership);
  }

  private open(membership: Membership): Room {
    const { options } = this;
    const folder = join(membershipFolder(options.folder, membership), 'copy');
    const replica = new Replica(membership.projectId, { ...options, folder });
    const room = new Room(membership, replica, options.transport(), this.local, options.log);
    replica.changed.on((touched) => this.changed.fire({ room, touched }));
    room.presence.changed.on(() => this.changed.fire({ room }));
    room.follower.connected.on(() => this.announceIfHeld(room));
    room.follower.stateChanged.on(() => {
      const { state, problem } = room.follower;
      options.log(problem ? describeError(problem) : `Room ${room.id} is ${state}.`);
      this.changed.fire({ room });
    });
    const beat = () => {
      this.announceIfHeld(room);
      void room.refresh('brief'); // In case the last news was missed.
      this.changed.fire({ room }); // The others go idle with time alone.
    };
    this.heartbeats.set(room, setInterval(beat, HEARTBEAT_MS).unref());
    this.all = [...this.all, room];
    this.members.assign();
    this.changed.fire({ room });
    void room.follower.connect();
    return room;
  }

  private close(room: Room): void {
    clearInterval(this.heartbeats.get(room));
    this.heartbeats.delete(room);
    this.all = this.all.filter((other) => other !== room);
    this.registry.assignAddress(room.address, undefined);
    room.close();
    this.changed.fire({ room });
  }

  private announceIfHeld(room: Room): void {
    const holder = this.members.holderOf(room);
    if (holder) void room.presence.announce(holder.activity === 'working');
    else if (room.isPersons && this.registry.hasPerson()) void room.presence.announce();
  }
}

async function tryToken(transport: Transport, membership: Membership): Promise<void> {
  const { projectId, agentName, token, url } = membership;
  const denied = (message: string) =>
    new Refusal('room_denied', message, 'Ask its host for an invitation.', action('inviteMember'));
  if (!transport.publicKeyOf(token)) throw denied('That is not a whole token: one starts with oracle_swarm_SU.');
  const unreachable = (error: unknown) =>
    new Refusal(
      'room_unreachable',
      `No room server can be reached at ${url} (${describeError(error)}).`,
      ...(/certificate/i.test(describeError(error))
        ? [
            'Use the name in its certificate, and give that certificate too if it is self-signed.',
            action('giveCertificate'),
          ]
        : []),
    );
  const link = await transport.openRoom(membership, projectId, agentName).catch((error: unknown) => {
    throw transport.isDenial(error)
      ? denied('The server does not know this token, or has revoked it.')
      : unreachable(error);
  });
  try {
    await link.append('presence', 'idle');
  } catch (error) {
    throw transport.isDenial(error)
      ? denied(`This token is not for ${agentName} in ${projectId}.`)
      : unreachable(error);
  } finally {
    link.close();
  }
}
