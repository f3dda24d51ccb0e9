// How a submission stands to its target. That changes with every merge, so it is worked out whenever it is shown.

import { isFinished } from '../bus/tasks/task';
import type { TaskView } from '../bus/tasks/taskView';
import type { Standing, Submission } from '../bus/tasks/work';
import { Repository } from '../workspace/repository';
import { replayChange } from '../workspace/trialMerge';
import { withScratchObjects } from '../workspace/workingTree';
import { refOfTarget } from './branch';
import type { WorkContext } from './context';

/** Where git cannot tell, nothing is said. */
export async function withStanding(context: WorkContext, task: TaskView): Promise<TaskView> {
  const { submission, target, remote } = task;
  if (!submission || !target || isFinished(task)) return task;
  const standing = await standingOf(context, task.id, submission, refOfTarget({ target, remote })).catch(
    () => undefined,
  );
  return { ...task, submission: { ...submission, ...standing } };
}

async function standingOf(
  context: WorkContext,
  id: string,
  submission: Submission,
  target: string,
): Promise<Standing | undefined> {
  const { project, change } = submission;
  const repository = new Repository(project, context.env);
  const tip = await repository.resolve(target);
  if (!change || !tip) return undefined;
  const lacking = await commitsLacking(repository, submission, tip);
  if (lacking.length === 0) return { behind: 0, conflicts: [], clashesWith: [] };
  const merged = await withScratchObjects(repository, async (scratch) =>
    replayChange(scratch, change, await scratch.treeOf(tip)),
  );
  return (
    merged && {
      behind: lacking.length,
      conflicts: merged.conflicts,
      clashesWith: await findClashes(context, id, lacking, merged.conflicts),
    }
  );
}

export async function commitsLacking(
  repository: Repository,
  { head, merging }: Pick<Submission, 'head' | 'merging'>,
  target: string,
): Promise<string[]> {
  const own = [head, merging].filter((commit) => commit !== undefined);
  return (await repository.line(['rev-list', target, '--not', ...own])).split('\n').filter(Boolean);
}

/** The tasks that were merged as one of these commits, and changed one of these files. */
export async function findClashes(
  { hub }: WorkContext,
  id: string,
  commits: string[],
  paths: string[],
): Promise<string[]> {
  if (paths.length === 0) return [];
  const merged = await hub.call('mergedSince', { id });
  const lacking = new Set(commits);
  return merged.flatMap((other) =>
    lacking.has(other.commit) && other.paths.some((path) => paths.includes(path)) ? [other.id] : [],
  );
}
