import type { TaskResult } from '../../usage/attribution';
import type { Task } from '../tasks/task';

/** How the steps begin in which a check, a reviewer or a merge gives a task back. */
const SENDING_BACK = ['sent it back', 'rejected', 'could not merge it'];

export const resultOf = (task: Task): TaskResult => ({
  outcome: outcomeOf(task),
  timesSentBack: task.history.filter(({ step }) => SENDING_BACK.some((start) => step.startsWith(start))).length,
});

function outcomeOf({ status, awaitsMerge, merge }: Task): TaskResult['outcome'] {
  if (status === 'done' && !awaitsMerge) return merge ? 'merged' : 'done';
  return status === 'cancelled' || status === 'blocked' ? status : 'open';
}
