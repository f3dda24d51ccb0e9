// What the bus does not know of the person's review of a task: which files they opened, and just where they commented.
import type { TaskView } from '../../core/bus/tasks/taskView';
import type { Editor } from '../editor';
import { readDraft, saveDraft } from '../pages/drafts';
import type { OwnComment } from './commentPlaces';
import { keyOfTask } from './taskKeys';

interface ReviewMemory {
  /** The trees whose diff has been opened. */
  opened: string[];
  /** With the number of the submission, and the words in which each went. */
  sent: (OwnComment & { round: number; sentText: string })[];
}

const keyOf = (task: TaskView) => `review ${keyOfTask(task)}`;

export const memoryOf = (editor: Editor, task: TaskView): ReviewMemory =>
  (readDraft(editor, keyOf(task)) as ReviewMemory | undefined) ?? { opened: [], sent: [] };

export function remember(editor: Editor, task: TaskView, { opened = [], sent = [] }: Partial<ReviewMemory>): void {
  const known = memoryOf(editor, task);
  saveDraft(editor, keyOf(task), {
    opened: [...new Set([...known.opened, ...opened])],
    sent: [...known.sent, ...sent],
  });
}

export const forgetReview = (editor: Editor, task: TaskView): void => saveDraft(editor, keyOf(task), undefined);

/** Whether the person has read its changes, but only as they were before its latest submission. */
export function hasReadOnlyEarlier(editor: Editor, task: TaskView): boolean {
  const { opened } = memoryOf(editor, task);
  const tree = task.submission?.change?.tree;
  return tree !== undefined && opened.length > 0 && !opened.includes(tree);
}
