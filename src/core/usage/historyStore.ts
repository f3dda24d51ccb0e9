import { createHash } from 'node:crypto';
import { existsSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { describeError, describeWriteFailure, ignoreMissing } from '../base/errors';
import { listFolder } from '../base/paths';
import { retryWhileBusy } from '../base/platform';
import { LineTooLong, readHead, readLines } from '../base/readLines';
import { makePrivateFolder, replaceFile } from '../base/replaceFile';
import { newerFileRefusal } from '../storage/format';
import { beyond, keepProjects } from './earlierSums';
import { mergeTranscripts, noUsageYet, type TranscriptUsage } from './history';
import type { ConversationUsage } from './requests';

/** Adds a client's transcript lines to what has been read of it. `state` is the reader's own, to go on from later. */
export type TranscriptReader = (
  path: string,
  usage: TranscriptUsage,
  state: unknown,
) => {
  /** False for a line that is no row. */
  add: (line: Buffer) => boolean;
  state: () => unknown;
};

/** For a file that is not read line by line. It gets the state that it gave the time before. */
export interface WholeFileReader {
  readWhole: (path: string, usage: TranscriptUsage, state: unknown) => unknown;
  /** A file beside it that changes in its place. */
  companion?: (path: string) => string;
}

export interface Source {
  path: string;
  reader: TranscriptReader | WholeFileReader;
}

interface Stored {
  path: string;
  /** The file's size and time when it was read, and the offset after its last whole line. */
  stamp: string;
  offset: number;
  /** Of the bytes before `offset`, to tell a file that has grown from one that was written anew. */
  check: number;
  /** Why it was not read to its end. */
  problem?: string;
  isTorn?: boolean;
  state?: unknown;
  usage: TranscriptUsage;
  /** What sums of the earlier format have that was no longer in the file when it was read again. */
  earlier?: TranscriptUsage;
}

export interface HistoryOptions {
  sources: Source[];
  /** Where the sums are kept. With none, nothing is. */
  folder?: string;
  onProgress?: (doneBytes: number, totalBytes: number) => void;
}

export interface History {
  conversations: ConversationUsage[];
  transcripts: number;
  skippedLines: number;
  problems: string[];
}

/** The first line of a stored file is this, a space, and the CRC-32 of the JSON after it. */
const FORMAT = 'usage-2';
const EARLIER_FORMAT = 'usage-1';
const CHECKED_BYTES = 4096;
export const MAX_TRANSCRIPT_LINE_BYTES = 64 * 2 ** 20;

/**
 * Reads what is new in the transcripts, and gives it with all that was kept before. Each transcript has one stored file, which is
 * replaced whole, so any number of processes may do this at once.
 */
export function loadHistory({ sources, folder, onProgress }: HistoryOptions): History {
  const problems = new Set<string>();
  const stored = new Map((folder ? loadStored(folder, problems) : []).map((entry) => [entry.path, entry]));
  const changed = sources.flatMap(({ path, reader }) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    const companion = 'companion' in reader && reader.companion?.(path);
    const parts = [stats, ...(companion ? [statSync(companion, { throwIfNoEntry: false })] : [])];
    const stamp = parts.map((part) => `${part?.size} ${part?.mtimeMs}`).join(' ');
    return stats && stored.get(path)?.stamp !== stamp
      ? [{ path, reader, stamp, size: stats.size, createdAt: stats.birthtimeMs || stats.mtimeMs }]
      : [];
  });
  const totalBytes = changed.reduce((sum, { size }) => sum + size, 0);
  let doneBytes = 0;
  for (const { path, reader, stamp, size, createdAt } of changed) {
    const entry = stored.get(path) ?? unread(path, createdAt);
    try {
      if ('readWhole' in reader) entry.state = reader.readWhole(path, entry.usage, entry.state);
      else readOn(entry, reader, (offset) => onProgress?.(doneBytes + offset, totalBytes));
    } catch (error) {
      problems.add(`${path} could not be read: ${describeError(error)}`);
      continue;
    } finally {
      doneBytes += size;
    }
    entry.stamp = stamp;
    if (entry.earlier) {
      keepProjects(entry.earlier, entry.usage);
      entry.earlier = beyond([{ ...entry.earlier, skippedLines: 0 }], [entry.usage]).find(
        ({ conversations }) => conversations.length > 0,
      );
    }
    stored.set(path, entry);
    try {
      if (folder) save(folder, entry);
    } catch (error) {
      problems.add(`The sums could not be kept in ${folder}: ${describeWriteFailure(error)}.`);
    }
  }

  const entries = [...stored.values()];
  for (const { path, problem } of entries)
    if (problem && existsSync(path)) problems.add(`${path} was not read to its end: ${problem}.`);
  const present = entries.map(({ usage }) => usage);
  const earlier = entries.flatMap((entry) => entry.earlier ?? []);
  const usages = [...present, ...beyond(earlier, present)];
  const tornLines = entries.filter(({ isTorn }) => isTorn).length;
  return {
    conversations: mergeTranscripts(usages),
    transcripts: entries.length,
    skippedLines: usages.reduce((sum, usage) => sum + usage.skippedLines, tornLines),
    problems: [...problems],
  };
}

const unread = (path: string, createdAt: number): Stored => ({
  path,
  stamp: '',
  offset: 0,
  check: 0,
  usage: noUsageYet(createdAt),
});

function readOn(entry: Stored, reader: TranscriptReader, onProgress: (offset: number) => void): void {
  const { path, usage } = entry;
  // The requests that were kept stay. The reader knows them again by their ids.
  if (checkOf(path, entry.offset) !== entry.check) {
    entry.offset = 0;
    entry.state = undefined;
    usage.skippedLines = 0;
  }
  const reading = reader(path, usage, entry.state);
  entry.problem = undefined;
  entry.isTorn = false;
  const skip = (end: number) => {
    usage.skippedLines++;
    entry.offset = end;
  };
  try {
    for (const { bytes, end } of readLines(path, entry.offset, MAX_TRANSCRIPT_LINE_BYTES, skip)) {
      const isRow = reading.add(bytes);
      if (end === undefined && !isRow) entry.isTorn = true;
      else {
        usage.skippedLines += Number(!isRow);
        entry.offset = end ?? entry.offset + bytes.length;
        onProgress(entry.offset);
      }
    }
  } catch (error) {
    if (!(error instanceof LineTooLong)) throw error;
    entry.problem = error.message;
  }
  entry.state = reading.state();
  entry.check = checkOf(path, entry.offset);
}

function checkOf(path: string, offset: number): number {
  const length = Math.min(offset, CHECKED_BYTES);
  return crc32(readHead(path, length, offset - length));
}

function save(folder: string, entry: Stored): void {
  const json = JSON.stringify(entry);
  makePrivateFolder(folder);
  const name = createHash('sha256').update(entry.path).digest('hex').slice(0, 20);
  replaceFile(join(folder, `${name}.sums`), `${FORMAT} ${crc32(json)}\n${json}`);
}

function loadStored(folder: string, problems: Set<string>): Stored[] {
  return listFolder(folder).flatMap((name) => {
    const path = join(folder, name);
    const bytes = name.endsWith('.sums') ? ignoreMissing(() => readFileSync(path)) : undefined;
    if (!bytes) return [];
    const json = bytes.subarray(bytes.indexOf('\n') + 1);
    const [format = '', check] = bytes
      .toString('latin1', 0, bytes.length - json.length)
      .trim()
      .split(' ');
    if (format !== FORMAT && format !== EARLIER_FORMAT && /^usage-\d+$/.test(format)) throw newerFileRefusal(path);
    if (Number(check) === crc32(json)) {
      const entry = JSON.parse(json.toString()) as Stored;
      return [
        format === EARLIER_FORMAT ? { ...unread(entry.path, entry.usage.createdAt), earlier: entry.usage } : entry,
      ];
    }
    retryWhileBusy(() => renameSync(path, `${path}.damaged`));
    problems.add(`${path} was damaged, and is kept as .damaged. Its transcript is read again if it still exists.`);
    return [];
  });
}
