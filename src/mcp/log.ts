import { join } from 'node:path';
import { describeError } from '../core/base/errors';
import { resolveFolder } from '../core/base/paths';
import { fileLog } from '../hub/log';

const LEVELS = ['DEBUG', 'INFO', 'WARNING', 'ERROR', 'CRITICAL'];
const { LOG_LEVEL, LOG_DIR } = process.env;
const chosen = LEVELS.indexOf((LOG_LEVEL || 'INFO').toUpperCase().replace(/^WARN$/, 'WARNING'));
const toFile = LOG_DIR ? fileLog(join(resolveFolder(LOG_DIR), 'agent-oracle.log')) : undefined;
let last: string | undefined;

/** Standard output belongs to the protocol. The client keeps standard error in its own log. */
export function log(message: string, level: 'DEBUG' | 'WARNING' | 'ERROR' = 'WARNING'): void {
  if (message === last || LEVELS.indexOf(level) < (chosen < 0 ? 1 : chosen)) return;
  last = message;
  process.stderr.write(`agent-oracle: ${message}\n`);
  toFile?.(message);
}

if (chosen < 0) log(`LOG_LEVEL must be one of ${LEVELS.join(', ')}. The default is used.`);

/** For work that no reply waits for. */
export function inBackground(work: Promise<unknown>): void {
  work.catch((error: unknown) => log(describeError(error)));
}
