import { distance } from 'fastest-levenshtein';
import { abbreviate } from '../../base/text';

/** Bounds the work on a large file. */
const MAX_LINES_COMPARED = 50_000;
const CHARS_COMPARED = 200;
const MAX_LINES_SHOWN = 8;

const squeezed = (line: string) => line.replace(/\s+/g, '');

/** Says why `sought` is not in `text`, and shows what comes nearest. Both have LF endings. */
export function explainMismatch(text: string, sought: string): string {
  const lines = text.split('\n', MAX_LINES_COMPARED);
  const wanted = sought.replace(/\n$/, '').split('\n');
  const anchor = wanted.reduce(
    (best, line, index) => (line.trim().length > (wanted[best]?.trim().length ?? 0) ? index : best),
    0,
  );
  const likeness = (a = '', b = '') => {
    const left = a.trim().slice(0, CHARS_COMPARED);
    const right = b.trim().slice(0, CHARS_COMPARED);
    if (squeezed(left).toLowerCase().includes(squeezed(right).toLowerCase()) && (right || !left)) return 1;
    return 1 - distance(left, right) / Math.max(left.length, right.length);
  };
  const [best] = lines
    .map((line, index) => ({ start: Math.max(0, index - anchor), score: likeness(line, wanted[anchor]) }))
    .sort((a, b) => b.score - a.score)
    .slice(0, 20)
    .map(({ start }) => ({
      start,
      score: wanted.reduce((sum, line, index) => sum + likeness(lines[start + index], line), 0) / wanted.length,
    }))
    .sort((a, b) => b.score - a.score);
  if (!best || best.score < 0.4) return 'Nothing in the file is like it.';

  const found = lines.slice(best.start, best.start + wanted.length);
  const have = squeezed(found.join(''));
  const want = squeezed(sought);
  const firstDifference = Math.max(
    0,
    found.findIndex((line, index) => !line.includes(wanted[index] ?? '')),
  );
  let cause = `from line ${best.start + firstDifference + 1}`;
  if (have.includes(want)) cause = 'only in white space';
  else if (have.toLowerCase().includes(want.toLowerCase())) cause = 'in upper and lower case';
  const from = Math.max(0, Math.min(firstDifference - 2, found.length - MAX_LINES_SHOWN));
  const shown = found
    .slice(from, from + MAX_LINES_SHOWN)
    .map((line, index) => `${best.start + from + index + 1}\t${abbreviate(line, CHARS_COMPARED)}`);
  return `The nearest text differs ${cause}:\n${shown.join('\n')}`;
}
