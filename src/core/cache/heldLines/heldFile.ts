import type { LineRange } from '../../base/ranges';

export interface HeldLine {
  text: string;
  /** The number under which the conversation last got the line. A line that it wrote by an edit has none. */
  seenAs?: number;
  /** When the text itself was last sent or written. A marker does not renew it. */
  at: number;
}

/** Consecutive lines of a file, as a read found them. */
export interface Excerpt {
  start: number;
  lines: string[];
  totalLines: number;
}

/** Lines that a marker stood for: they were held from index `from`, and are now known by these numbers. */
export interface HeldRun extends LineRange {
  from: number;
}

export const rangeOf = ({ start, lines }: Excerpt): LineRange => ({ start, end: start + lines.length - 1 });

/**
 * The lines of one file that a conversation holds, in the order in which it believes them to stand.
 * Neighbouring entries were neighbours in the file; where that is not known there is a gap.
 */
export class HeldFile {
  /** Index 0 is line 1. */
  lines: (HeldLine | undefined)[] = [];
  /** The file's length if nobody else has changed it. */
  totalLines = 0;

  /** Whether `excerpt` shows that somebody else has changed the file. */
  isContradictedBy({ start, lines, totalLines }: Excerpt): boolean {
    if (totalLines !== this.totalLines) return true;
    return lines.some((text, index) => (this.lines[start - 1 + index]?.text ?? text) !== text);
  }

  /** Takes in a read. Lines in `runs` reached the conversation as a marker, so they keep their age. */
  receive(excerpt: Excerpt, now: number, runs: HeldRun[] = []): void {
    const { start, end } = rangeOf(excerpt);
    const received = excerpt.lines.map((text, index): HeldLine => {
      const seenAs = start + index;
      const run = runs.find((candidate) => candidate.start <= seenAs && seenAs <= candidate.end);
      return { text, seenAs, at: run ? (this.lines[run.from + seenAs - run.start]?.at ?? -Infinity) : now };
    });
    const changed = this.isContradictedBy(excerpt);
    // A number stands for one text only, or "then numbered" would be ambiguous.
    const lines = this.lines.map((line) =>
      line?.seenAs && line.seenAs >= start && line.seenAs <= end ? undefined : line,
    );
    received.forEach((line, index) => (lines[start - 1 + index] = line));
    if (changed) {
      // What lies on either side is from another version, and need not join up with this one.
      if (start > 1) lines[start - 2] = undefined;
      lines[end] = undefined;
    }
    if (end >= excerpt.totalLines) lines.length = end;
    this.lines = lines;
    this.totalLines = excerpt.totalLines;
  }

  /** Replaces `removed` entries at `index`, moving all that follow. */
  splice(index: number, removed: number, added: (HeldLine | undefined)[]): void {
    if (index < this.lines.length)
      this.lines = this.lines.slice(0, index).concat(added, this.lines.slice(index + removed));
    this.totalLines += added.length - removed;
  }

  forgetOlderThan(time: number): void {
    this.lines = this.lines.map((line) => (line && line.at > time ? line : undefined));
  }

  /** Every line, if the conversation holds the whole file. */
  whole(): HeldLine[] | undefined {
    const held = this.lines.filter((line) => line !== undefined);
    return held.length > 0 && held.length === this.totalLines && held.length === this.lines.length ? held : undefined;
  }
}
