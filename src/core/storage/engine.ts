import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { SqlJsStatic } from 'sql.js';
import type * as Sqlite from './sqlite';

export function loadEngine(runtimeFolder: string): Promise<SqlJsStatic> {
  const { initSqlJs } = createRequire(join(runtimeFolder, 'hub.js'))('./sqlite.js') as typeof Sqlite;
  return initSqlJs({ wasmBinary: new Uint8Array(readFileSync(join(runtimeFolder, 'sql-wasm.wasm'))).buffer });
}
