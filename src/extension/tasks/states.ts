import type { ChecklistItem, Status, Task } from '../../core/bus/tasks/task';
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

export const stateOf = ({ status, awaitsMerge }: Task): keyof typeof STATES => (awaitsMerge ? 'toMerge' : status);

export function itemStateOf({ done, command, verification }: ChecklistItem): Item['state'] {
  if (!done) return verification ? 'failed' : 'open';
  if (!command) return 'stated';
  return verification?.filesChanged ? 'outdated' : 'verified';
}

/** A room that is made again uses its ids again. */
export const keyOfTask = ({ id, createdAt }: Task): string => `${id} ${createdAt}`;
