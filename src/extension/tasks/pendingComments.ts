// The comments of a review that has not been sent. They are drafts, so they outlive the window.

import { Emitter } from '../../core/base/emitter';
import type { ReviewComment } from '../../core/bus/tasks/task';
import type { Editor } from '../editor';
import { readDraft, saveDraft } from '../pages/drafts';

export const pendingCommentsChanged = new Emitter();

export const pendingComments = (editor: Editor, taskKey: string): ReviewComment[] =>
  (readDraft(editor, `comments ${taskKey}`) as ReviewComment[] | undefined) ?? [];

export function setPendingComments(editor: Editor, taskKey: string, comments: ReviewComment[]): void {
  saveDraft(editor, `comments ${taskKey}`, comments.length > 0 ? comments : undefined);
  pendingCommentsChanged.fire();
}
