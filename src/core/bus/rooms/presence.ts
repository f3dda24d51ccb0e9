import { Emitter } from '../../base/emitter';
import type { LogEntry, RoomLink } from './transport';

const ONLINE_MS = 60_000;
const IDLE_MS = 5 * 60_000;
const MIN_PAUSE_MS = 20_000;

export type MemberStatus = 'online' | 'idle' | 'offline';

/** The members' latest signs of life, which are no part of the log. Failures are left to the follower to notice. */
export class RoomPresence {
  readonly changed = new Emitter();
  private readonly seen = new Map<string, { at: number; isWorking: boolean }>();
  private link: RoomLink | undefined;
  private position = 0;
  private reading: Promise<unknown> = Promise.resolve();
  private said = { at: -Infinity, isWorking: false };

  constructor(private readonly now: () => number) {}

  attach(link: RoomLink): void {
    this.link = link;
    this.position = 0;
    this.said.at = -Infinity;
    link.onAppended('presence', (entry) => this.note(entry));
    void this.refresh();
  }

  /** Says that this member is here, unless it has just said the same. */
  async announce(isWorking = this.said.isWorking): Promise<void> {
    if (isWorking === this.said.isWorking && Math.abs(this.now() - this.said.at) < MIN_PAUSE_MS) return;
    this.said = { at: this.now(), isWorking };
    await this.link?.append('presence', isWorking ? 'working' : 'idle').catch(() => undefined);
  }

  refresh(): Promise<unknown> {
    return (this.reading = this.reading.then(() => this.read()).catch(() => undefined));
  }

  /** `lastActedAt` is the time of the member's last record. */
  of(name: string, lastActedAt: number): { status: MemberStatus; lastSeen: number; isWorking: boolean } {
    const seen = this.seen.get(name);
    const quietMs = seen ? this.now() - seen.at : Infinity;
    const status = quietMs < ONLINE_MS ? 'online' : quietMs < IDLE_MS ? 'idle' : 'offline';
    const isWorking = status === 'online' && seen?.isWorking === true;
    return { status, lastSeen: Math.max(seen?.at ?? 0, lastActedAt), isWorking };
  }

  private async read(): Promise<void> {
    for (;;) {
      const [entry] = (await this.link?.read('presence', this.position, 1)) ?? [];
      if (!entry) return;
      this.position = entry.position;
      this.note(entry);
    }
  }

  private note({ sender, at, data }: LogEntry): void {
    this.seen.set(sender, { at, isWorking: data === 'working' });
    this.changed.fire();
  }
}
