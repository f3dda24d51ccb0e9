import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { crc32 } from 'node:zlib';
import { syncFolder } from '../base/replaceFile';

export const checksum = (data: string | Uint8Array): string => crc32(data).toString(16).padStart(8, '0');

/** An append-only file of lines: a checksum, a space and one JSON entry. */
export class Journal {
  private descriptor: number;
  bytes: number;

  /** Anything past `validBytes` is a torn entry that nobody was told about, and is cut off. */
  constructor(
    path: string,
    validBytes = 0,
    private readonly durable = true,
  ) {
    this.descriptor = fs.openSync(path, fs.constants.O_RDWR | fs.constants.O_CREAT, 0o600);
    fs.ftruncateSync(this.descriptor, validBytes);
    if (durable) syncFolder(dirname(path));
    this.bytes = validBytes;
  }

  /** When this returns the entry is on disk. When it throws the journal is as it was. */
  append(entry: unknown): void {
    const json = JSON.stringify(entry);
    const line = Buffer.from(`${checksum(json)} ${json}\n`);
    try {
      for (let done = 0; done < line.length;) {
        done += fs.writeSync(this.descriptor, line, done, line.length - done, this.bytes + done);
      }
      if (this.durable) fs.fdatasyncSync(this.descriptor);
    } catch (error) {
      fs.ftruncateSync(this.descriptor, this.bytes);
      throw error;
    }
    this.bytes += line.length;
  }

  close(): void {
    fs.closeSync(this.descriptor);
    // The number will be given to another file, which a late append must not reach.
    this.descriptor = -1;
  }
}

/** Gives each sound entry to `onEntry`. A last line with no line break is torn, which is no damage. */
export function readJournal(path: string, onEntry: (entry: unknown) => void): { validBytes: number; damaged: number } {
  const bytes = fs.readFileSync(path);
  const take = (from: number, to: number) => {
    const json = bytes.subarray(from + 9, Math.max(0, to));
    const isSound = json.length > 0 && bytes.toString('latin1', from, from + 8) === checksum(json);
    if (isSound) onEntry(JSON.parse(json.toString()));
    return isSound;
  };
  let start = 0;
  let damaged = 0;
  for (let end = bytes.indexOf(10); end >= 0; start = end + 1, end = bytes.indexOf(10, start))
    if (!take(start, end)) damaged++;
  // A whole entry and one more byte was acknowledged, and only its line break has been damaged since.
  if (take(start, bytes.length - 1)) return { validBytes: bytes.length, damaged: damaged + 1 };
  return { validBytes: start, damaged };
}
