import { diffArrays } from 'diff';
import { formatRange } from '../../base/ranges';

/** A file as a conversation holds it, with null for each line that it was not sent. */
export type SeenLines = (string | null)[];

const MAX_EDITS = 5000;

/** The lines that were sent and are still the same, by their indexes then and now. */
export function matchSeenLines(seen: SeenLines, now: string[]): { before: number; now: number }[] {
  // A line that was not sent stands for any, which keeps the others in their places.
  const comparator = (a: string | null, b: string | null) => a === null || b === null || a === b;
  const matches = [];
  const at = { before: 0, now: 0 };
  for (const { added, removed, count } of diffArrays(seen, now, { comparator, maxEditLength: MAX_EDITS }) ?? []) {
    for (let line = 0; line < count; line++) {
      if (!added && !removed && seen[at.before] !== null) matches.push({ ...at });
      if (!added) at.before++;
      if (!removed) at.now++;
    }
  }
  return matches;
}

/** Both sides of a comparison. Each has the same one line in place of a stretch that was not sent, so that is no change. */
export function foldUnseenLines(seen: SeenLines, now: string[]): { before: string[]; now: string[] } {
  const folded = { before: [] as string[][], now: [] as string[][] };
  let from = { before: 0, now: 0 };
  for (const to of [...matchSeenLines(seen, now), { before: seen.length, now: now.length }]) {
    const before = seen.slice(from.before, to.before);
    const after = now.slice(from.now, to.now);
    // Sent lines that have changed at either end of the stretch are set against as many of today's.
    const leading = before.includes(null) ? before.indexOf(null) : Infinity;
    const start = Math.min(leading, after.length);
    const end = Math.max(start, after.length - (before.length - 1 - before.lastIndexOf(null)));
    const range = formatRange({ start: from.now + start + 1, end: from.now + end });
    const fold = end > start ? [`⋯ not sent to the agent: ${range}`] : [];
    const sent = before.filter((line) => line !== null);
    const match = now.slice(to.now, to.now + 1);
    folded.before.push(sent.slice(0, leading), fold, sent.slice(leading), match);
    folded.now.push(after.slice(0, start), fold, after.slice(end), match);
    from = { before: to.before + 1, now: to.now + 1 };
  }
  return { before: folded.before.flat(), now: folded.now.flat() };
}
