import { align, findRemovals } from './alignment';
import { rangeOf, type Excerpt, type HeldFile, type HeldRun } from './heldFile';
import { describeRemovals, describeRun, WAY_BACK } from './markers';

export interface Shortened {
  /** What the client is to show instead. It numbers the lines from `start`, so each keeps its true number. */
  excerpt: Excerpt;
  runs: HeldRun[];
}

const CONTEXT_LINES = 3;
/** One extra call costs far more than a smaller cut saves. */
const MIN_SAVING_CHARS = 600;
const MIN_SAVING_PER_MARKER = 100;

/** An excerpt as the model gets it from the client. */
export const numbered = ({ start, lines }: Excerpt): string =>
  lines.map((text, index) => `${start + index}\t${text}`).join('\n');

/**
 * Trims the lines that the conversation holds from the two ends of a read.
 * With `bareOnly`, the answer is a lone marker or nothing, so that it shows no text from the file.
 */
export function shorten(file: HeldFile, excerpt: Excerpt, bareOnly: boolean): Shortened | undefined {
  const { start, end } = rangeOf(excerpt);
  const { head, tail } = align(file, excerpt);
  const removals = findRemovals(file, excerpt, { head, tail });
  const allHeld = head?.length === excerpt.lines.length && removals?.length === 0;
  if (bareOnly && !allHeld) return undefined;

  const worthCutting = (run?: HeldRun) => {
    if (!run || run.end < run.start) return undefined;
    // An edit's reply has no line numbers, so only a line that was read tells where the written ones stand.
    if (!file.lines.slice(run.from, run.from + run.end - run.start + 1).some((line) => line?.seenAs)) return undefined;
    const text = numbered({
      ...excerpt,
      start: run.start,
      lines: excerpt.lines.slice(run.start - start, run.end - start + 1),
    });
    return text.length - describeRun(file, run).length >= MIN_SAVING_PER_MARKER ? run : undefined;
  };
  const top = worthCutting(
    head && { start, end: start + head.length - 1 - (allHeld ? 0 : CONTEXT_LINES), from: head.from },
  );
  const bottom = worthCutting(
    tail && { start: end - tail.length + 1 + CONTEXT_LINES, end, from: tail.from + CONTEXT_LINES },
  );
  const runs = [top, bottom].filter((run) => run !== undefined);
  if (runs.length === 0) return undefined;

  const marker = (run?: HeldRun) => {
    if (!run) return [];
    const notes = run === runs[0] ? [...describeRemovals(removals), WAY_BACK] : [];
    return [`[${[describeRun(file, run), ...notes].join(' ')}]`];
  };
  const shown = excerpt.lines.slice(top ? top.end - start + 1 : 0, bottom ? bottom.start - start : undefined);
  // The top marker takes the number of the last line that it stands for.
  const firstNumber = top && !allHeld ? top.end : start;
  const result = { ...excerpt, start: firstNumber, lines: [...marker(top), ...shown, ...marker(bottom)] };
  return numbered(excerpt).length - numbered(result).length >= MIN_SAVING_CHARS ? { excerpt: result, runs } : undefined;
}
