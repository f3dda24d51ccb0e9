// The comments of a review that has not been sent. They are drafts, so they outlive the window.

import { isDeepStrictEqual } from 'node:util';
import { Emitter } from '../../core/base/emitter';
import { parseLabelled } from '../../core/base/operation';
import { reviewComments } from '../../core/bus/tasks/comments';
import type { Editor } from '../editor';
import { readDraft, saveDraft } from '../pages/drafts';
import { asSent, type OwnComment } from './commentPlaces';

export const pendingCommentsChanged = new Emitter();

export const pendingComments = (editor: Editor, taskKey: string): OwnComment[] =>
  (readDraft(editor, `comments ${taskKey}`) as OwnComment[] | undefined) ?? [];

function store(editor: Editor, taskKey: string, comments: OwnComment[]): void {
  saveDraft(editor, `comments ${taskKey}`, comments.length > 0 ? comments : undefined);
  pendingCommentsChanged.fire();
}

/** Refuses what could not be sent, while the text is still in its box. */
export function keepPendingComment(editor: Editor, taskKey: string, comment: OwnComment, former = comment): void {
  const all = pendingComments(editor, taskKey);
  const index = all.findIndex((each) => isSame(each, former));
  const changed = index < 0 ? [...all, comment] : all.with(index, comment);
  const atTheirLongest = changed.map((each) => asSent(each, undefined));
  parseLabelled('comments', reviewComments, atTheirLongest);
  store(editor, taskKey, changed);
}

/** Only these, since more may have been added while they were being sent. */
export function removePendingComments(editor: Editor, taskKey: string, comments: OwnComment[]): void {
  const rest = pendingComments(editor, taskKey).filter((each) => !comments.some((other) => isSame(each, other)));
  store(editor, taskKey, rest);
}

const fieldsOf = ({ path, line, endLine, tree, text }: OwnComment) => [path, line, endLine, tree, text];
const isSame = (one: OwnComment, other: OwnComment) => isDeepStrictEqual(fieldsOf(one), fieldsOf(other));
