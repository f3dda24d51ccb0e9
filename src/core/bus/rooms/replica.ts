import { renameSync, rmSync } from 'node:fs';
import { Emitter } from '../../base/emitter';
import { Refusal } from '../../base/errors';
import { retryWhileBusy } from '../../base/platform';
import { Bus, type BusOptions, type Touched } from '../bus';
import { lastEntry } from './logRules';
import { readLog } from './readLog';
import { recordFormat, type ReadEntry } from './records';
import type { LogEntry, RoomLink } from './transport';

/** A room as far as its log has been read here. The log is the record, so this is not synced to disk, and is rebuilt if damaged. */
export class Replica {
  readonly changed = new Emitter<Touched>();
  readonly format;
  bus: Bus;
  position = 0;

  constructor(
    readonly room: string,
    private readonly options: BusOptions,
  ) {
    this.format = recordFormat(room);
    this.bus = this.open();
    if (this.bus.warnings().length === 0) return;
    options.log(`The copy of room ${room} was damaged, and is fetched again.`);
    this.startAfresh(() => rmSync(options.folder, { recursive: true }));
  }

  /** Applies the log up to `target`, or to its end. */
  async readUpTo(link: RoomLink, target: number): Promise<void> {
    for await (const fetched of readLog(link, this.position, target)) this.apply(fetched);
  }

  /** Takes entries that follow on from `position`, less any that it has already. */
  apply(fetched: LogEntry[]): void {
    const read = fetched.filter(({ position }) => position > this.position).map(this.format.read);
    const newerAt = read.indexOf('newer');
    const entries = (newerAt < 0 ? read : read.slice(0, newerAt)) as ReadEntry[];
    const type = entries.some(({ record }) => (record?.v ?? 1) > 1) ? 'followLater' : 'follow';
    if (entries.length > 0) this.bus.commit(type, { room: this.room, entries });
    this.position = entries.at(-1)?.position ?? this.position;
    if (newerAt < 0) return;
    const message = `Room ${this.room} has a record from a newer version of Agent Oracle.`;
    throw new Refusal('newer_record', message, 'Update Agent Oracle on this machine.');
  }

  /**
   * Starts again if the server's log is not the one that was read, as after its data was lost or restored. Gives the folder
   * to which the old copy was then moved.
   */
  async reconcile(link: RoomLink): Promise<string | undefined> {
    const ours = lastEntry(this.bus.sql);
    if (!ours) return undefined;
    const [theirs] = await link.read('log', ours.position - 1, 1);
    if (theirs?.position === ours.position && theirs.at === ours.at) return undefined;
    const kept = `${this.options.folder}.replaced-${this.options.now()}`;
    this.startAfresh(() => retryWhileBusy(() => renameSync(this.options.folder, kept)));
    return kept;
  }

  private startAfresh(clear: () => void): void {
    this.bus.close();
    try {
      clear();
    } finally {
      this.bus = this.open();
    }
  }

  private open(): Bus {
    const bus = new Bus({ ...this.options, durable: false });
    bus.changed.on((touched) => this.changed.fire(touched));
    this.position = lastEntry(bus.sql)?.position ?? 0;
    return bus;
  }
}
