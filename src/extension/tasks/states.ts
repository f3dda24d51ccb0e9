import { POSTMASTER } from '../../core/bus/names';
import { isOpen, type ChecklistItem, type Status, type Task } from '../../core/bus/tasks/task';
import type { Item } from '../../webview/pages/task/contract';

/** A task's states, and that of being approved but not merged, in the order in which they are listed. */
export const STATES = {
  review: { words: 'In Review', icon: ['eye', 'charts.blue'] },
  toMerge: { words: 'To Merge', icon: ['git-merge', 'charts.purple'] },
  blocked: { words: 'Blocked', icon: ['error', 'list.warningForeground'] },
  in_progress: { words: 'In Progress', icon: ['play-circle', 'charts.green'] },
  pending: { words: 'Pending', icon: ['circle-large-outline'] },
  done: { words: 'Done', icon: ['pass', 'charts.purple'] },
  cancelled: { words: 'Cancelled', icon: ['circle-slash', 'disabledForeground'] },
} satisfies Record<Status | 'toMerge', { words: string; icon: [string, string?] }>;

export type State = keyof typeof STATES;

export const stateOf = ({ status, awaitsMerge }: Task): State => (awaitsMerge ? 'toMerge' : status);

export function itemStateOf({ done, command, verification }: ChecklistItem): Item['state'] {
  if (!done) return verification ? 'failed' : 'open';
  if (!command) return 'stated';
  return verification?.filesChanged ? 'outdated' : 'verified';
}

/** The step in which a merge or a check gave it back, with the bus's note on that, until it is submitted again. */
export function sendingBackOf(task: Task): { step: string; text: string } | undefined {
  const note = isOpen(task) ? task.notes.findLast(({ agent }) => agent === POSTMASTER) : undefined;
  const entry = note && task.history.findLast(({ ts, step }) => ts === note.ts || step === 'submitted');
  return entry && entry.step !== 'submitted' ? { step: entry.step, text: note.text } : undefined;
}
