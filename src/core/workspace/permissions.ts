import { dirname, join } from 'node:path';
import type { Refusal } from '../base/errors';
import { memoizePerTick } from '../base/stamp';
import { joinCommand } from './commandLine';
import { findGitFolder, twinsOf } from './worktree';

export type AccessKind = 'read' | 'change';

/** One of the user's rules in their client's settings. Our tools must not be a way round it. */
export interface PermissionRule {
  forbids: AccessKind | 'run';
  /** Takes an absolute path, or for `run` a command line. */
  covers: (subject: string) => boolean;
  refusal: (subject: string) => Refusal;
}

/** A name that only a rule for everything would match. */
const ANY_FILE = 'any-file-at-all';

/** Each checkout that holds `folder`, with all the worktrees of its repository, the main one first. */
const checkoutsAround = memoizePerTick((folder): { top: string; worktrees: string[] }[] => [
  ...(findGitFolder(folder) ? [{ top: folder, worktrees: twinsOf(folder) }] : []),
  ...(dirname(folder) === folder ? [] : checkoutsAround(dirname(folder))),
]);

/**
 * A rule for a file binds it in every worktree, however the rule is written. One for a whole worktree is about that place, unless
 * it is where the call is made, or it hides the main checkout.
 */
function coversTwin({ covers, forbids }: PermissionRule, path: string, base: string): boolean {
  const carries = (worktree: string, isMain: boolean) =>
    worktree === checkoutsAround(base)[0]?.top || (isMain && forbids === 'read') || !covers(join(worktree, ANY_FILE));
  return checkoutsAround(dirname(path)).some(({ top, worktrees }) =>
    worktrees.some(
      (other, index) => other !== top && covers(other + path.slice(top.length)) && carries(other, index === 0),
    ),
  );
}

/** For a call in the folder `base`. A change shows some of the file, so the rules for reading bind it too. */
export const findPathRule = (rules: PermissionRule[], paths: string[], kind: AccessKind, base: string) =>
  rules.find(
    (rule) =>
      (rule.forbids === 'read' || rule.forbids === kind) &&
      paths.some((path) => rule.covers(path) || coversTwin(rule, path, base)),
  );

export function assertCommandAllowed(rules: PermissionRule[], words: string[]): void {
  const command = joinCommand(words);
  const rule = rules.find(({ forbids, covers }) => forbids === 'run' && covers(command));
  if (rule) throw rule.refusal(`"${command}"`);
}
