import { closeSync, constants, openSync, readSync } from 'node:fs';
import { formatBytes } from './text';

export class LineTooLong extends Error {}

const CHUNK_BYTES = 2 ** 20;
const LINE_FEED = 10;
/** No program writes a line as long as this, so the file is something else. */
const MAX_SKIPPED_BYTES = 2 ** 30;

/**
 * The lines of a file from byte `start`, each with the offset after it. Only a line feed ends one: JSON may hold U+2028 raw.
 * A last line without one has no `end`, since it may still be being written. The bytes are valid until the next line is taken.
 * A line of over `maxLineBytes` throws or, with `onSkipped`, is passed over.
 */
export function* readLines(
  path: string,
  start: number,
  maxLineBytes: number,
  onSkipped?: (end: number) => void,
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
      if (kept >= maxLineBytes) {
        if (!onSkipped) throw tooLong(maxLineBytes);
        const end = endOfLine(descriptor, position, buffer);
        if (end === undefined) return;
        onSkipped((position = end));
        kept = 0;
        continue;
      }
      if (kept === buffer.length) buffer = Buffer.allocUnsafe(2 * kept);
      filled.copy(buffer, 0, from);
    }
    if (kept > 0) yield { bytes: buffer.subarray(0, kept) };
  } finally {
    closeSync(descriptor);
  }
}

/** Up to `length` bytes of a file, from its start or from byte `from`. */
export function readHead(path: string, length: number, from?: number): Buffer {
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const head = Buffer.allocUnsafe(length);
    return head.subarray(0, readSync(descriptor, head, { position: from }));
  } finally {
    closeSync(descriptor);
  }
}

const tooLong = (bytes: number) => new LineTooLong(`it has a line of over ${formatBytes(bytes)}`);

/** Undefined if it has none yet. */
function endOfLine(descriptor: number, start: number, buffer: Buffer): number | undefined {
  for (let position = start; position < start + MAX_SKIPPED_BYTES;) {
    const size = readSync(descriptor, buffer, 0, buffer.length, position);
    if (size === 0) return undefined;
    const at = buffer.subarray(0, size).indexOf(LINE_FEED);
    if (at >= 0) return position + at + 1;
    position += size;
  }
  throw tooLong(MAX_SKIPPED_BYTES);
}
