import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import initSqlJs, { type SqlJsStatic } from 'sql.js';

export const loadEngine = (runtimeFolder: string): Promise<SqlJsStatic> =>
  initSqlJs({ wasmBinary: new Uint8Array(readFileSync(join(runtimeFolder, 'sql-wasm.wasm'))).buffer });
