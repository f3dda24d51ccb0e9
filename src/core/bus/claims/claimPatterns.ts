import { relative, sep } from 'node:path';
import picomatch from 'picomatch';
import { spelling } from '../../base/platform';

/** `path` as a claim names it, or undefined if it is outside the worktree. */
export function inWorktree(worktree: string, path: string): string | undefined {
  const name = relative(worktree, path).replaceAll(sep, '/');
  return /^(\.\.($|\/)|[a-z]:)/i.test(name) ? undefined : name || '.';
}

/** A name is first taken as it stands, since brackets are common in the names of real files. */
export function covers(claimed: string, path: string, { foldName } = spelling): boolean {
  const pattern = foldName(claimed);
  const name = foldName(path);
  return (
    pattern === '.' ||
    pattern === name ||
    name.startsWith(`${pattern}/`) ||
    picomatch.isMatch(name, pattern, { dot: true, nonegate: true, noextglob: true })
  );
}

export const mayOverlap = (a: string, b: string): boolean => covers(a, b) || covers(b, a);
