import { describeError, Refusal } from '../../base/errors';
import { count } from '../../base/text';
import { withTimeout } from '../../base/timeout';
import type { Bus } from '../bus';
import type { RecordType } from '../recordVersions';
import type { RuleResult } from '../rules';
import { addressIn } from './address';
import { Follower, isShutOut } from './follower';
import { leadsOnFrom, markOf, outcomeOf, type Outcome } from './logRules';
import type { Membership } from './memberships';
import { countQueued, isQueued, nextQueued, type Queued } from './outbox';
import { RoomPresence } from './presence';
import { writeRecord, type RoomRecord } from './records';
import type { Replica } from './replica';
import type { Transport } from './transport';

/** How long a call that is about this room waits for it. */
const MAX_WAIT_MS = 3000;
/** How long a call that is also about the local bus does, unless the hub has only just started. */
const BRIEF_WAIT_MS = 300;
/** The server's own limit, less room for the subject. */
const MAX_RECORD_BYTES = 1_000_000;

/** How long a read waits for a room: in full, briefly, or only if the copy is known to be behind. */
export type RefreshMode = 'full' | 'brief' | 'ifBehind';

/** One membership at work: what its member writes to the room, and how far what it reads can be trusted. */
export class Room {
  readonly id: string;
  /** The member's own. */
  readonly address: string;
  readonly isPersons: boolean;
  readonly follower: Follower;
  readonly presence: RoomPresence;
  private flushing: Promise<void> = Promise.resolve();
  private isClosed = false;
  private readonly openedAt = performance.now();

  constructor(
    readonly membership: Membership,
    readonly replica: Replica,
    transport: Transport,
    private readonly local: Bus,
    private readonly log: (message: string) => void,
  ) {
    this.id = membership.projectId;
    this.address = addressIn(this.id, membership.agentName);
    this.isPersons = membership.isPersons === true;
    this.follower = new Follower(membership, replica, transport);
    this.presence = new RoomPresence(local.now);
    this.follower.connected.on((link) => {
      this.presence.attach(link);
      void this.flush();
    });
    replica.logReplaced.on((kept) => {
      const body =
        `The server's log of room ${this.id} is not the one that this machine had read: its data was lost, restored or ` +
        `replaced. The room now shows what the server has. The earlier copy is in ${kept}.`;
      local.tellPerson({ code: 'room_reset', subject: `Room ${this.id} was reset`, body });
    });
    this.follower.stateChanged.on(() => {
      const body = this.warning();
      const first = nextQueued(local.sql, this.address);
      if (!body || !first) return;
      const { code, actions } = this.unavailableError();
      const subject = `Mail for room ${this.id} cannot be sent`;
      local.tellPerson({ code, subject, body, actions }, `${first.record.request}.stranded`);
    });
  }

  get bus(): Bus {
    this.assertOpen();
    return this.replica.bus;
  }

  get queued(): number {
    return countQueued(this.local.sql, this.address);
  }

  /** For a problem that does not pass by itself. */
  warning(): string | undefined {
    return isShutOut(this.follower.state) ? `${describeError(this.unavailableError())}${this.queueNote()}` : undefined;
  }

  /** Brings the copy up to date. If that cannot be done in time, gives the words that say so. */
  async refresh(mode: RefreshMode): Promise<string | undefined> {
    const { follower } = this;
    if (mode === 'ifBehind' && follower.isCaughtUp) return undefined;
    const startingMs = follower.state === 'connecting' ? MAX_WAIT_MS - (performance.now() - this.openedAt) : 0;
    const briefMs = follower.problem ? 0 : Math.max(BRIEF_WAIT_MS, startingMs);
    const update = follower.state === 'online' ? follower.catchUp() : follower.connect();
    const isCurrent = await withTimeout(
      mode === 'full' ? MAX_WAIT_MS : briefMs,
      update.then(() => follower.state === 'online').catch(() => false),
    );
    if (isCurrent) return undefined;
    return `${describeError(this.unavailableError())} What is shown of it is this machine's copy, and may be out of date.${this.queueNote()}`;
  }

  /** A step counts only once the log has ordered it among the others', so it cannot wait. */
  async write<Type extends RecordType>(type: Type, change: object, request: string): Promise<RuleResult<Type>> {
    const record = this.recordOf(type, change, request);
    await withTimeout(MAX_WAIT_MS, this.follower.connect());
    if (!this.outcomeOf(record) && this.follower.state !== 'online') throw this.notWrittenError();
    const outcome = await this.append(record).catch(async () => {
      await withTimeout(MAX_WAIT_MS, this.follower.connect());
      return this.append(record).catch(() => {
        this.assertOpen();
        const message = `${this.unavailableError().message} The step may or may not have been stored.`;
        throw new Refusal('room_unreachable', message, 'Look at the task once the room is back.');
      });
    });
    return resultOf(outcome) as RuleResult<Type>;
  }

  /** Whether `request` is that of a record of this member's, in the queue or in the log. */
  hasTicket(request: string): boolean {
    return isQueued(this.local.sql, this.address, request) || !!outcomeOf(this.bus.sql, this.address, request);
  }

  /** Mail can wait, and keeps its order. `beforeQueuing` may refuse that. */
  async writeOrQueue<Type extends 'send' | 'ack'>(
    type: Type,
    change: object,
    request: string,
    { beforeQueuing, replyToTicket }: Pick<Queued, 'replyToTicket'> & { beforeQueuing?: () => void } = {},
  ): Promise<RuleResult<Type> | 'queued'> {
    const record = this.recordOf(type, change, request);
    if (this.follower.state !== 'online' || this.queued > 0)
      await withTimeout(
        MAX_WAIT_MS,
        this.follower.connect().then(() => this.flushing),
      );
    const outcome =
      this.queued === 0
        ? await this.append(this.asReply(record, replyToTicket)).catch(() => undefined)
        : this.outcomeOf(record);
    if (outcome) return resultOf(outcome) as RuleResult<Type>;
    if (type === 'send' && isShutOut(this.follower.state)) throw this.unavailableError();
    beforeQueuing?.();
    this.local.commit('queue', { member: this.address, record, replyToTicket, ...markOf(this.bus.sql) });
    void this.flush();
    return 'queued';
  }

  unavailableError(): Refusal {
    const what = this.follower.state === 'connecting' ? 'is still being fetched' : 'is slow to answer';
    return this.follower.problem ?? new Refusal('room_unreachable', `Room ${this.id} ${what}.`);
  }

  notWrittenError(): Refusal {
    const { code, message, suggestion } = this.unavailableError();
    return new Refusal(
      code,
      `${message} The step was not taken.`,
      suggestion || 'Take it again once the room is back.',
    );
  }

  close(): void {
    this.isClosed = true;
    this.follower.close();
    this.replica.close();
  }

  private assertOpen(): void {
    const message = `Room ${this.id} was disconnected during this call, which may or may not have taken effect.`;
    if (this.isClosed) throw new Refusal('no_room', message);
  }

  private queueNote(): string {
    return this.queued > 0 ? ` ${count(this.queued, 'message')} queued.` : '';
  }

  private recordOf(type: RecordType, change: object, request: string): RoomRecord {
    const record = this.replica.format.make(type, change, request);
    if (Buffer.byteLength(writeRecord(record)) <= MAX_RECORD_BYTES) return record;
    throw new Refusal('invalid_argument', "That is over a room's limit of 1 MB for one record.");
  }

  private outcomeOf({ request }: RoomRecord): Outcome | undefined {
    return outcomeOf(this.bus.sql, this.address, request);
  }

  /** The message of `ticket` has an id only once it is in the log. If it was refused, the reply starts a thread. */
  private asReply(record: RoomRecord, ticket: string | undefined): RoomRecord {
    const sent = ticket && (outcomeOf(this.bus.sql, this.address, ticket)?.result as { id?: string } | undefined);
    return sent ? { ...record, change: { ...record.change, replyTo: sent.id } } : record;
  }

  /** Safe to repeat: every member skips a record whose request it has seen. */
  private async append(record: RoomRecord): Promise<Outcome> {
    if (!this.outcomeOf(record)) await this.follower.append(writeRecord(record));
    const outcome = this.outcomeOf(record);
    if (!outcome) throw new Error('The record is not in the log.');
    return outcome;
  }

  private flush(): Promise<void> {
    const drain = async () => {
      const next = () => (this.follower.state === 'online' ? nextQueued(this.local.sql, this.address) : undefined);
      for (let queued = next(); queued; queued = next()) {
        const { record, replyToTicket, ...mark } = queued;
        // In another log its names and ids would mean others.
        const isSameLog = leadsOnFrom(this.bus.sql, mark) || this.outcomeOf(record);
        const rejection = isSameLog
          ? (await this.append(this.asReply(record, replyToTicket))).refusal?.message
          : `Room ${this.id} no longer has the log that this was written for.`;
        this.local.commit('unqueue', { member: this.address, request: record.request, rejection });
      }
    };
    return (this.flushing = this.flushing
      .then(drain)
      .catch((error: unknown) => this.log(`Mail for room ${this.id} stays queued: ${describeError(error)}`)));
  }
}

function resultOf({ result, refusal }: Outcome): unknown {
  if (refusal) throw Refusal.from(refusal);
  return result;
}
