import { diffArrays } from 'diff';
import { rangeOf, type Excerpt, type HeldFile } from './heldFile';

/** `length` lines at one end of an excerpt equal the held lines from index `from`. */
export interface LineMatch {
  from: number;
  length: number;
}

export interface Removal {
  /** The number of the line before the gap; 0 at the top of the file. */
  afterLine: number;
  lines: string[];
}

/** How an excerpt lines up with what is held. A match of length 0 still fixes a place: the top or end of the file. */
export interface Alignment {
  head?: LineMatch;
  tail?: LineMatch;
}

/** A shorter match at another place is more likely chance than a move. */
const MIN_MOVED_LINES = 8;
/** Bounds the work on files in which most lines are alike. */
const MAX_CANDIDATES = 200;
const MAX_EDITS = 1000;

export function align(file: HeldFile, excerpt: Excerpt): Alignment {
  const { lines, totalLines } = excerpt;
  const { start, end } = rangeOf(excerpt);
  const changed = file.isContradictedBy(excerpt);

  /** The longest run that starts with `texts[0]` and goes on in `direction`; of equals, the nearest to `expected`. */
  const bestRun = (texts: string[], direction: 1 | -1, expected: number, pinned: boolean) => {
    const runAt = (anchor: number) => {
      let length = 0;
      while (length < texts.length && file.lines[anchor + direction * length]?.text === texts[length]) length++;
      return { anchor, length };
    };
    let best = runAt(expected);
    if (pinned) return best;
    const elsewhere = changed
      ? file.lines.flatMap((line, index) => (line && line.text === texts[0] ? [index] : []))
      : [];
    elsewhere.sort((a, b) => Math.abs(a - expected) - Math.abs(b - expected));
    for (const run of elsewhere.slice(0, MAX_CANDIDATES).map(runAt)) {
      if (run.length > best.length && run.length >= MIN_MOVED_LINES) best = run;
    }
    return best.length >= Math.min(MIN_MOVED_LINES, texts.length) ? best : undefined;
  };

  // At either end of the file a match must stay there, or lines removed from that end would go unmentioned.
  const first = bestRun(lines, 1, start - 1, start === 1);
  const head = first && { from: first.anchor, length: first.length };
  const holdsEnd = end >= totalLines && file.lines[file.totalLines - 1] !== undefined;
  const rest = lines.slice(head?.length).reverse();
  if (rest.length === 0 && !holdsEnd) return { head };
  const last = bestRun(rest, -1, holdsEnd ? file.totalLines - 1 : end - 1, holdsEnd);
  if (!last) return { head };

  // Text that repeats can match at both ends. It counts for the head.
  const length = Math.min(last.length, last.anchor + 1 - (head ? head.from + head.length : 0));
  return length < 0 ? { head } : { head, tail: { from: last.anchor + 1 - length, length } };
}

/** The held lines that are missing between the two matches. Undefined means too many changes to tell. */
export function findRemovals(file: HeldFile, excerpt: Excerpt, { head, tail }: Alignment): Removal[] | undefined {
  const offset = head?.length ?? 0;
  const middle = excerpt.lines.slice(offset, excerpt.lines.length - (tail?.length ?? 0));
  const heldFrom = (index: number, direction: 1 | -1, limit: number) => {
    const texts: string[] = [];
    for (let line = file.lines[index]; line && texts.length < limit; line = file.lines[(index += direction)]) {
      texts.push(line.text);
    }
    return direction === 1 ? texts : texts.reverse();
  };
  const compare = (before: string[], openSide?: 'start' | 'end') =>
    removalsBetween(before, middle, excerpt.start + offset - 1, openSide);

  const afterHead = head ? head.from + head.length : 0;
  if (head && tail) {
    const between = heldFrom(afterHead, 1, tail.from - afterHead);
    if (between.length === tail.from - afterHead) return compare(between);
  }
  if (head && !tail && rangeOf(excerpt).end >= excerpt.totalLines) return compare(heldFrom(afterHead, 1, Infinity));
  // With one side open, held lines beyond the last that match may simply lie outside the range that was read.
  const reach = middle.length + MAX_EDITS / 4;
  const forward = head ? compare(heldFrom(afterHead, 1, reach), 'end') : [];
  const backward = tail ? compare(heldFrom(tail.from - 1, -1, reach), 'start') : [];
  return [...(forward ?? []), ...(backward ?? [])];
}

function removalsBetween(before: string[], after: string[], line: number, openSide?: 'start' | 'end') {
  if (before.length === 0) return [];
  const parts = diffArrays(before, after, { maxEditLength: MAX_EDITS });
  if (!parts) return undefined;
  const anchors = parts.flatMap((part, index) =>
    !part.added && !part.removed && part.value.join('').replace(/\W/g, '').length >= 20 ? [index] : [],
  );
  const first = openSide === 'start' ? (anchors[0] ?? Infinity) : 0;
  const last = openSide === 'end' ? (anchors.at(-1) ?? -1) : Infinity;

  const removals: Removal[] = [];
  parts.forEach((part, index) => {
    if (!part.removed) line += part.value.length;
    // Lines that gave way to as many new ones were changed, and the new ones are in plain sight.
    const replacedBy = parts[index + 1]?.added ? (parts[index + 1]?.value.length ?? 0) : 0;
    if (part.removed && part.value.length > replacedBy && index >= first && index <= last) {
      removals.push({ afterLine: line, lines: part.value });
    }
  });
  return removals;
}
