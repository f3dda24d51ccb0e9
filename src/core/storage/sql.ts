import type { Database, SqlValue, Statement } from 'sql.js';

type Parameter = SqlValue | boolean | undefined;

/** A sql.js database with its statements prepared once. */
export class Sql {
  private readonly statements = new Map<string, Statement>();

  constructor(readonly database: Database) {}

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
    let statement = this.statements.get(text);
    if (!statement) this.statements.set(text, (statement = this.database.prepare(text)));
    try {
      statement.bind(parameters.map((value) => (typeof value === 'boolean' ? Number(value) : (value ?? null))));
      const rows: Row[] = [];
      let names: string[] | undefined;
      while (statement.step()) {
        names ??= statement.getColumnNames();
        const row: Record<string, SqlValue> = {};
        for (const [index, value] of statement.get().entries()) if (value !== null) row[names[index] ?? ''] = value;
        rows.push(row as Row);
      }
      return rows;
    } finally {
      statement.reset();
    }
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
}
