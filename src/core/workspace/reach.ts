import { ancestorsOf, realPathOf } from '../base/paths';
import type { Roots } from './access';
import { findCheckout, findGitFolder, listWorktrees, twinsOf } from './worktree';

/**
 * The folders that a call works in, when its conversation is in `folder` and its connection has `roots`.
 * An agent that moves to another worktree takes its place along, but its connection's roots stay behind.
 */
export function rootsAt(folder: string | undefined, roots: Roots): Roots {
  if (!folder || folder === roots[0]) return roots;
  const here = realPathOf(folder);
  // Each worktree above counts, since the conversation may be in a submodule of the one that it entered.
  for (const at of ancestorsOf(here)) {
    if (roots.includes(at)) return [at, ...roots.filter((root) => root !== at)];
    if (!findGitFolder(at)) continue;
    const left = roots
      .map((root) => ({ root, place: findCheckout(root) }))
      .filter(({ place }) => listWorktrees(place).includes(at));
    if (left.some(({ place }) => place.worktree === at)) break;
    if (left.length > 0) return [at, ...roots.filter((root) => !left.some((other) => other.root === root))];
  }
  return roots;
}

/** The same folders in the repository's other worktrees, which a call may read. */
export const readOnlyFoldersOf = (roots: Roots): string[] =>
  roots.flatMap(twinsOf).filter((folder) => !roots.includes(folder));
