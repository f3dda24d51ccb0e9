import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { countLines, startOfLine } from '../../base/lines';
import { count, listFirst } from '../../base/text';
import { endingAt, offsetsBeforeLf, toLf, withEndingsOf } from './lineEndings';
import { explainMismatch } from './nearest';

/** `old` alone is sought in the file, with lines in that range, and lines alone are replaced. */
export const textEdit = z.object({
  old: z.string().optional(),
  new: z.string(),
  startLine: z.int().optional(),
  endLine: z.int().optional(),
  replaceAll: z.boolean().optional(),
});

export type TextEdit = z.output<typeof textEdit>;

export interface Match {
  from: number;
  to: number;
  line: number;
}

interface Splice extends Match {
  text: string;
}

const MAX_MATCHES = 10_000;
const MAX_LINES_LISTED = 20;

/** Applies the edits that can be made. All refer to `text` as it is now. */
export function applyEdits(text: string, edits: TextEdit[]) {
  const splices: Splice[] = [];
  const failures: { index: number; refusal: Refusal }[] = [];
  edits.forEach((edit, index) => {
    try {
      const planned = planEdit(text, edit);
      const clash = splices.find((other) => planned.some(({ from, to }) => from < other.to && other.from < to));
      if (clash) throw new Refusal('overlap', `It overlaps an earlier edit, at line ${clash.line}.`, 'Join the two.');
      splices.push(...planned);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      failures.push({ index, refusal: error });
    }
  });
  splices.sort((a, b) => a.from - b.from);
  const pieces = splices.flatMap((splice, index) => [
    text.slice(splices[index - 1]?.to ?? 0, splice.from),
    splice.text,
  ]);
  let result = pieces.join('') + text.slice(splices.at(-1)?.to ?? 0);
  // A file with no final line break gains none from having its last lines replaced or removed.
  const replacesLastLines = edits.some(({ old, endLine }) => old === undefined && endLine === countLines(text));
  if (replacesLastLines && splices.at(-1)?.to === text.length && !text.endsWith('\n'))
    result = result.replace(/\r?\n$/, '');
  return { text: result, lines: splices.map(({ line }) => line), failures };
}

/** Where `sought` stands between two offsets. Typed with LF, it matches either line ending. At most one past the limit. */
export function findMatches(text: string, sought: string, from = 0, to = text.length): Match[] {
  const region = text.slice(from, to);
  const isExact = sought.includes('\r') && region.includes(sought);
  const [haystack, needle] = isExact ? [region, sought] : [toLf(region), toLf(sought)];
  const original = isExact ? (offset: number) => offset : offsetsBeforeLf(region);
  const matches: Match[] = [];
  let line = 1;
  let counted = 0;
  for (
    let at = haystack.indexOf(needle);
    at >= 0 && matches.length <= MAX_MATCHES;
    at = haystack.indexOf(needle, at + needle.length)
  ) {
    const start = from + original(at);
    line += countLines(`${text.slice(counted, start)}.`) - 1;
    counted = start;
    matches.push({ from: start, to: from + original(at + needle.length), line });
  }
  return matches;
}

export const listLines = (lines: number[]): string => listFirst(lines, MAX_LINES_LISTED);

function planEdit(text: string, edit: TextEdit): Splice[] {
  const region = regionOf(text, edit);
  const fitted = ({ from, to }: Match, typed: string) =>
    withEndingsOf(text.slice(from, to), typed, endingAt(text, from));
  if (edit.old === undefined) {
    if (!region) throw new Refusal('invalid_argument', 'Give old_string, or start_line and end_line.');
    const lineBreak = edit.new.includes('\r\n') ? endingAt(text, region.to - 1) : '\n';
    return [
      { ...region, text: fitted(region, edit.new && !edit.new.endsWith('\n') ? edit.new + lineBreak : edit.new) },
    ];
  }

  const { old } = edit;
  if (old === '')
    throw new Refusal('invalid_argument', 'old_string must not be empty.', 'To add at the end, use write with append.');
  const matches = findMatches(text, old, region?.from, region?.to);
  if (matches.length === 0) throw notFound(text, old, region !== undefined);
  if (matches.length > MAX_MATCHES)
    throw new Refusal('too_many', `old_string is over the limit of ${count(MAX_MATCHES, 'match', 'matches')}.`);
  const lines = matches.map(({ line }) => line);
  if (!edit.replaceAll && matches.length > 1) {
    const suggestion = 'Add text around it, give start_line and end_line, or set replace_all.';
    throw new Refusal(
      'ambiguous',
      `old_string matches ${matches.length} times, at lines ${listLines(lines)}.`,
      suggestion,
    );
  }
  const [first] = matches;
  if (
    !edit.replaceAll &&
    first &&
    findMatches(text, old, first.from + (text.startsWith('\r\n', first.from) ? 2 : 1), region?.to).length > 0
  ) {
    throw new Refusal(
      'ambiguous',
      `old_string matches at places that overlap, from line ${first.line}.`,
      'Add text around it.',
    );
  }
  return matches.map((match) => ({ ...match, text: fitted(match, edit.new) }));
}

function regionOf(text: string, { startLine, endLine }: TextEdit): Match | undefined {
  if (startLine === undefined && endLine === undefined) return undefined;
  if (startLine === undefined || endLine === undefined)
    throw new Refusal('invalid_argument', 'Give both start_line and end_line.');
  const total = countLines(text);
  if (startLine < 1 || startLine > endLine || endLine > total) {
    throw new Refusal(
      'invalid_argument',
      `Lines ${startLine}-${endLine} are no range in a file of ${count(total, 'line')}.`,
    );
  }
  const from = startOfLine(text, startLine);
  return { from, to: startOfLine(text, endLine - startLine + 2, from), line: startLine };
}

function notFound(text: string, old: string, inRange: boolean): Refusal {
  const elsewhere = inRange ? findMatches(text, old).map(({ line }) => line) : [];
  if (elsewhere.length > 0)
    return new Refusal('no_match', `old_string is not in those lines, but at ${listLines(elsewhere)}.`);
  return new Refusal('no_match', 'old_string was not found.', explainMismatch(toLf(text), toLf(old)));
}
