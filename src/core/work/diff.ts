import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { action, renderLines } from '../base/actions';
import { describeError } from '../base/errors';
import { count, truncate } from '../base/text';
import { describeFindings } from '../bus/tasks/render';
import {
  describeCheckChanges,
  describeFiles,
  describeSize,
  describeUnmerged,
  listPaths,
} from '../bus/tasks/renderWork';
import { isOpen } from '../bus/tasks/task';
import { wasReviewed, type TaskSite, type TaskView } from '../bus/tasks/taskView';
import { MAX_LISTED_FILES, type Change, type Submission } from '../bus/tasks/work';
import { Repository } from '../workspace/repository';
import { replayChange } from '../workspace/trialMerge';
import { inScratchFolder } from '../workspace/workingTree';
import { findGitFolder, findWorktree } from '../workspace/worktree';
import { ownBranchOf } from './branch';
import { assertGitSees, changeBetween, pathsOf, presentChange } from './change';
import { repositoryAt, type WorkContext } from './context';
import { patchOf } from './patch';

export interface TaskDiff
  extends Pick<Submission, 'checkChanges' | 'unmerged'>, Partial<Pick<TaskView, 'evidence' | 'review'>> {
  id: string;
  /** `submission` is its latest snapshot, `files` its worktree now, and `cancelled` what that held when it was removed. */
  of: 'submission' | 'files' | 'cancelled';
  isSinceReview: boolean;
  change?: Change;
  /** Why there is no `change`. */
  problem?: string;
  /** In git's format. */
  patch?: string;
  /** How many of those it leaves out, since they hold secrets or may not be read. */
  withheld?: number;
  /** The files that it leaves out for their size. */
  tooLarge?: string[];
  /** A folder of the repository that has the two trees. */
  folder?: string;
}

export interface DiffOptions {
  sinceReview?: boolean;
  withPatch?: boolean;
}

export async function diffOf(context: WorkContext, id: string, options: DiffOptions = {}): Promise<TaskDiff> {
  const site = await context.hub.call('taskSite', { id });
  const { reviewed, submission } = site.work;
  const { of, folder, ...found } = await findChange(context, site);
  const diff = { id: site.task.id, of, isSinceReview: false };
  if (!found.change || !folder) return { ...diff, problem: found.problem };

  const repository = new Repository(folder, context.env);
  // While a rejected task is worked on, the last review was of its latest submission.
  const lastReviewed = of !== 'submission' && wasReviewed(site.task) ? submission?.change : reviewed;
  const seen = options.sinceReview ? lastReviewed : undefined;
  const change = seen ? await changeSince(context, repository, seen, found.change) : found.change;
  // The rules know a file by its checkout, and what is left of a removed worktree is none.
  const places = [folder, site.task.worktree ?? findWorktree(submission?.folder ?? folder)].filter(findGitFolder);
  const patch = options.withPatch ? await patchOf(context, repository, change, places) : undefined;
  const { checkChanges, unmerged } = (of === 'submission' && submission) || {};
  const { evidence, review } = of === 'submission' ? site.task : {};
  return {
    ...diff,
    checkChanges,
    unmerged,
    evidence,
    review,
    isSinceReview: seen !== undefined,
    change,
    folder,
    ...patch,
  };
}

async function findChange(
  context: WorkContext,
  { task, work, folder }: TaskSite,
): Promise<Pick<TaskDiff, 'of' | 'change' | 'problem' | 'folder'>> {
  const { submission, roomFolder, assignee = 'its assignee' } = task;
  const hasBegun = (work.branch ?? work.baseline ?? work.edited) !== undefined;
  if (work.cancelled) return { of: 'cancelled', change: work.cancelled.change, folder: work.cancelled.project };
  const isAtWork = isOpen(task) || (task.status === 'cancelled' && work.made !== undefined);
  if (isAtWork && hasBegun && folder && existsSync(folder)) {
    const repository = repositoryAt(context, folder);
    try {
      await assertGitSees(repository, folder);
      const { change } = await presentChange(context, repository, work, await ownBranchOf(context, work, folder));
      return { of: 'files', change, folder: repository.folder };
    } catch (error) {
      return { of: 'files', problem: describeError(error) };
    }
  }
  if (submission)
    return { of: 'submission', change: submission.change, problem: submission.problem, folder: submission.project };

  const at = task.commit ? ` It was submitted from ${task.branch ?? 'a detached head'} at ${task.commit}.` : '';
  if (roomFolder && task.assignee)
    return { of: 'submission', problem: `Its files are on the machine of ${assignee}.${at}` };
  if (folder && !existsSync(folder)) return { of: 'files', problem: `${folder} has been removed.` };
  if (folder && !findGitFolder(findWorktree(folder)))
    return { of: 'files', problem: `${folder} is not in a git repository.` };
  return { of: 'files', problem: isOpen(task) ? 'Work on it has not begun.' : 'No snapshot of it was kept.' };
}

/**
 * What the target has brought in meanwhile is nothing new to review, so it is first added to the reviewed files. Where the two
 * conflict, both sides' lines are taken, and the diff shows which of them the worker has dropped or changed.
 */
async function changeSince(
  context: WorkContext,
  repository: Repository,
  seen: { base: string; tree: string },
  change: Change,
) {
  const merged = await inScratchFolder((folder) => {
    const attributes = join(folder, 'attributes');
    writeFileSync(attributes, '* merge=union\n');
    const uniting = repository.configured({ 'core.attributesFile': attributes });
    return replayChange(uniting, { base: seen.base, tree: change.base }, seen.tree);
  });
  const others = new Set(change.files.filter(({ isOthers }) => isOthers).flatMap(pathsOf));
  return changeBetween(
    context,
    repository,
    { ...change, base: merged?.tree ?? seen.tree },
    (path) => !others.has(path),
  );
}

const STATES = { submission: 'as submitted', files: 'as its files are now', cancelled: 'as it was when cancelled' };

/** With `maxChars`, a longer patch is cut, and says how to get the rest. */
export function renderDiff(
  { id, of, isSinceReview, change, problem, patch, withheld, tooLarge = [], ...found }: TaskDiff,
  maxChars = Infinity,
): string {
  if (!change) return `There is no diff. ${problem ?? ''}`;
  const unlisted = change.fileCount > MAX_LISTED_FILES && patch !== undefined;
  return [
    `${id}, ${STATES[of]}${isSinceReview ? ', since the last review' : ''}: ${describeSize(change)}`,
    ...describeFiles(change),
    ...describeCheckChanges(found.checkChanges),
    ...describeUnmerged(found),
    ...describeFindings(found),
    patch && `\n${truncate(patch, maxChars).replace(/\n$/, '')}`,
    patch && patch.length > maxChars && `[Cut. ${renderLines([action('showDiff', id)])}]`,
    withheld && `[Not shown: ${count(withheld, 'file')} that may not be read.]`,
    tooLarge.length > 0 && `[Too large to show: ${listPaths(tooLarge)}]`,
    unlisted && '[Only the listed files are shown.]',
    (unlisted || tooLarge.length > 0) && `[For all of it: git diff ${change.base} ${change.tree}]`,
  ]
    .filter(Boolean)
    .join('\n');
}
