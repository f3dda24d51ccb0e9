import { crc32 } from 'node:zlib';
import { diffArrays } from 'diff';
import * as z from 'zod';
import { decodeText } from '../base/decode';
import { formatRange, mergeRanges, type LineRange } from '../base/ranges';
import { statOf } from '../base/stamp';
import { listFirst } from '../base/text';
import { readBytes } from '../workspace/disk';

/** What a conversation did with one file. None of its text is kept. */
export const workedFileSchema = z.object({
  path: z.string(),
  isEdited: z.boolean(),
  /** A checksum of each line from before its first edit, to say later where the file differs. */
  before: z.array(z.number()).optional(),
  /** The lines that it read, and the file's size and time when it did. */
  read: z.array(z.object({ start: z.number(), end: z.number() })),
  stamp: z.string(),
});

type WorkedFile = z.output<typeof workedFileSchema>;

const MAX_FILES = { edited: 40, read: 12 };
const MAX_COMPARED_BYTES = 2 ** 19;
const MAX_RANGES = 4;
/** A hook is waiting. A file that takes longer to compare is named without its lines. */
const DIFF_TIMEOUT_MS = 10;

/** The files that one conversation is working on. Unlike its held lines, this outlives a compaction. */
export class WorkingSet {
  /** The latest first. */
  constructor(public files: WorkedFile[] = []) {}

  get hasEdits(): boolean {
    return this.files.some(({ isEdited }) => isEdited);
  }

  noteRead(path: string, range?: LineRange): void {
    const earlier = this.files.find((file) => file.path === path);
    const stamp = sizeAndTimeOf(path);
    const read = mergeRanges([...(earlier?.stamp === stamp ? earlier.read : []), ...(range ? [range] : [])]);
    this.put({ isEdited: false, ...earlier, path, read, stamp });
  }

  /** `before` is the text that was changed, where that is known. */
  noteEdit(path: string, before?: string): void {
    const earlier = this.files.find((file) => file.path === path);
    const checksums = before && before.length <= MAX_COMPARED_BYTES ? checksumsOf(before) : undefined;
    this.put(earlier?.isEdited ? earlier : { path, isEdited: true, before: checksums, read: [], stamp: '' });
  }

  /** A phrase for each file, true of it as it is now. */
  describe(nameOf: (path: string) => string): { edited: string[]; read: string[] } {
    const phrase = (file: WorkedFile) => {
      const stamp = sizeAndTimeOf(file.path);
      const ranges = file.isEdited ? changedLinesOf(file) : file.read;
      let detail = listFirst(ranges.map(formatRange), MAX_RANGES);
      if (!stamp) detail = 'gone';
      else if (!file.isEdited && stamp !== file.stamp) detail = 'changed since';
      return `${nameOf(file.path)}${detail && ` (${detail})`}`;
    };
    const phrases = (isEdited: boolean) => this.files.filter((file) => file.isEdited === isEdited).map(phrase);
    return { edited: phrases(true), read: phrases(false) };
  }

  private put(file: WorkedFile): void {
    const left = { ...MAX_FILES };
    const all = [file, ...this.files.filter(({ path }) => path !== file.path)];
    this.files = all.filter(({ isEdited }) => left[isEdited ? 'edited' : 'read']-- > 0);
  }
}

const checksumsOf = (text: string) => text.split(/\r?\n/).map((line) => crc32(line));

function sizeAndTimeOf(path: string): string {
  const stats = statOf(path);
  return stats?.isFile() ? `${stats.size} ${stats.mtimeNs}` : '';
}

/** In today's numbering. Where lines were only removed, it is the line that now stands there. */
function changedLinesOf({ path, before }: WorkedFile): LineRange[] {
  try {
    const now = before && checksumsOf(decodeText(readBytes(path, path, MAX_COMPARED_BYTES).bytes));
    const ranges: LineRange[] = [];
    let line = 1;
    for (const { added, removed, count } of (now && diffArrays(before, now, { timeout: DIFF_TIMEOUT_MS })) ?? []) {
      if (added || removed) ranges.push({ start: line, end: line + (added ? count - 1 : 0) });
      if (!removed) line += count;
    }
    return mergeRanges(ranges);
  } catch {
    return [];
  }
}
