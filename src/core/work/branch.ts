import { Refusal } from '../base/errors';
import type { Branch, Work } from '../bus/tasks/work';
import { joinCommand } from '../workspace/commandLine';
import { unfinishedOperation } from '../workspace/git';
import type { Repository } from '../workspace/repository';
import { findPlace } from '../workspace/worktree';
import { repositoryAt, type WorkContext } from './context';

/**
 * The branch that a task has to itself, if its work is in `folder`. It has one in any linked worktree but the one in which it
 * was created, whoever made that worktree.
 */
export async function ownBranchOf(
  context: WorkContext,
  { branch, origin }: Work,
  folder: string,
): Promise<Branch | undefined> {
  const { project, worktree } = findPlace(folder);
  const known = branch?.worktree === worktree ? branch : undefined;
  if (!known && (worktree === project || worktree === origin?.worktree)) return undefined;

  const repository = repositoryAt(context, folder);
  const name = (await repository.currentBranch()) ?? known?.name;
  for (const target of known ? [known.target] : [origin?.branch, findPlace(project).branch])
    if (name && target && name !== target && (known ?? (await repository.tipOf(target))))
      return { name, target, worktree };
  return undefined;
}

export async function requireTarget(repository: Repository, { target }: Branch): Promise<string> {
  const tip = await repository.tipOf(target);
  if (tip) return tip;
  const cure = `Make it again, with: ${joinCommand(['git', 'branch', target])} COMMIT`;
  throw new Refusal('no_target', `The branch ${target}, into which it is to be merged, no longer exists.`, cure);
}

/** A merge may be unfinished, since committing the work finishes it. */
export async function assertNoOperationIn({ folder, env }: Repository): Promise<void> {
  const operation = await unfinishedOperation(folder, env);
  if (operation && operation !== 'merge')
    throw new Refusal('unfinished', `A ${operation} is not finished in ${folder}.`, 'Finish or abort it first.');
}

/** The files that git could not merge, and that nobody has since added. */
export const listUnmerged = (repository: Repository): Promise<string[]> =>
  repository.list(['diff-files', '--name-only', '--diff-filter=U', '-z']).then((paths) => [...new Set(paths)]);
