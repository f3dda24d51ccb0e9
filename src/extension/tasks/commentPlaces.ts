// Which lines a comment is on, and where those are in a later version of the file.
import { diffLines } from 'diff';
import type { ReviewComment } from '../../core/bus/tasks/task';

/** One that was written in the editor. Its lines are those of `tree`. */
export interface OwnComment extends ReviewComment {
  endLine?: number;
  tree?: string;
}

/** Counted from 1, with both ends. */
export interface Lines {
  line: number;
  endLine: number;
}

const MAX_EDITED_LINES = 2000;

/** A stored comment has one line, of the files in `submitted`. Whatever else must be said of its place goes in its words. */
export function asSent({ path, line, endLine = line, tree, text }: OwnComment, submitted?: string): ReviewComment {
  if (line === undefined || endLine === undefined) return { path, text };
  const lines = endLine > line ? `lines ${line} to ${endLine}` : `line ${line}`;
  if (tree !== undefined && tree !== submitted) return { path, text: `On ${lines} of an earlier submission: ${text}` };
  return { path, line, text: endLine > line ? `On ${lines}: ${text}` : text };
}

/** Where `lines` of `before` are in `after`, or what stands in their place. Undefined if the two differ too much to tell. */
export function followLines(before: string, after: string, lines: Lines): (Lines & { isChanged: boolean }) | undefined {
  const parts = diffLines(before, after, { maxEditLength: MAX_EDITED_LINES });
  if (!parts) return undefined;
  const places: number[] = [];
  let [oldLine, newLine, isChanged] = [1, 1, false];
  for (const { added, removed, count } of parts) {
    if (added) isChanged ||= oldLine > lines.line && oldLine <= lines.endLine;
    else {
      const [first, last] = [Math.max(oldLine, lines.line), Math.min(oldLine + count - 1, lines.endLine)];
      if (first <= last) {
        places.push(...(removed ? [newLine] : [newLine + first - oldLine, newLine + last - oldLine]));
        isChanged ||= removed;
      }
      oldLine += count;
    }
    if (!removed) newLine += count;
  }
  return places.length > 0 ? { line: Math.min(...places), endLine: Math.max(...places), isChanged } : undefined;
}
