import type { TaskReport } from '../bus/tasks/render';
import { inTurn, type InputOf, type WorkContext } from './context';
import { removeWorktree } from './removeWorktree';

/** Gives a task up. Its work is kept for its diff, and the worktree and branch that we made for it are removed. */
export function cancelTask(
  context: WorkContext,
  input: InputOf<'prepareCancel'> & { note?: string },
): Promise<TaskReport> {
  const { hub } = context;
  const { id } = input;
  return inTurn(context, `start ${id}`, async () => {
    const { task } = await hub.call('prepareCancel', input);
    const { warning } =
      task.status === 'cancelled' ? {} : await hub.call('updateTask', { ...input, status: 'cancelled' });
    const findings = await removeWorktree(context, id);
    if (task.pullRequest?.isClosed === false) findings.push(`Its pull request stays open: ${task.pullRequest.url}`);
    return { task: (await hub.call('getTask', { id })).task, warning, findings };
  });
}
