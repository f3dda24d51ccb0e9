import { readFileSync } from 'node:fs';
import type { Database, SqlJsStatic, SqlValue, Statement } from 'sql.js';
import { ignoreMissing } from '../base/errors';
import { withWalApplied } from './walReplay';

type Parameter = SqlValue | boolean | undefined;

/** A sql.js database with its statements prepared once. */
export class Sql {
  private readonly statements = new Map<string, { statement: Statement; columns: string[] }>();

  constructor(readonly database: Database) {
    // The file is in this process's memory alone. Locking it and keeping a journal file took most of a query's time.
    database.exec(
      'PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY',
    );
  }

  /** Returns the number of rows changed. */
  run(text: string, ...parameters: Parameter[]): number {
    this.all(text, ...parameters);
    return this.database.getRowsModified();
  }

  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- the query decides the row's shape
  get<Row>(text: string, ...parameters: Parameter[]): Row | undefined {
    return this.all<Row>(text, ...parameters)[0];
  }

  /** NULL columns are left out of a row. */
  all<Row>(text: string, ...parameters: Parameter[]): Row[] {
    const { statement, columns } = this.statements.get(text) ?? this.prepare(text);
    try {
      statement.bind(parameters.map((value) => (typeof value === 'boolean' ? Number(value) : (value ?? null))));
      const rows: Row[] = [];
      while (statement.step()) {
        const row: Record<string, SqlValue> = {};
        for (const [index, value] of statement.get().entries()) if (value !== null) row[columns[index] ?? ''] = value;
        rows.push(row as Row);
      }
      return rows;
    } finally {
      statement.reset();
    }
  }

  /** The one value of a query such as a count. With no row, or NULL, it is 0. */
  number(text: string, ...parameters: Parameter[]): number {
    return Object.values(this.get<Record<string, number>>(text, ...parameters) ?? {})[0] ?? 0;
  }

  /** Adds a row, given all of its columns in order. */
  insert(table: string, values: Parameter[]): void {
    this.run(`INSERT INTO ${table} VALUES (${values.map(() => '?').join(', ')})`, ...values);
  }

  transaction<Result>(action: () => Result): Result {
    this.run('SAVEPOINT step');
    try {
      return action();
    } catch (error) {
      this.run('ROLLBACK TO step');
      throw error;
    } finally {
      this.run('RELEASE step');
    }
  }

  /** Less the pages that deletions have freed. */
  usedBytes(): number {
    return (this.number('PRAGMA page_count') - this.number('PRAGMA freelist_count')) * this.number('PRAGMA page_size');
  }

  private prepare(text: string) {
    const statement = this.database.prepare(text);
    const prepared = { statement, columns: statement.getColumnNames() };
    this.statements.set(text, prepared);
    return prepared;
  }
}

/** A copy in memory of another program's database, so that its files are only ever read. Undefined if there is none. */
export function copyOfDatabase(path: string, engine: SqlJsStatic): Sql | undefined {
  // The log is read first: what a checkpoint moves out of it meanwhile is then still in our copy of it.
  const wal = ignoreMissing(() => readFileSync(`${path}-wal`));
  const bytes = ignoreMissing(() => readFileSync(path));
  return bytes && new Sql(new engine.Database(withWalApplied(bytes, wal)));
}
