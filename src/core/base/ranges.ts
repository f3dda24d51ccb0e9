/** Lines `start` to `end`, counted from 1, both included. */
export interface LineRange {
  start: number;
  end: number;
}

export const formatRange = ({ start, end }: LineRange): string => (start === end ? `${start}` : `${start}-${end}`);

export const overlaps = (a: LineRange, b: LineRange): boolean => a.start <= b.end && b.start <= a.end;

export const contains = (outer: LineRange, inner: LineRange): boolean =>
  outer.start <= inner.start && inner.end <= outer.end;

/** The same lines as sorted ranges that neither touch nor overlap. */
export function mergeRanges(ranges: LineRange[]): LineRange[] {
  const merged: LineRange[] = [];
  for (const { start, end } of ranges.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start <= last.end + 1) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  return merged;
}
