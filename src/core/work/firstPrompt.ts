import { truncate } from '../base/text';
import { renderTask } from '../bus/tasks/render';
import type { Started } from './start';

/** It is one argument of a command, and Windows allows a command 32,000 characters. */
const MAX_TASK_CHARS = 16_000;
const NOTES_SHOWN = 10;

/** What a started agent is told. The task's own text is quoted, with who wrote it, so that a peer's words are not the user's. */
export function firstPrompt({ task, agent, branch }: Started, isResumed: boolean): string {
  const { id, target = '' } = task;
  const text = renderTask(task, NOTES_SHOWN);
  return [
    isResumed
      ? `Go on with task ${id}. This is how it stands now.`
      : `You are the agent ${agent}, and need not register. Do task ${id}, below. This folder is its own git worktree, on the branch ${branch}, and holds whatever has been done for it so far.`,
    text.length > MAX_TASK_CHARS
      ? `${truncate(text, MAX_TASK_CHARS)}\n[Cut. oracle_task_get ${id} has the rest.]`
      : text,
    `When it is done, hand it in with oracle_task_submit, which runs its checks.${task.checklist.some(({ command }) => !command) ? ' Tick its other items first, with oracle_task_checklist.' : ''} You need not commit. Do not push, and do not merge into ${target}: that happens after the review. If you cannot go on, set the task to blocked with oracle_task_update, with a note that says why.`,
  ].join('\n\n');
}
