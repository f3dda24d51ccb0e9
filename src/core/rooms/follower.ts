import { Emitter } from '../emitter';
import { asRefusal, describeError, Refusal } from '../errors';
import type { Membership } from './memberships';
import type { Replica } from './replica';
import type { RoomLink, Transport } from './transport';

const FIRST_RETRY_MS = 200;
const LONGEST_RETRY_MS = 5000;
const RETRY_WHEN_DENIED_MS = 60_000;

/** `denied` and `outdated` do not pass by themselves. */
export type LinkState = 'connecting' | 'online' | 'unreachable' | 'denied' | 'outdated';

/** Keeps a connection to a room's server, and the replica level with its log. */
export class Follower {
  readonly stateChanged = new Emitter();
  /** With the link, once the replica has caught up on it. */
  readonly connected = new Emitter<RoomLink>();
  /** With the folder that holds the old copy. */
  readonly logReplaced = new Emitter<string>();
  state: LinkState = 'connecting';
  /** Why it is not online. */
  problem: Refusal | undefined;
  private link: RoomLink | undefined;
  private attempt: Promise<void> | undefined;
  private reading: Promise<unknown> = Promise.resolve();
  /** The latest position that the server has announced. */
  private announced = 0;
  private retry: NodeJS.Timeout | undefined;
  private failures = 0;
  private isClosed = false;

  constructor(
    private readonly membership: Membership,
    private readonly replica: Replica,
    private readonly transport: Transport,
  ) {}

  /** Resolves when it is online or an attempt to get there has failed. */
  connect(): Promise<void> {
    if (this.isClosed || this.state === 'online' || this.state === 'outdated') return Promise.resolve();
    clearTimeout(this.retry);
    return (this.attempt ??= this.open().finally(() => (this.attempt = undefined)));
  }

  /** Resolves once the entry is stored and has been applied here. If it throws, the entry may still have been stored. */
  append(data: string): Promise<void> {
    return this.whileOnline(async (link) => this.readUpTo(link, await link.append('log', data)));
  }

  catchUp(): Promise<void> {
    return this.whileOnline((link) => this.readUpTo(link, Infinity));
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.retry);
    this.link?.close();
    this.link = undefined;
  }

  private async whileOnline(action: (link: RoomLink) => Promise<void>): Promise<void> {
    const { link } = this;
    if (!link || this.state !== 'online') throw this.problem ?? new Error('The room is not connected.');
    try {
      await action(link);
    } catch (error) {
      this.fail(link, error);
      throw error;
    }
  }

  private async open(): Promise<void> {
    const { projectId, agentName } = this.membership;
    let link: RoomLink | undefined;
    try {
      const opened = (link = await this.transport.openRoom(this.membership, projectId, agentName));
      if (this.isClosed) return opened.close();
      this.link = opened;
      void opened.closed.then(() => this.fail(opened, new Error('the connection was closed')));
      await this.reading;
      const kept = await this.replica.reconcile(opened);
      if (kept) this.logReplaced.fire(kept);
      this.enter('connecting');
      this.announced = 0;
      opened.onAppended('log', (position) => {
        if (position !== Infinity) this.announced = position;
        this.readUpTo(opened, position).catch((error: unknown) => this.fail(opened, error));
      });
      await this.readUpTo(opened, Infinity);
      if (this.link !== opened) return;
      this.failures = 0;
      this.enter('online');
      this.connected.fire(opened);
    } catch (error) {
      this.fail(link, error);
    }
  }

  private readUpTo(link: RoomLink, position: number): Promise<void> {
    const read = this.reading.then(() => {
      if (this.link !== link) throw new Error('the connection was closed');
      // All that has been announced goes in one batch.
      const target = position > this.replica.position ? Math.max(position, this.announced) : position;
      return this.replica.readUpTo(link, target);
    });
    this.reading = read.catch(() => undefined);
    return read;
  }

  private fail(link: RoomLink | undefined, error: unknown): void {
    if (this.isClosed || this.link !== link) return;
    this.link = undefined;
    link?.close();
    const { projectId, agentName, url } = this.membership;
    if (asRefusal(error).code === 'newer_record') return this.enter('outdated', asRefusal(error));
    const isDenied = this.transport.isDenial(error);
    if (isDenied) {
      const message = `The server of room ${projectId} refuses the token of ${agentName}. It may have been revoked.`;
      this.enter('denied', new Refusal('room_denied', message, 'Ask its host for a new one, and run oracle connect.'));
    } else {
      const message = `Room ${projectId} cannot be reached at ${url} (${describeError(error)}).`;
      this.enter('unreachable', new Refusal('room_unreachable', message));
    }
    const pauseMs = isDenied ? RETRY_WHEN_DENIED_MS : Math.min(FIRST_RETRY_MS * 2 ** this.failures++, LONGEST_RETRY_MS);
    clearTimeout(this.retry);
    this.retry = setTimeout(() => void this.connect(), pauseMs).unref();
  }

  private enter(state: LinkState, problem?: Refusal): void {
    const isNews = state !== this.state;
    Object.assign(this, { state, problem });
    if (isNews) this.stateChanged.fire();
  }
}
