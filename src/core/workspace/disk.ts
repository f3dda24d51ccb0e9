import * as fs from 'node:fs';
import { decodeText } from '../base/decode';
import { errorCode, ignoreMissing, Refusal } from '../base/errors';
import { stampOf, statOf } from '../base/stamp';
import { formatBytes } from '../base/text';

const MAX_FILE_BYTES = 32 * 2 ** 20;
/** Also the limit for a file that is changed. */
export const MAX_CACHED_FILE_BYTES = 10 * 2 ** 20;

export interface FileBytes {
  bytes: Buffer;
  stats: fs.BigIntStats;
  /** See `stampOf`. */
  stamp: string | undefined;
}

/** Stats a path that must be a regular file of a size that we can take. `name` is what the caller called it. */
export function statFile(path: string, name: string, maxBytes = MAX_FILE_BYTES): fs.BigIntStats {
  const stats = statOf(path);
  if (!stats) throw new Refusal('not_found', `${name} does not exist.`);
  assertReadable(stats, name, maxBytes);
  return stats;
}

export function readBytes(path: string, name: string, maxBytes = MAX_FILE_BYTES): FileBytes {
  statFile(path, name, maxBytes);
  let descriptor: number;
  try {
    // Without O_NONBLOCK, a FIFO put in the file's place since the stat would hang the process.
    descriptor = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  } catch (error) {
    throw new Refusal('unreadable', `${name} cannot be read (${errorCode(error) ?? 'unknown cause'}).`);
  }
  try {
    // The stamp is taken first, so that a change during the read makes it out of date.
    const stats = fs.fstatSync(descriptor, { bigint: true });
    assertReadable(stats, name, maxBytes);
    return { stats, stamp: stampOf(stats), bytes: fs.readFileSync(descriptor) };
  } finally {
    fs.closeSync(descriptor);
  }
}

/** For a project's manifest or the like. A missing file is empty. */
export const readTextOrEmpty = (path: string): string => ignoreMissing(() => decodeText(fs.readFileSync(path))) ?? '';

function assertReadable(stats: fs.BigIntStats, name: string, maxBytes: number): void {
  if (stats.isDirectory()) throw new Refusal('not_a_file', `${name} is a folder.`, 'Name a file in it.');
  if (!stats.isFile()) throw new Refusal('not_a_file', `${name} is a device, pipe or socket, not a regular file.`);
  if (stats.size > maxBytes) {
    const sizes = `${formatBytes(Number(stats.size))}, over the limit of ${formatBytes(maxBytes)}`;
    throw new Refusal('too_large', `${name} is ${sizes}.`, 'Use a shell command to take the part that you need.');
  }
}
