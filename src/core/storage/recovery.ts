import { readFileSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import type { SqlJsStatic } from 'sql.js';
import { count } from '../base/text';
import type { GenerationFile, Generations } from './generations';
import { readJournal } from './journal';
import { recordSchema, type StoredRecord } from './record';
import { Sql } from './sql';

/** Finds out what a store's files hold. Every damaged file is kept and reported, and all that is sound is used. */
export class Recovery {
  /** The number of the last record so far. */
  sequence = 0;
  private readonly damagedDumps: GenerationFile[] = [];

  constructor(private readonly files: Generations) {}

  loadDump(engine: SqlJsStatic): Sql {
    for (const file of this.files.dumps().reverse()) {
      const bytes = this.files.readDump(file.path);
      if (bytes) {
        this.sequence = file.sequence;
        return new Sql(new engine.Database(bytes));
      }
      this.damagedDumps.push(file);
      const name = basename(file.path);
      this.files.reportDamage(name, `${name} was damaged.`, file.path);
    }
    const hasEveryJournal = (this.files.journals()[0]?.sequence ?? Infinity) === 0;
    return (hasEveryJournal ? undefined : this.salvage(engine)) ?? new Sql(new engine.Database());
  }

  /** Gives the journal that is to be added to. `apply` throws for a record that built on one that is gone. */
  replayJournals(apply: (record: StoredRecord) => void): { path: string; validBytes: number } {
    const dumpSequence = this.sequence;
    let lost = 0;
    const replay = (entry: unknown) => {
      const record = recordSchema.safeParse(entry).data;
      if (!record) lost++;
      if (!record || record.sequence <= this.sequence) return;
      lost += record.sequence - this.sequence - 1;
      this.sequence = record.sequence;
      try {
        apply(record);
      } catch {
        lost++;
      }
    };

    let current: { path: string; validBytes: number } | undefined;
    const journals = this.files.journals();
    for (const [index, { path, sequence }] of journals.entries()) {
      if ((journals[index + 1]?.sequence ?? Infinity) <= dumpSequence) continue;
      lost += Math.max(0, sequence - this.sequence);
      this.sequence = Math.max(sequence, this.sequence);
      const { validBytes, damaged } = readJournal(path, replay);
      const name = basename(path);
      if (damaged)
        this.files.reportDamage(name, `${name} had ${count(damaged, 'damaged line')}. The rest was recovered.`, path);
      if (sequence >= dumpSequence) current = { path, validBytes };
    }
    if (lost) this.files.reportDamage('records', `${count(lost, 'stored change')} could not be recovered.`);
    // A dump is written only once the journal after it is there.
    if (!current && dumpSequence > 0)
      this.files.reportDamage(
        'journal',
        'The latest journal is missing, and with it every change since the last dump.',
      );
    return current ?? { path: this.files.journalPath(dumpSequence), validBytes: 0 };
  }

  /** Call once a sound dump has taken their place. Their copies stay. */
  removeDamagedDumps(): void {
    for (const { path } of this.damagedDumps) if (!this.files.readDump(path)) rmSync(path, { force: true });
  }

  /** With nothing sound to go back to, a damaged dump that SQLite can still read is better than none. */
  private salvage(engine: SqlJsStatic): Sql | undefined {
    for (const { path, sequence } of this.damagedDumps) {
      const database = new engine.Database(readFileSync(path));
      try {
        const sql = new Sql(database);
        if (sql.get<{ integrity_check: string }>('PRAGMA integrity_check(1)')?.integrity_check !== 'ok')
          throw new Error();
        if (!sql.get(`SELECT 1 FROM sqlite_schema WHERE name = 'last_ids'`)) throw new Error();
        this.files.reportDamage('salvage', `No dump was sound, so ${basename(path)} was used. Some text may be wrong.`);
        this.sequence = sequence;
        return sql;
      } catch {
        database.close();
      }
    }
    return undefined;
  }
}
