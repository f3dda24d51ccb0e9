import { action } from '../../base/actions';
import { Emitter } from '../../base/emitter';
import { asRefusal, describeError, Refusal } from '../../base/errors';
import { withTimeout } from '../../base/timeout';
import type { Membership } from './memberships';
import type { Replica } from './replica';
import type { LogEntry, RoomLink, Transport } from './transport';

const NEWS_WAIT_MS = 20;
const FIRST_RETRY_MS = 200;
const MAX_RETRY_MS = 5000;
const RETRY_WHEN_DENIED_MS = 60_000;

export type LinkState = 'connecting' | 'online' | 'unreachable' | 'denied' | 'outdated';

/** Whether a member stays away until the user acts. */
export const isShutOut = (state: LinkState): boolean => state === 'denied' || state === 'outdated';

/** Keeps a connection to a room's server, and the replica level with its log. */
export class Follower {
  readonly stateChanged = new Emitter();
  /** With the link, once the replica has caught up on it. */
  readonly connected = new Emitter<RoomLink>();
  state: LinkState = 'connecting';
  /** Why it is not online. */
  problem: Refusal | undefined;
  private link: RoomLink | undefined;
  private attempt: Promise<void> | undefined;
  private reading: Promise<unknown> = Promise.resolve();
  /** The latest position that the server has announced. */
  private announced = 0;
  private readonly heard: LogEntry[] = [];
  private retry: NodeJS.Timeout | undefined;
  private failures = 0;
  private isClosed = false;

  constructor(
    private readonly membership: Membership,
    private readonly replica: Replica,
    private readonly transport: Transport,
  ) {}

  /** Whether the copy has all that has been heard of. */
  get isCaughtUp(): boolean {
    return this.state === 'online' && this.announced <= this.replica.position;
  }

  /** Resolves when it is online or an attempt to get there has failed. */
  connect(): Promise<void> {
    if (this.isClosed || this.state === 'online' || this.state === 'outdated') return Promise.resolve();
    clearTimeout(this.retry);
    return (this.attempt ??= this.open().finally(() => (this.attempt = undefined)));
  }

  /** Resolves once the entry is stored and has been applied here. If it throws, the entry may still have been stored. */
  append(data: string): Promise<void> {
    return this.whileOnline(async (link) => {
      const position = await link.append('log', data);
      await this.untilHeard(position);
      if (this.replica.position < position) await this.readUpTo(link, position);
    });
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
      await this.replica.reconcile(opened);
      this.enter('connecting');
      this.announced = 0;
      // What is stored while the history is fetched is left to the second read.
      await this.readUpTo(opened, Infinity);
      opened.onAppended('log', (entry) => this.hear(opened, entry));
      await this.readUpTo(opened, Infinity);
      if (this.link !== opened) return;
      this.failures = 0;
      this.enter('online');
      this.connected.fire(opened);
    } catch (error) {
      this.fail(link, error);
    }
  }

  /** Entries that come in one piece of input are applied together. */
  private hear(link: RoomLink, entry: LogEntry): void {
    if (this.link !== link || entry.position <= this.replica.position) return;
    this.heard.push(entry);
    if (this.heard.length === 1) queueMicrotask(() => this.applyHeard(link));
  }

  /** After a gap, what is missing is fetched. */
  private applyHeard(link: RoomLink): void {
    const { position } = this.replica;
    const heard = this.heard.splice(0).filter((entry) => entry.position > position);
    const isFetching = this.announced > position;
    this.announced = Math.max(this.announced, heard.at(-1)?.position ?? 0);
    const fail = (error: unknown) => this.fail(link, error);
    try {
      if (heard.every((entry, index) => entry.position === position + 1 + index)) this.replica.apply(heard);
      else if (!isFetching) this.readUpTo(link, this.announced).catch(fail);
    } catch (error) {
      fail(error);
    }
  }

  /** Our own entry is about to be heard, as a rule, and then need not be fetched. */
  private async untilHeard(position: number): Promise<void> {
    if (this.replica.position >= position) return;
    let listener: { dispose: () => void } | undefined;
    await withTimeout(NEWS_WAIT_MS, new Promise((resolve) => (listener = this.replica.changed.on(resolve))));
    listener?.dispose();
  }

  private readUpTo(link: RoomLink, position: number): Promise<void> {
    const read = this.reading.then(async () => {
      if (this.link !== link) throw new Error('the connection was closed');
      await this.replica.readUpTo(link, position);
      // More may have been heard of in the meantime.
      for (let target = 0; target < this.announced;) await this.replica.readUpTo(link, (target = this.announced));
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
      this.enter('denied', new Refusal('room_denied', message, 'Ask its host for a new one.', action('joinRoom')));
    } else {
      const message = `Room ${projectId} cannot be reached at ${url} (${describeError(error)}).`;
      this.enter('unreachable', new Refusal('room_unreachable', message));
    }
    const pauseMs = isDenied ? RETRY_WHEN_DENIED_MS : Math.min(FIRST_RETRY_MS * 2 ** this.failures++, MAX_RETRY_MS);
    clearTimeout(this.retry);
    this.retry = setTimeout(() => void this.connect(), pauseMs).unref();
  }

  private enter(state: LinkState, problem?: Refusal): void {
    const isNews = state !== this.state;
    Object.assign(this, { state, problem });
    if (isNews) this.stateChanged.fire();
  }
}
