import { formatRange, type LineRange } from '../../base/ranges';
import { count, oneLine } from '../../base/text';
import type { Removal } from './alignment';
import type { HeldFile, HeldRun } from './heldFile';

export const WAY_BACK = 'Repeat this Read to see all.';

const MAX_REMOVALS_NAMED = 5;
const MAX_QUOTE_LENGTH = 120;

/** Lines that moved by the same amount, or, with no shift, that the conversation wrote itself. */
interface Stretch extends LineRange {
  shift?: number;
}

/** Says which lines are left out, and where the conversation has them. */
export function describeRun(file: HeldFile, run: HeldRun): string {
  const stretches: Stretch[] = [];
  for (let number = run.start; number <= run.end; number++) {
    const seenAs = file.lines[run.from + number - run.start]?.seenAs;
    const shift = seenAs === undefined ? undefined : seenAs - number;
    const last = stretches.at(-1);
    if (last && last.shift === shift) last.end = number;
    else stretches.push({ start: number, end: number, shift });
  }
  const then = ({ start, end, shift = 0 }: Stretch) =>
    `then numbered ${formatRange({ start: start + shift, end: end + shift })}`;
  const lead = `Lines ${formatRange(run)} are as you last saw them`;
  const [only] = stretches;
  if (only && stretches.length === 1) return only.shift ? `${lead}, ${then(only)}.` : `${lead}.`;
  const details = stretches
    .filter(({ shift }) => shift !== 0)
    .map((stretch) => `${formatRange(stretch)} ${stretch.shift === undefined ? 'you wrote' : then(stretch)}`);
  return `${lead}, with your edits: ${details.join(', ')}.`;
}

export function describeRemovals(removals: Removal[] | undefined): string[] {
  if (!removals) return ['Much of the rest has changed, and lines may have been removed.'];
  const named = removals.slice(0, MAX_REMOVALS_NAMED).map(({ afterLine, lines }) => {
    const text = oneLine(lines.join(' '));
    const quote = text && text.length <= MAX_QUOTE_LENGTH ? `, "${text}"` : '';
    return `Removed ${afterLine ? `after line ${afterLine}` : 'from the top'}: ${count(lines.length, 'line')}${quote}.`;
  });
  const others = removals.slice(MAX_REMOVALS_NAMED).map(({ afterLine }) => afterLine);
  return others.length ? [...named, `More was removed after lines ${others.join(', ')}.`] : named;
}

/** Whether a line of a result is one of our markers, as in a transcript that was recorded with us connected. */
export const isMarker = (line: string): boolean => /^\[Lines [\d-]+ are as you last saw them/.test(line);
