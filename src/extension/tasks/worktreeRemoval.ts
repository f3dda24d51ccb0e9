import type { TaskView } from '../../core/bus/tasks/taskView';
import { removeWorktree } from '../../core/work/removeWorktree';
import { showAdvice } from '../advice';
import { adviceOf } from '../buttons';
import type { Editor } from '../editor';
import { confirm } from '../prompts';
import { closeTerminal, terminalOf } from './terminals';
import { withProgress, workIn } from './workspaceWork';

/** Of a task that is merged or cancelled. Its agent's terminal would keep it in use, so that is closed first. */
export async function removeWorktreeInEditor(editor: Editor, task: TaskView): Promise<void> {
  const { id, assignee = '', project, merge, status } = task;
  if (!merge && status !== 'cancelled') throw new Error(`${id} needs its worktree until it is merged or cancelled.`);
  const terminal = terminalOf(assignee, id);
  if (terminal) await confirm(`The terminal of ${assignee} is open in the worktree of ${id}.`, 'Close It and Remove');
  const findings = await withProgress(workIn(editor, project), `Removing the worktree of ${id}`, async (work) => {
    // The terminal's own command removes it too as it ends.
    if (terminal) await closeTerminal(terminal);
    return removeWorktree(work, id);
  });
  showAdvice(
    'Information',
    findings.length > 0 ? adviceOf(`${id}:`, ...findings) : adviceOf(`${id} has no worktree of ours left.`),
  );
}
