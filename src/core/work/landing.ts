// Works out what a merge puts on the target. Nothing here touches a file or a branch.

import { action } from '../base/actions';
import type { Environment } from '../base/environment';
import { Refusal } from '../base/errors';
import type { MergeSite } from '../bus/tasks/mergeOperations';
import { listPaths } from '../bus/tasks/renderWork';
import type { MergeMethod } from '../settings/schema';
import type { Repository } from '../workspace/repository';
import { replayChange, trialMerge } from '../workspace/trialMerge';
import { commitTree, messageOf } from './approvedCommit';
import { nameOfTarget } from './branch';
import { listChanges } from './change';

/** The commit that is still to be made, through the user's hooks. */
export interface Draft {
  tree: string;
  parents: string[];
  message: string;
  /** Git's variables for one who is not the user. */
  author?: Environment;
}

export interface Ends {
  target: string;
  approved: string;
}

/** The merged files, which must be the target's and the reviewed change, and no more. */
export async function mergeTrees(repository: Repository, { task, work }: MergeSite, { target, approved }: Ends) {
  const merged = await trialMerge(repository, target, approved);
  const reviewed = await replayChange(repository, work.submission.change, await repository.treeOf(target));
  if (!merged || !reviewed)
    throw new Refusal(
      'git_failed',
      `git cannot merge ${work.branch.name} into ${work.branch.target}.`,
      'They may have no commit in common.',
    );
  if (merged.conflicts.length > 0 || merged.tree === reviewed.tree) return merged;
  const paths = (await listChanges(repository, reviewed.tree, merged.tree)).map(({ path }) => path);
  throw new Refusal(
    'not_reviewed',
    `${task.id} began from commits that ${nameOfTarget(work.branch)} lacks, so a merge would also bring unreviewed changes to: ${listPaths(paths)}.`,
    task.remote && !work.branch.remote
      ? `It began from ${task.remote}, so git pull may be all that is needed.`
      : 'Have it submitted again, with or without those.',
    action('reopenTask', task.id),
  );
}

/** Gives a draft, or the target's own commit if it gains nothing. The target is always the first parent. */
export async function planLanding(
  repository: Repository,
  { task, work }: MergeSite,
  { target, approved, tree }: Ends & { tree: string },
  options: { method: MergeMethod; message?: string },
): Promise<{ landing: Draft | string; findings?: string[] }> {
  const message = options.message ?? messageOf(task);
  const isOurs = (commit: string) => work.ownCommits?.includes(commit) ?? false;
  const commits = (await repository.line(['rev-list', approved, '--not', target])).split('\n').filter(Boolean);
  const squashed = tree === (await repository.treeOf(target)) ? target : { tree, parents: [target], message };
  // Our own commits only stand for what the worker left uncommitted.
  if (options.method === 'squash' || commits.every(isOurs)) return { landing: squashed };
  if (options.method === 'merge') return { landing: { tree, parents: [target, approved], message } };

  const last = await rebase(repository, { target, approved });
  if (last?.tree !== tree)
    return {
      landing: squashed,
      findings: [`Its commits are squashed, since they do not apply to ${work.branch.target} one by one.`],
    };
  const own = isOurs(last.original) ? { message } : { message: options.message ?? last.message, author: last.author };
  return { landing: { tree, parents: [last.parent], ...own } };
}

/** Makes each commit again on the target, and gives the last. Undefined if one conflicts. */
async function rebase(repository: Repository, { target, approved }: Ends) {
  const flags = [
    '-z',
    '--reverse',
    '--topo-order',
    '--no-merges',
    '--no-show-signature',
    '--format=%H%n%P%n%an%n%ae%n%aI%n%B',
  ];
  let last: (Omit<Draft, 'parents'> & { original: string; commit: string; parent: string }) | undefined;
  for (const row of await repository.list(['log', ...flags, approved, '--not', target])) {
    const [original = '', formerParent = '', name, email, date, ...lines] = row.split('\n');
    const parent = last?.commit ?? target;
    if (!formerParent) return undefined;
    const onto = await repository.treeOf(parent);
    const change = { base: await repository.treeOf(formerParent), tree: await repository.treeOf(original) };
    const replayed = await replayChange(repository, change, onto);
    if (!replayed || replayed.conflicts.length > 0) return undefined;
    const { tree } = replayed;
    if (tree === onto) continue;
    const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date };
    const message = lines.join('\n');
    const commit =
      formerParent === parent ? original : await commitTree(repository.with(author), tree, [parent], message);
    last = { original, commit, parent, tree, author, message };
  }
  return last;
}
