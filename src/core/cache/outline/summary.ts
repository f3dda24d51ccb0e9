import { splitLines } from '../../base/lines';
import { formatRange } from '../../base/ranges';
import { count, truncate } from '../../base/text';
import type { Definition } from './definition';
import { thinToFit } from './outline';

/** A summary is for finding the part to read, so it need not use all the room that the whole file was allowed. */
const MAX_SUMMARY_CHARS = 30_000;
const MAX_LINE_LENGTH = 200;
/** A line's number, and the note on the gap after it. */
const OVERHEAD_CHARS = 40;

/** The file's first and last lines and the first line of each definition, with the range of all that is left out. */
export function summariseFile(text: string, definitions: Definition[], maxChars: number): string {
  const lines = splitLines(text);
  const room = Math.min(maxChars, MAX_SUMMARY_CHARS) - OVERHEAD_CHARS;
  const row = (number: number) => {
    const line = lines[number - 1]?.replace(/\r?\n$/, '') ?? '';
    const rest = line.length > MAX_LINE_LENGTH ? ` [${count(line.length - MAX_LINE_LENGTH, 'more character')}]` : '';
    return `${number}\t${truncate(line, MAX_LINE_LENGTH)}${rest}`;
  };
  const shown = new Set<number>();
  const takeFrom = (first: number, step: number, share: number) => {
    let left = room * share - OVERHEAD_CHARS;
    for (let number = first; lines[number - 1] !== undefined && (left -= row(number).length + 1) >= 0; number += step)
      shown.add(number);
  };
  takeFrom(1, 1, 0.12);
  takeFrom(lines.length, -1, 0.03);
  const costOf = ({ nameLine }: Definition) => row(nameLine).length + OVERHEAD_CHARS;
  for (const { nameLine } of thinToFit(definitions, room * 0.85, costOf)) shown.add(nameLine);

  const numbers = [...shown].sort((a, b) => a - b);
  const gap = (after: number, before: number) =>
    before - after > 1 ? [`[${formatRange({ start: after + 1, end: before - 1 })} left out]`] : [];
  const rows = numbers.flatMap((number, index) => [...gap(numbers[index - 1] ?? 0, number), row(number)]);
  return [...rows, ...gap(numbers.at(-1) ?? 0, lines.length + 1)].join('\n');
}
