import { count } from '../../base/text';
import type { GrepResult } from './grep';

type Files = GrepResult['files'];

const textOf = (row: string) => row.replace(/^\d+:/, '');

/** The rows of `files` that `others` lacks. A line that has only moved is in both. */
function missingFrom(others: Files, files: Files): Files {
  return files.flatMap(({ path, lines = [] }) => {
    const theirs = others.find((other) => other.path === path)?.lines ?? [];
    // Of equal lines, those that have kept their number are paired first.
    const unpaired = theirs.filter((row) => !lines.includes(row)).map(textOf);
    const missing = lines
      .filter((row) => !theirs.includes(row))
      .filter((row) => {
        const at = unpaired.indexOf(textOf(row));
        if (at >= 0) unpaired.splice(at, 1);
        return at < 0;
      });
    return missing.length > 0 ? [{ path, lines: missing }] : [];
  });
}

/** How the matches of a search differ from those that it gave before. */
export function compareMatches(before: Files, after: Files) {
  const added = missingFrom(before, after);
  const removed = missingFrom(after, before);
  const total = after.reduce((sum, { lines = [] }) => sum + lines.length, 0);
  const section = (title: string, files: Files) =>
    files.length > 0 ? [title, ...files.flatMap(({ path, lines = [] }) => [path, ...lines])] : [];
  const isSame = added.length + removed.length === 0;
  const moved = isSame && JSON.stringify(before) !== JSON.stringify(after) ? ', some at other line numbers' : '';
  const lines = isSame
    ? [`Same matches as before (${total})${moved}.`]
    : [`${count(total, 'match', 'matches')} now.`, ...section('Added:', added), ...section('Removed:', removed)];
  return { added, removed, text: `${lines.join('\n')}${isSame ? ' ' : '\n'}full=true lists all.` };
}
