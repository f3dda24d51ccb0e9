import { isInside, slashPath } from '../base/paths';
import { oneLine } from '../base/text';
import type { Verdict } from '../cache/commands/inputWatch';
import { describeResults } from '../cache/project/verdicts';
import { estimateTokens } from '../usage/tokens';
import type { WorkingSet } from './workingSet';

/** The estimate is rough, and the promise is 600 for the whole brief. */
const MAX_TOKENS = 450;
const MAX_CHECKS = 4;

/** Adds to an agent's `taskBrief` where it was working, so that it need not search for that again. */
export function renderWorkBrief(
  taskBrief: string | undefined,
  set: WorkingSet,
  checks: Verdict[],
  worktree: string,
  base: string,
): string {
  const nameOf = (path: string) => {
    const name = isInside(path, base) ? slashPath(base, path) : path;
    return /^[\p{L}\p{N}_./@+-]+$/u.test(name) ? name : JSON.stringify(name);
  };
  const all = {
    ...set.describe(nameOf),
    checks: describeResults(checks.slice(0, MAX_CHECKS), { worktree }).map(oneLine),
  };
  const shown = { edited: all.edited.length, read: all.read.length, checks: all.checks.length };
  const section = (title: string, kind: keyof typeof all, separator: string) => {
    const more = all[kind].length - shown[kind];
    return (
      all[kind].length > 0 &&
      `${title}: ${[...all[kind].slice(0, shown[kind]), ...(more ? [`${more} not listed`] : [])].join(separator)}`
    );
  };
  for (;;) {
    const text = [
      taskBrief,
      'Agent Oracle: where you were working, with lines as they are numbered now.',
      section('Edited', 'edited', '; '),
      section('Read', 'read', '; '),
      section('Last checks here', 'checks', ' '),
    ]
      .filter(Boolean)
      .join('\n');
    // What was only read goes first, and the checks last.
    const next = (['read', 'edited', 'checks'] as const).find((kind) => shown[kind] > 0);
    if (!next || Math.max(estimateTokens(text), Buffer.byteLength(text) / 3) <= MAX_TOKENS) return text;
    shown[next]--;
  }
}
