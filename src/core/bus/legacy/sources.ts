import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { SqlJsStatic } from 'sql.js';
import { describeError, ignoreMissing } from '../../base/errors';
import { readJsonFile } from '../../settings/jsonFile';
import { copyOfDatabase, type Sql } from '../../storage/sql';

/** One stored object of the old product, or why it could not be read. */
export type OldItem = { origin: string } & ({ value: unknown } | { problem: string });

/** Undefined if there is no such folder. */
export function readOldFolder(home: string, folder: string): OldItem[] | undefined {
  const names = ignoreMissing(() => readdirSync(join(home, folder)))?.filter((name) => name.endsWith('.json'));
  return names?.sort().map((name) => {
    const origin = `${folder}/${name}`;
    try {
      const { value, cause } = readJsonFile(join(home, folder, name));
      return cause ? { origin, problem: `not valid JSON: ${cause}` } : { origin, value };
    } catch (error) {
      return { origin, problem: describeError(error) };
    }
  });
}

/** Undefined if there is none. */
export const openOldDatabase = (home: string, engine: SqlJsStatic): Sql | undefined =>
  copyOfDatabase(join(home, 'runtime', 'oracle.db'), engine);

/** The rows of `query`, each with an `id` and a `json` column. None if the table is not there. */
export function readOldTable(sql: Sql, table: string, query: string): OldItem[] {
  if (!sql.get(`SELECT 1 FROM sqlite_schema WHERE name = ?`, table)) return [];
  return sql.all<{ id: string; json?: string }>(query).map(({ id, json = '' }) => {
    const origin = `runtime/oracle.db: ${table} ${id}`;
    try {
      return { origin, value: JSON.parse(json) as unknown };
    } catch {
      return { origin, problem: 'not valid JSON' };
    }
  });
}
