import { renameSync, rmSync } from 'node:fs';
import { Emitter } from '../../base/emitter';
import { retryWhileBusy } from '../../base/platform';
import { emptyDatabase, seedStore } from '../../storage/recordStore';
import type { Sql } from '../../storage/sql';
import { Bus, type BusOptions, type Touched } from '../bus';
import { EVERYONE } from '../names';
import { prepareBusTables } from '../tables';
import { fetchCheckpoint, unpackCheckpoint } from './checkpoint';
import { firstEntry, lastEntry, leadsOnFrom, markOf } from './logRules';
import { readLog } from './readLog';
import { newerRecord, recordFormat, type ReadEntry } from './records';
import type { LogEntry, RoomLink } from './transport';

/** A room as far as its log has been read here. The log is the record, so this is not synced to disk, and is rebuilt if damaged. */
export class Replica {
  readonly changed = new Emitter<Touched>();
  /** The server's log is not the one that was read, as after its data was lost or restored. With the old copy's folder. */
  readonly logReplaced = new Emitter<string>();
  readonly format;
  bus: Bus;
  position = 0;
  private isClosed = false;

  constructor(
    readonly room: string,
    private readonly options: BusOptions,
  ) {
    this.format = recordFormat(room);
    this.bus = this.open();
    // A release that knows no checkpoints may have begun in the middle of a pruned log.
    const lacksStart = (firstEntry(this.bus.sql)?.position ?? 1) > 1;
    if (this.bus.warnings().length === 0 && !lacksStart) return;
    options.log(`The copy of room ${room} was damaged, and is fetched again.`);
    this.startAfresh({ keepsOld: false });
  }

  /** Applies the log up to `target`, or to its end. */
  async readUpTo(link: RoomLink, target: number): Promise<void> {
    for await (const fetched of readLog(link, this.position, target)) {
      const gaps = fetched.filter(({ position }, at) => position > (fetched[at - 1]?.position ?? this.position) + 1);
      const resumesAt = gaps.at(-1)?.position;
      // With no checkpoint after a gap, the server has lost those entries, and so has it for everyone.
      if (resumesAt && (await this.restore(link, resumesAt))) return this.readUpTo(link, target);
      this.apply(fetched);
    }
  }

  /** Takes entries that follow on from `position`, less any that it has already. */
  apply(fetched: LogEntry[]): void {
    const read = fetched.filter(({ position }) => position > this.position).map(this.format.read);
    const newerAt = read.indexOf('newer');
    const entries = (newerAt < 0 ? read : read.slice(0, newerAt)) as ReadEntry[];
    if (entries.length > 0) this.bus.commit('follow', { room: this.room, entries });
    this.position = entries.at(-1)?.position ?? this.position;
    if (newerAt >= 0) throw newerRecord(this.room);
  }

  /** Starts again unless the server still has the last entry that was read. */
  async reconcile(link: RoomLink): Promise<void> {
    const ours = lastEntry(this.bus.sql);
    if (!ours) return;
    const [theirs] = await link.read('log', ours.position - 1, 1);
    if (theirs?.position === ours.position && theirs.at === ours.at) return;
    const isRestored = theirs && theirs.position > ours.position && (await this.restore(link, theirs.position));
    if (!isRestored) this.startAfresh({ keepsOld: true });
  }

  close(): void {
    this.isClosed = true;
    this.bus.close();
  }

  /** Replaces the copy with a checkpoint that makes up for the entries before `resumesAt`. False if there is none. */
  private async restore(link: RoomLink, resumesAt: number): Promise<boolean> {
    const mark = markOf(this.bus.sql);
    const parts = await fetchCheckpoint(link, this.room, resumesAt);
    if (!parts) return false;
    const seed = emptyDatabase(this.options.engine, prepareBusTables);
    try {
      await unpackCheckpoint(parts, seed, this.room);
      if ((lastEntry(seed)?.position ?? 0) < resumesAt - 1) throw new Error('its checkpoint is not whole');
      const isSameLog = leadsOnFrom(seed, mark);
      const deliveries = isSameLog ? deliveriesIn(this.bus.sql) : [];
      this.startAfresh({ keepsOld: !isSameLog, seed });
      for (const delivery of deliveries) this.bus.commit('deliver', delivery);
    } finally {
      seed.database.close();
    }
    this.changed.fire({ names: new Set([EVERYONE]), claims: false, tasks: true });
    return true;
  }

  private startAfresh({ keepsOld, seed }: { keepsOld: boolean; seed?: Sql }): void {
    if (this.isClosed) throw new Error('the room was left');
    const { folder, now, assertOwner } = this.options;
    const kept = `${folder}.replaced-${now()}`;
    assertOwner();
    this.bus.close();
    try {
      if (keepsOld) retryWhileBusy(() => renameSync(folder, kept));
      else rmSync(folder, { recursive: true });
      if (seed) seedStore(folder, seed);
    } finally {
      this.bus = this.open();
    }
    if (keepsOld) this.logReplaced.fire(kept);
  }

  private open(): Bus {
    const bus = new Bus({ ...this.options, durable: false });
    bus.changed.on((touched) => this.changed.fire(touched));
    this.position = lastEntry(bus.sql)?.position ?? 0;
    return bus;
  }
}

/** Which mail an agent has been shown is known only here, and it must not be shown again. */
const deliveriesIn = (sql: Sql) =>
  sql
    .all<{ agent: string; ids: string }>(
      `SELECT agent, json_group_array(id) AS ids FROM receipts JOIN messages ON n = message
       WHERE read_at IS NULL GROUP BY agent`,
    )
    .map(({ agent, ids }) => ({ agent, ids: JSON.parse(ids) as string[] }));
