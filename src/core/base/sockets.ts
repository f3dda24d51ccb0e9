import { mkdtempSync, rmdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { IS_WINDOWS } from './platform';

/** Node silently cuts a socket's path at about 104 bytes. */
const MAX_SOCKET_PATH_LENGTH = 100;
const SPARE_FOLDER_PREFIX = 'agent-oracle-hub-';

export const randomName = (): string => process.pid.toString(36) + Math.random().toString(36).slice(2, 12);

/** In `folder` if it fits there. On Windows it is a named pipe. */
export function newSocketPath(folder: string): string {
  if (IS_WINDOWS) return `\\\\.\\pipe\\${SPARE_FOLDER_PREFIX}${randomName()}`;
  const name = `${randomName()}.sock`;
  const fits = Buffer.byteLength(join(folder, name)) <= MAX_SOCKET_PATH_LENGTH;
  return join(fits ? folder : mkdtempSync(join('/tmp', SPARE_FOLDER_PREFIX)), name);
}

export function removeSocket(path: string): void {
  if (!path.endsWith('.sock')) return;
  try {
    rmSync(path, { force: true });
    if (basename(dirname(path)).startsWith(SPARE_FOLDER_PREFIX)) rmdirSync(dirname(path));
  } catch {
    // A socket that is left behind does no harm.
  }
}
