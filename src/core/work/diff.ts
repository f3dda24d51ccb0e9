import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describeError } from '../base/errors';
import { count, truncate } from '../base/text';
import { describeFiles, describeSize } from '../bus/tasks/renderWork';
import { isOpen } from '../bus/tasks/task';
import { wasReviewed, type TaskSite } from '../bus/tasks/taskView';
import { MAX_LISTED_FILES, type Change } from '../bus/tasks/work';
import { Repository } from '../workspace/repository';
import { withoutSecrets } from '../workspace/secrets';
import { replayChange } from '../workspace/trialMerge';
import { findGitFolder, findWorktree } from '../workspace/worktree';
import { ownBranchOf } from './branch';
import { assertGitSees, changeBetween, DIFF_TREE, othersFilesOf, ownFilesOf, pathsOf, presentChange } from './change';
import { repositoryAt, type WorkContext } from './context';

const PATHS_PER_COMMAND = 100;

export interface TaskDiff {
  id: string;
  /** `submission` is its latest snapshot, and `files` the state of a task that is still being worked on. */
  of: 'submission' | 'files';
  isSinceReview: boolean;
  change?: Change;
  /** Why there is no `change`. */
  problem?: string;
  /** Of its own files, in git's format. */
  patch?: string;
  /** How many of those it leaves out, since they hold secrets or may not be read. */
  withheld?: number;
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
  const lastReviewed = of === 'files' && wasReviewed(site.task) ? submission?.change : reviewed;
  const seen = options.sinceReview ? lastReviewed : undefined;
  const change = seen ? await changeSince(context, repository, seen, found.change) : found.change;
  const places = [folder, site.task.worktree ?? findWorktree(submission?.folder ?? folder)];
  const patch = options.withPatch ? await patchOf(context, repository, change, places) : undefined;
  return { ...diff, isSinceReview: seen !== undefined, change, folder, ...patch };
}

async function findChange(
  context: WorkContext,
  { task, work, folder }: TaskSite,
): Promise<Pick<TaskDiff, 'of' | 'change' | 'problem' | 'folder'>> {
  const { submission, roomFolder, assignee = 'its assignee' } = task;
  const hasBegun = (work.branch ?? work.baseline ?? work.edited) !== undefined;
  if (isOpen(task) && hasBegun && folder && existsSync(folder)) {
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

/** What the target has brought in meanwhile is nothing new to review, so the reviewed change is first carried over to it. */
async function changeSince(
  context: WorkContext,
  repository: Repository,
  seen: { base: string; tree: string },
  change: Change,
) {
  const base = (await replayChange(repository, seen, change.base))?.tree ?? seen.tree;
  const others = new Set(othersFilesOf(change).flatMap(pathsOf));
  return changeBetween(context, repository, { ...change, base }, (path) => !others.has(path));
}

/** `places` are the checkouts in which the caller might be allowed to read a file. */
async function patchOf(
  { settings, mayRead = () => true }: WorkContext,
  repository: Repository,
  change: Change,
  places: string[],
) {
  const own = ownFilesOf(change);
  const isReadable = (path: string) => places.some((place) => mayRead(join(place, path)));
  const shown = own.filter((file) => !file.isSecret && pathsOf(file).every(isReadable));
  const hidden = own.filter((file) => !shown.includes(file)).flatMap(pathsOf);
  let patch = '';
  for (let start = 0; start < shown.length; start += PATHS_PER_COMMAND) {
    const paths = shown.slice(start, start + PATHS_PER_COMMAND).flatMap(pathsOf);
    // A file that has become a folder would bring in all that is below it.
    const below = hidden.filter((path) => paths.some((other) => path.startsWith(`${other}/`)));
    const pathspecs = [
      ...paths.map((path) => `:(literal)${path}`),
      ...below.map((path) => `:(literal,exclude)${path}`),
    ];
    const args = [...DIFF_TREE, '--patch', change.base, change.tree, '--', ...pathspecs];
    patch += await repository.run(args, { config: { 'core.quotePath': 'false' } });
  }
  const { text, withheld } = withoutSecrets(patch, settings);
  return { patch: text, withheld: withheld + own.length - shown.length };
}

/** With `maxChars`, a longer patch is cut, and says how to get the rest. */
export function renderDiff(
  { id, of, isSinceReview, change, problem, patch, withheld }: TaskDiff,
  maxChars = Infinity,
): string {
  if (!change) return `There is no diff. ${problem ?? ''}`;
  const state = of === 'files' ? 'as its files are now' : 'as submitted';
  const unlisted = change.fileCount > MAX_LISTED_FILES && patch !== undefined;
  return [
    `${id}, ${state}${isSinceReview ? ', since the last review' : ''}: ${describeSize(change)}`,
    ...describeFiles(change),
    patch && `\n${truncate(patch, maxChars).replace(/\n$/, '')}`,
    patch && patch.length > maxChars && `[Cut. oracle task diff ${id} shows all of it.]`,
    withheld && `[Not shown: ${count(withheld, 'file')} that may not be read.]`,
    unlisted && `[Only the listed files are shown. For all: git diff ${change.base} ${change.tree}]`,
  ]
    .filter(Boolean)
    .join('\n');
}
