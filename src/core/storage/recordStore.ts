import type { SqlJsStatic } from 'sql.js';
import { describeError, describeWriteFailure, Refusal } from '../base/errors';
import { Generations } from './generations';
import { Journal } from './journal';
import type { StoredRecord } from './record';
import { Recovery } from './recovery';
import { Sql } from './sql';

/** What a rule may use. Nothing else may influence it. */
export interface Transaction {
  sql: Sql;
  at: number;
  newId: (prefix: string) => string;
  /** The record is of format 1 or 2, whose notices had no code or actions, and said in words what to do. */
  isBeforeCodes?: boolean;
}

export type Rules = Record<string, (tx: Transaction, change: never) => unknown>;

/** The one way in which the data changes: for live writes, recovery and the records of a room alike. */
export function applyRule(rules: Rules, tx: Transaction, type: string, change: unknown): unknown {
  const rule = Object.hasOwn(rules, type) ? rules[type] : undefined;
  if (!rule) throw new Error(`Unknown record type ${type}.`);
  return rule(tx, change as never);
}

export interface StoreOptions<R extends Rules> {
  folder: string;
  engine: SqlJsStatic;
  /** Creates whatever tables and functions are missing. */
  prepare: (sql: Sql) => void;
  rules: R;
  /** Throws for a change that may not be written. A stored record is a fact, so a replay does not ask. */
  assertPermitted?: (sql: Sql, type: string, change: unknown) => void;
  now: () => number;
  /** Throws unless this process may still write. */
  assertOwner: () => void;
  log: (message: string) => void;
  minJournalBytes?: number;
  /** False for data that can be had again, whose changes need not survive a power cut. */
  durable?: boolean;
}

/** A resend follows within seconds, so this many writes is ample. */
const REQUESTS_REMEMBERED = 20_000;

/** Keeps the replay at a start to a few seconds. */
const MAX_JOURNAL_BYTES = 32 * 2 ** 20;

const OWN_TABLES = `
  CREATE TABLE IF NOT EXISTS requests (sequence INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, result TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS last_ids (prefix TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;`;

const NEXT_ID = `INSERT INTO last_ids VALUES (?1, ?2 + 1) ON CONFLICT DO UPDATE SET value = max(value, ?2) + 1 RETURNING value`;

/** Keeps `newId` from ever giving out an id that came from elsewhere, as an imported one does. */
export function retireId(sql: Sql, id: string): void {
  const [, prefix, number] = /^([a-z])(\d{1,9})$/.exec(id) ?? [];
  if (prefix)
    sql.run(
      'INSERT INTO last_ids VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = max(value, ?2)',
      prefix,
      Number(number),
    );
}

/** A database with a store's tables, to fill and then give to `seedStore`. */
export function emptyDatabase(engine: SqlJsStatic, prepare: (sql: Sql) => void): Sql {
  const sql = new Sql(new engine.Database());
  sql.database.exec(OWN_TABLES);
  prepare(sql);
  return sql;
}

/** Has the new store in `folder` start with the contents of `sql`. It gets all of them or none. */
export function seedStore(folder: string, sql: Sql): void {
  new Generations(folder).writeDump(0, sql.database.export());
}

/** What a store holds now, for a process that does not own it. Its rules must give out no ids. */
export function copyOfStore(options: Pick<StoreOptions<Rules>, 'folder' | 'engine' | 'prepare' | 'rules'>): Sql {
  const recovery = new Recovery(new Generations(options.folder, false));
  const sql = recovery.loadDump(options.engine);
  options.prepare(sql);
  recovery.replayJournals(({ at, type, change }) =>
    sql.transaction(() => applyRule(options.rules, { sql, at, newId: () => '' }, type, change)),
  );
  return sql;
}

/** An in-memory database made durable by a journal of records and by dumps. One process owns it. */
export class RecordStore<R extends Rules> {
  readonly sql: Sql;
  readonly now: () => number;
  /** What was found when the store was opened. */
  newDamage: string[];
  private readonly files: Generations;
  private journal: Journal;
  private sequence: number;
  private dumpDueAtBytes = 0;

  constructor(private readonly options: StoreOptions<R>) {
    this.now = options.now;
    this.files = new Generations(options.folder);
    const recovery = new Recovery(this.files);
    const sql = (this.sql = recovery.loadDump(options.engine));
    sql.database.exec(OWN_TABLES);
    options.prepare(sql);
    this.scheduleDump(sql.usedBytes());
    const { path, validBytes } = sql.transaction(() =>
      recovery.replayJournals((record) => sql.transaction(() => this.apply(record))),
    );
    this.sequence = recovery.sequence;
    this.journal = new Journal(path, validBytes, options.durable);
    this.newDamage = this.files.newDamage;
    // So that the next start does not come across the same damage.
    if (this.newDamage.length > 0 && this.dump()) recovery.removeDamagedDumps();
  }

  /** Applies a change and makes it durable, or throws and changes nothing. A repeated `request` gets its first result. */
  commit<Type extends keyof R & string>(
    type: Type,
    change: Parameters<R[Type]>[1],
    request?: string,
  ): ReturnType<R[Type]> {
    const earlier = request && this.sql.get<{ result: string }>('SELECT result FROM requests WHERE id = ?', request);
    if (earlier) return JSON.parse(earlier.result) as ReturnType<R[Type]>;

    this.options.assertOwner();
    this.options.assertPermitted?.(this.sql, type, change);
    const rows = this.sql.all<{ prefix: string; value: number }>('SELECT prefix, value FROM last_ids');
    const lastIds = Object.fromEntries(rows.map(({ prefix, value }) => [prefix, value]));
    const record: StoredRecord = {
      v: 2,
      sequence: this.sequence + 1,
      at: this.now(),
      request,
      lastIds,
      type,
      change,
    };
    const result = this.sql.transaction(() => {
      const outcome = this.apply(record);
      this.append(record);
      return outcome;
    });
    this.sequence = record.sequence;
    if (this.journal.bytes >= this.dumpDueAtBytes) this.dump();
    return result as ReturnType<R[Type]>;
  }

  warnings(): string[] {
    return this.files.damageReports();
  }

  close(): void {
    this.journal.close();
    this.sql.database.close();
  }

  private apply({ v, sequence, at, request, lastIds, type, change }: StoredRecord): unknown {
    const { sql } = this;
    const newId = (prefix: string) => `${prefix}${sql.number(NEXT_ID, prefix, lastIds[prefix] ?? 0)}`;
    const result = applyRule(this.options.rules, { sql, at, newId, isBeforeCodes: v === 1 }, type, change);
    if (request) {
      sql.run('INSERT OR REPLACE INTO requests VALUES (?, ?, ?)', sequence, request, JSON.stringify(result ?? null));
      sql.run('DELETE FROM requests WHERE sequence <= ?', sequence - REQUESTS_REMEMBERED);
    }
    return result;
  }

  private append(record: StoredRecord): void {
    try {
      this.journal.append(record);
    } catch (error) {
      const suggestion = `Try again once ${this.options.folder} can be written.`;
      throw new Refusal('not_stored', `Nothing was stored: ${describeWriteFailure(error)}.`, suggestion);
    }
  }

  /** False if it could not be written. */
  private dump(): boolean {
    try {
      const bytes = this.sql.database.export();
      // The new journal comes first: a crash before the dump then leaves only one more journal to replay.
      const next = new Journal(this.files.journalPath(this.sequence), 0, this.options.durable);
      this.journal.close();
      this.journal = next;
      this.scheduleDump(bytes.length);
      this.files.writeDump(this.sequence, bytes);
      this.files.removeSuperseded();
      return true;
    } catch (error) {
      this.options.log(`No dump was written; the journal still holds everything. ${describeError(error)}`);
      this.dumpDueAtBytes += this.journal.bytes;
      return false;
    }
  }

  /** A larger database is written out less often, so that the cost per change stays level. */
  private scheduleDump(dumpBytes: number): void {
    this.dumpDueAtBytes = Math.max(this.options.minJournalBytes ?? 2 ** 20, Math.min(dumpBytes / 4, MAX_JOURNAL_BYTES));
  }
}
