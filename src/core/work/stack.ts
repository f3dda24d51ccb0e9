// The queue may start a task on the submitted work of its dependencies. That work then lands as other commits than the task's branch has.

import type { Work } from '../bus/tasks/work';
import type { Repository } from '../workspace/repository';
import { trialCommit } from '../workspace/trialMerge';
import type { WorkContext } from './context';

export interface StackedOn {
  id: string;
  /** The commit of it that the branch has, and the one as which it has landed. */
  tip: string;
  landed?: string;
}

export const stackOf = ({ hub }: WorkContext, { stackedOn = {} }: Work): Promise<StackedOn[]> =>
  Promise.all(
    Object.entries(stackedOn).map(async ([id, tip]) => {
      const { task } = await hub.call('getTask', { id });
      return { id, tip, landed: task.merge?.commit };
    }),
  );

/** The target's files, as a commit by which git knows that they hold the work that has landed. It is only to be merged with. */
export async function knowingStack(repository: Repository, target: string, stack: StackedOn[]): Promise<string> {
  const tips = stack.flatMap(({ tip, landed }) => (landed ? [tip] : []));
  return tips.length > 0 ? trialCommit(repository, await repository.treeOf(target), [target, ...tips]) : target;
}
