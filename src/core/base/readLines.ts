import { closeSync, openSync, readSync } from 'node:fs';
import { formatBytes } from './text';

export class LineTooLong extends Error {}

const CHUNK_BYTES = 2 ** 20;
const LINE_FEED = 10;

/**
 * The lines of a file from byte `start`, each with the offset after it. Only a line feed ends one: JSON may hold U+2028 raw.
 * A last line without one has no `end`, since it may still be being written. The bytes are valid until the next line is taken.
 */
export function* readLines(
  path: string,
  start: number,
  maxLineBytes: number,
): Generator<{ bytes: Buffer; end?: number }> {
  const descriptor = openSync(path, 'r');
  try {
    let buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    let position = start;
    let kept = 0;
    for (let size; (size = readSync(descriptor, buffer, kept, buffer.length - kept, position + kept)) > 0;) {
      const filled = buffer.subarray(0, kept + size);
      let from = 0;
      for (let at = filled.indexOf(LINE_FEED, kept); at >= 0; at = filled.indexOf(LINE_FEED, from)) {
        yield { bytes: filled.subarray(from, at), end: position + at + 1 };
        from = at + 1;
      }
      kept = filled.length - from;
      position += from;
      if (kept >= maxLineBytes) throw new LineTooLong(`it has a line of over ${formatBytes(maxLineBytes)}`);
      if (kept === buffer.length) buffer = Buffer.allocUnsafe(2 * kept);
      filled.copy(buffer, 0, from);
    }
    if (kept > 0) yield { bytes: buffer.subarray(0, kept) };
  } finally {
    closeSync(descriptor);
  }
}
