import { stripVTControlCharacters } from 'node:util';
import { groupBy } from '../../base/groupBy';
import { abbreviate, count } from '../../base/text';

const KEPT_AT_EACH_END = 16 * 2 ** 20;

/** One stream of a command. Of an endless one, only the two ends are kept. */
export class OutputBuffer {
  private readonly head: Buffer[] = [];
  private readonly tail: Buffer[] = [];
  private sizes = { head: 0, tail: 0, dropped: 0 };

  add(chunk: Buffer): void {
    const end = this.sizes.head < KEPT_AT_EACH_END ? 'head' : 'tail';
    this[end].push(chunk);
    this.sizes[end] += chunk.length;
    while (this.sizes.tail > KEPT_AT_EACH_END) {
      const dropped = this.tail.shift()?.length ?? 0;
      this.sizes.tail -= dropped;
      this.sizes.dropped += dropped;
    }
  }

  /** As a terminal would leave it: with no colours, and only the last state of a line that was redrawn. */
  text(): string {
    const gap = this.sizes.dropped ? [Buffer.from(`\n[${count(this.sizes.dropped, 'byte')} not kept]\n`)] : [];
    const lines = stripVTControlCharacters(Buffer.concat([...this.head, ...gap, ...this.tail]).toString()).split('\n');
    return lines
      .map((line) => line.trimEnd())
      .map((line) => line.slice(line.lastIndexOf('\r') + 1))
      .join('\n')
      .trim();
  }
}

const PROGRESS =
  /^\s*(\S+ )?[.·s]+\s*(\[\s*\d+%\])?$|^\s*(Compiling|Downloading|Downloaded|Checking|Collecting|go: downloading) \S+|^\s*\d+%|^\s*\[[=#> -]+\]|^\s*[⠁-⣿]/;
const FAILURE =
  /\b\w*(Error|Exception)\b|\bFAIL(ED|URES?)?\b|^\s*not ok\b|\bERROR\b|\berror( TS\d+|\[\w+\])?:|\d\s+error\s|^Traceback|\bpanic(ked|:)|^E {2,}|^\s*[✖✗×●❯] |^\S+\.\w+:\d+(:\d+)?: /;
const PASSING = /^\s*(ok\b|✓|✔|PASS\b|--- PASS|# Subtest)|\bPASSED\b|\.\.\. ok$/;
const LINES_BEFORE = 5;
const LINES_AFTER = 9;
const MAX_LINE_LENGTH = 300;
/** A failure that is repeated with other numbers in it is noise, or at least nothing new. */
const MAX_ALIKE = 3;

/** Keeps the failures and the final summary, within about `maxChars`. */
export function condense(text: string, maxChars: number): { text: string; isCut: boolean } {
  // What looks like progress may be a test's own words, so it goes only where something has to.
  if (text.length <= maxChars) return { text, isCut: false };
  const lines = text
    .split('\n')
    .filter((line) => !PROGRESS.test(line.slice(0, MAX_LINE_LENGTH)) || FAILURE.test(line.slice(0, MAX_LINE_LENGTH)));
  if (lines.reduce((sum, line) => sum + line.length + 1, 0) <= maxChars) return { text: lines.join('\n'), isCut: true };

  const short = (index: number) => abbreviate(lines[index] ?? '', MAX_LINE_LENGTH);
  const kept = new Set<number>();
  let room = maxChars;
  /** False if the line would leave less room than `floor`. */
  const keep = (index: number, floor = 0) => {
    if (kept.has(index) || lines[index] === undefined) return true;
    if (room - short(index).length - 1 < floor) return false;
    room -= short(index).length + 1;
    kept.add(index);
    return true;
  };
  // The summary at the end may take a quarter of the room.
  for (let index = lines.length - 1; index >= 0; index--) if (!keep(index, maxChars * 0.75)) break;

  const failing = [...lines.keys()].filter((index) => FAILURE.test(short(index)) && !PASSING.test(short(index)));
  const shapes = groupBy(failing, (index) => short(index).replace(/\d+/g, '0'));
  // Rare ones first, and each one's own line before any of the lines around it.
  const failures = [...shapes.values()]
    .sort((a, b) => Math.min(a.length, MAX_ALIKE + 1) - Math.min(b.length, MAX_ALIKE + 1))
    .flatMap((alike) => alike.slice(0, MAX_ALIKE));
  for (const index of failures) keep(index, maxChars * 0.4);
  for (const index of failures) for (let at = index - LINES_BEFORE; at <= index + LINES_AFTER; at++) keep(at);

  const indexes = [...kept].sort((a, b) => a - b);
  const rows = indexes.flatMap((index, at) => {
    const gap = index - (indexes[at - 1] ?? -1) - 1;
    return gap > 0 ? [`[${count(gap, 'line')} left out]`, short(index)] : [short(index)];
  });
  return { text: rows.join('\n'), isCut: true };
}
