// The tables of what agents have spent and saved, and the records that change them. Money is in whole millionths of a dollar.
import { applyRule, type Transaction } from '../../storage/recordStore';
import type { Sql } from '../../storage/sql';
import type { PlanReading } from '../plans';
import { addTally, type Tally } from '../tally';

const TABLES = `
  -- By conversationKey. The latest to report has the highest n.
  CREATE TABLE IF NOT EXISTS conversations (
    n INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, name TEXT, micros INTEGER NOT NULL, context TEXT, reported_at INTEGER NOT NULL
  );
  CREATE INDEX IF NOT EXISTS conversations_by_name ON conversations (name);
  -- The names of each conversation, and the tasks of each name.
  CREATE TABLE IF NOT EXISTS timelines (n INTEGER PRIMARY KEY, kind TEXT NOT NULL, owner TEXT NOT NULL, since INTEGER NOT NULL, value TEXT);
  CREATE INDEX IF NOT EXISTS timelines_by_owner ON timelines (kind, owner);
  CREATE TABLE IF NOT EXISTS task_spend (task TEXT PRIMARY KEY, micros INTEGER NOT NULL) WITHOUT ROWID;
  -- By quarter of an hour, from which a day can be made in any time zone.
  CREATE TABLE IF NOT EXISTS quarter_spend (start INTEGER PRIMARY KEY, micros INTEGER NOT NULL);
  -- What each recent request was counted with.
  CREATE TABLE IF NOT EXISTS counted (id TEXT PRIMARY KEY, at INTEGER NOT NULL, micros INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS announced (
    budget TEXT PRIMARY KEY, limit_usd REAL NOT NULL, round INTEGER NOT NULL, percent INTEGER NOT NULL, at INTEGER NOT NULL
  ) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS plan_readings (
    client TEXT, minutes INTEGER, at INTEGER, percent REAL NOT NULL, resets_at INTEGER NOT NULL, PRIMARY KEY (client, minutes, at)
  ) WITHOUT ROWID;

  CREATE TABLE IF NOT EXISTS day_savings (day TEXT, counter TEXT, amount REAL NOT NULL, UNIQUE (day, counter));
  CREATE TABLE IF NOT EXISTS session_savings (n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, tally TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS file_savings (path TEXT PRIMARY KEY, tokens REAL NOT NULL) WITHOUT ROWID;

  CREATE TABLE IF NOT EXISTS imported (file TEXT PRIMARY KEY) WITHOUT ROWID;`;

export const prepareBooks = (sql: Sql): void => void sql.database.exec(TABLES);

const QUARTER_MS = 900_000;
const SESSIONS_KEPT = 11;
const FILES_KEPT = 500;
/** Of each window. A week's counter that moves by whole points takes 200 at most. */
const READINGS_KEPT = 1000;

export type TimelineKind = 'names' | 'work';

/** How far a budget has been announced. Each change of its limit begins a new round. */
export interface Announced {
  limitUsd: number;
  round: number;
  percent: number;
}

const addTo = (sql: Sql, table: string, column: string, key: (string | number)[], amount: number): void =>
  void sql.run(
    `INSERT INTO ${table} VALUES (${'?, '.repeat(key.length)}?) ON CONFLICT DO UPDATE SET ${column} = ${column} + excluded.${column}`,
    ...key,
    amount,
  );

const rules = {
  /** A `context` of null is none, and one that is left out stays. */
  report(
    { sql, at }: Transaction,
    change: { key: string; name?: string; context?: object | null; micros: number; at?: number },
  ) {
    const { key, name, context, micros } = change;
    const before = sql.get<{ name?: string; micros: number; context?: string }>(
      'SELECT * FROM conversations WHERE key = ?',
      key,
    );
    const stored = context === undefined ? before?.context : context && JSON.stringify(context);
    sql.run('DELETE FROM conversations WHERE key = ?', key);
    sql.insert('conversations', [
      null,
      key,
      name ?? before?.name,
      (before?.micros ?? 0) + micros,
      stored,
      change.at ?? at,
    ]);
  },

  extend({ sql }: Transaction, change: { kind: TimelineKind; owner: string; from: number; value?: string }) {
    sql.insert('timelines', [null, change.kind, change.owner, change.from, change.value]);
  },

  count({ sql }: Transaction, { id, at, micros }: { id: string; at: number; micros: number }) {
    sql.run('INSERT OR REPLACE INTO counted VALUES (?, ?, ?)', id, at, micros);
  },

  /** With no time, it counts for no day. */
  charge({ sql }: Transaction, { at, task, micros }: { at?: number; task?: string; micros: number }) {
    if (at !== undefined) addTo(sql, 'quarter_spend', 'micros', [Math.floor(at / QUARTER_MS) * QUARTER_MS], micros);
    if (task !== undefined) addTo(sql, 'task_spend', 'micros', [task], micros);
  },

  announce({ sql, at }: Transaction, { budget, limitUsd, round, percent }: Announced & { budget: string }) {
    sql.run('INSERT OR REPLACE INTO announced VALUES (?, ?, ?, ?, ?)', budget, limitUsd, round, percent, at);
  },

  /** Of a run of readings that say the same, only the first and the last are kept. */
  notePlan({ sql }: Transaction, { client, windowMinutes, at, usedPercent, resetsAt }: PlanReading) {
    const series = 'plan_readings WHERE client = ?1 AND minutes = ?2';
    const key = [client, windowMinutes];
    sql.run('INSERT OR REPLACE INTO plan_readings VALUES (?, ?, ?, ?, ?)', ...key, at, usedPercent, resetsAt);
    const [last, before] = sql.all<{ at: number; isSame: number }>(
      `SELECT at, percent = ?4 AND resets_at = ?5 AS isSame FROM ${series} AND at < ?3 ORDER BY at DESC LIMIT 2`,
      ...[...key, at, usedPercent, resetsAt],
    );
    if (last?.isSame && before?.isSame) sql.run(`DELETE FROM ${series} AND at = ?3`, ...key, last.at);
    sql.run(
      `DELETE FROM ${series} AND at <= (SELECT at FROM ${series} ORDER BY at DESC LIMIT 1 OFFSET ?3)`,
      ...[...key, READINGS_KEPT],
    );
  },

  forgetTasks({ sql }: Transaction, { tasks }: { tasks: string[] }) {
    const among = 'IN (SELECT value FROM json_each(?))';
    const list = JSON.stringify(tasks);
    sql.run(`DELETE FROM task_spend WHERE task ${among}`, list);
    sql.run(`DELETE FROM announced WHERE budget ${among}`, list);
    sql.run(`UPDATE timelines SET value = NULL WHERE kind = 'work' AND value ${among}`, list);
    dropEmptyWork(sql);
  },

  expire({ sql }: Transaction, { before, countedBefore }: { before: number; countedBefore: number }) {
    sql.run('DELETE FROM counted WHERE at < ?', countedBefore);
    sql.run('DELETE FROM plan_readings WHERE at < ?', before);
    sql.run('DELETE FROM quarter_spend WHERE start < ?', before);
    sql.run('DELETE FROM announced WHERE at < ? AND budget NOT IN (SELECT task FROM task_spend)', before);
    sql.run('DELETE FROM conversations WHERE reported_at < ?', before);
    sql.run(`DELETE FROM timelines WHERE kind = 'names' AND owner NOT IN (SELECT key FROM conversations)`);
    sql.run(
      `DELETE FROM timelines WHERE n IN (SELECT n FROM (
         SELECT n, lead(since) OVER (PARTITION BY owner ORDER BY n) AS until FROM timelines WHERE kind = 'work') WHERE until < ?)`,
      before,
    );
    dropEmptyWork(sql);
  },

  save({ sql }: Transaction, change: { day?: string; session?: string; tally?: Tally; files?: Tally }) {
    const { day, session, tally = {}, files = {} } = change;
    if (day)
      for (const [counter, amount = 0] of Object.entries(tally))
        addTo(sql, 'day_savings', 'amount', [day, counter], amount);
    for (const [path, tokens = 0] of Object.entries(files)) addTo(sql, 'file_savings', 'tokens', [path], tokens);
    if (sql.number('SELECT count(*) FROM file_savings') > 2 * FILES_KEPT)
      sql.run(
        'DELETE FROM file_savings WHERE path NOT IN (SELECT path FROM file_savings ORDER BY abs(tokens) DESC, path LIMIT ?)',
        FILES_KEPT,
      );
    if (!session) return;
    const before = sql.get<{ tally: string }>('DELETE FROM session_savings WHERE id = ? RETURNING tally', session);
    sql.insert('session_savings', [
      null,
      session,
      JSON.stringify(addTally(JSON.parse(before?.tally ?? '{}') as Tally, tally)),
    ]);
    sql.run(
      'DELETE FROM session_savings WHERE n NOT IN (SELECT n FROM session_savings ORDER BY n DESC LIMIT ?)',
      SESSIONS_KEPT,
    );
  },

  noteImport({ sql }: Transaction, { file }: { file: string }) {
    sql.insert('imported', [file]);
  },
};

/** Entries that end nothing. */
function dropEmptyWork(sql: Sql): void {
  sql.run(`DELETE FROM timelines WHERE n IN (SELECT n FROM (
    SELECT n, value, lag(value) OVER (PARTITION BY owner ORDER BY n) AS earlier FROM timelines WHERE kind = 'work')
    WHERE value IS NULL AND earlier IS NULL)`);
}

type Rules = typeof rules;

/** One change, as its rule's name and what that takes. */
export type Entry = { [Type in keyof Rules]: [Type, Parameters<Rules[Type]>[1]] }[keyof Rules];

/** A record is a list of entries, which are stored together or not at all. */
export const BOOK_RULES = {
  enter(tx: Transaction, entries: Entry[]): void {
    for (const [type, change] of entries) applyRule(rules, tx, type, change);
  },
};
