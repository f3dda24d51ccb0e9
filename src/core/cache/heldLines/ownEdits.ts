import type { HeldFile, HeldLine } from './heldFile';

export interface OwnEdit {
  /** The file before the edit. It locates the edit, and never adds a held line. */
  original: string;
  oldText: string;
  newText: string;
  replaceAll: boolean;
}

/** Whole lines `before`, from index `index`, became `after`. */
interface Replacement {
  index: number;
  before: string[];
  after: string[];
}

/** Puts the text that a conversation wrote in place among its held lines. False means that the file must be forgotten. */
export function spliceOwnEdit(file: HeldFile, edit: OwnEdit, now: number): boolean {
  const replacements = findReplacements(edit);
  const original = edit.original.split('\n');
  const inStep = !file.isContradictedBy({ start: 1, lines: original, totalLines: original.length });
  if (replacements.length === 0 || (edit.replaceAll && !inStep)) return false;

  for (const { index, before, after } of replacements.reverse()) {
    const heldAt = inStep ? index : findOnlyPlace(file, before);
    if (heldAt === undefined) return false;
    const replaced = before.map((_, offset) => file.lines[heldAt + offset]);
    // The conversation can place its new text only if it held the old.
    const added = replaced.every((line) => line !== undefined)
      ? rewrite(replaced, after, now)
      : after.map(() => undefined);
    file.splice(heldAt, before.length, added);
  }
  return true;
}

function findReplacements({ original, oldText, newText, replaceAll }: OwnEdit): Replacement[] {
  // The client removes the line break along with text that is replaced by nothing.
  const withBreak = newText === '' && !oldText.endsWith('\n') && original.includes(`${oldText}\n`);
  const sought = withBreak ? `${oldText}\n` : oldText;
  if (oldText === '') return [];

  const spans: { from: number; to: number }[] = [];
  for (let at = original.indexOf(sought); at >= 0; at = original.indexOf(sought, at + sought.length)) {
    const from = at === 0 ? 0 : original.lastIndexOf('\n', at - 1) + 1;
    const lineEnd = original.indexOf('\n', at + sought.length);
    const to = lineEnd < 0 ? original.length : lineEnd;
    const last = spans.at(-1);
    if (last && from <= last.to) last.to = to;
    else spans.push({ from, to });
  }
  if (!replaceAll && spans.length > 1) return [];

  let index = 0;
  let position = 0;
  return spans.map(({ from, to }) => {
    index += original.slice(position, from).split('\n').length - 1;
    position = from;
    const text = original.slice(from, to);
    return { index, before: text.split('\n'), after: text.split(sought).join(newText).split('\n') };
  });
}

function findOnlyPlace(file: HeldFile, lines: string[]): number | undefined {
  const places = file.lines.flatMap((_, index) =>
    lines.every((text, offset) => file.lines[index + offset]?.text === text) ? [index] : [],
  );
  return places.length === 1 ? places[0] : undefined;
}

/** Lines that the edit merely quoted, at either end, stay the lines that they were. */
function rewrite(before: HeldLine[], after: string[], now: number): HeldLine[] {
  const limit = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < limit && before[head]?.text === after[head]) head++;
  while (head + tail < limit && before.at(-1 - tail)?.text === after.at(-1 - tail)) tail++;
  // A line may be part old text, so the new ones are no younger than those that they replace.
  const at = before.reduce((oldest, line) => Math.min(oldest, line.at), now);
  const written = after.slice(head, after.length - tail).map((text) => ({ text, at }));
  return [...before.slice(0, head), ...written, ...before.slice(before.length - tail)];
}
