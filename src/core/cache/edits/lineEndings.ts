import { diffArrays } from 'diff';
import { splitLines } from '../../base/lines';

export const toLf = (text: string): string => text.replaceAll('\r\n', '\n');

const endingOf = (line: string | undefined) => /\r?\n$/.exec(line?.slice(-2) ?? '')?.[0];

/** The line ending in force at `offset`: that of its own line, or else of the one before. */
export function endingAt(text: string, offset: number): string {
  const next = text.indexOf('\n', offset);
  const at = next >= 0 ? next : text.lastIndexOf('\n');
  return text[at - 1] === '\r' ? '\r\n' : '\n';
}

/** `typed` with the line endings of the text that it replaces. Text that has a CR of its own is taken at its word. */
export function withEndingsOf(replaced: string, typed: string, otherwise: string): string {
  if (typed.includes('\r\n')) return typed;
  const before = splitLines(replaced);
  const endings = new Set(before.flatMap((line) => endingOf(line) ?? []));
  const [first = otherwise] = endings;
  if (endings.size < 2) return typed.replaceAll('\n', first);

  // Mixed endings: a line that stays keeps its own, and a new one takes that of the line that it replaces or follows.
  const after = splitLines(typed);
  const parts = diffArrays(before.map(toLf), after, { maxEditLength: 2000 }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  const result: string[] = [];
  let at = 0;
  let removedFrom = 0;
  for (const { value, added, removed } of parts) {
    const from = added ? removedFrom : at;
    if (!added) at += value.length;
    removedFrom = removed ? from : at;
    if (removed) continue;
    value.forEach((line, index) =>
      result.push(line.replace(/\n$/, endingOf(before[Math.min(from + index, at - 1)]) ?? first)),
    );
  }
  return result.join('');
}

/** Turns offsets in `toLf(text)` into offsets in `text`. They must be asked for in rising order. */
export function offsetsBeforeLf(text: string): (offset: number) => number {
  let dropped = 0;
  let next = text.indexOf('\r\n');
  return (offset) => {
    for (; next >= 0 && next - dropped < offset; next = text.indexOf('\r\n', next + 2)) dropped++;
    return offset + dropped;
  };
}
