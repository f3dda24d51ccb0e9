// Writing, changing and sending the person's comments on a task's lines.
import * as vscode from 'vscode';
import { describeComment, type ReviewComment } from '../../core/bus/tasks/task';
import { countSubmissions, type TaskView } from '../../core/bus/tasks/taskView';
import type { Commands, Editor } from '../editor';
import { asSent } from './commentPlaces';
import type { ShownComment } from './commentThreads';
import { keepPendingComment, pendingComments, removePendingComments } from './pendingComments';
import { sourceOf } from './reviewDocuments';
import { remember } from './reviewMemory';
import { keyOfTask, siteOfKey } from './taskKeys';
import { forgetTyped } from './typedComments';

/** Hands `send` the pending comments. They stay pending unless it succeeds. */
export async function sendComments(
  editor: Editor,
  task: TaskView,
  send: (comments: ReviewComment[]) => Promise<unknown>,
  pending = pendingComments(editor, keyOfTask(task)),
): Promise<void> {
  const tree = task.submission?.change?.tree;
  await send(pending.map((each) => asSent(each, tree)));
  if (pending.length === 0) return;
  const round = countSubmissions(task);
  remember(editor, task, { sent: pending.map((each) => ({ ...each, round, sentText: asSent(each, tree).text })) });
  removePendingComments(editor, keyOfTask(task), pending);
}

/** For a task that is not in review, and so has no outcome for them to go with. */
export async function sendCommentsAsNotes(editor: Editor, task: TaskView): Promise<void> {
  const note = (comments: ReviewComment[]) =>
    editor.hub.call('updateTask', { id: task.id, note: comments.map(describeComment).join('\n') });
  for (const comment of pendingComments(editor, keyOfTask(task))) await sendComments(editor, task, note, [comment]);
}

function setMode(comment: ShownComment, mode: vscode.CommentMode): void {
  Object.assign(comment, { mode, body: comment.stored.text }).redraw();
}

export const reviewCommentCommands: Commands = {
  async addReviewComment(editor, { thread, text }: vscode.CommentReply) {
    const { path = '', tree, comments } = sourceOf(thread.uri) ?? {};
    if (!comments) return;
    const { range } = thread;
    const lines = comments.hasLines && range && { line: range.start.line + 1, endLine: range.end.line + 1, tree };
    keepPendingComment(editor, comments.taskKey, { path, ...lines, text });
    forgetTyped(text);
    thread.dispose();
    const { task } = (await siteOfKey(editor, comments.taskKey)) ?? {};
    if (task && task.status !== 'review') await sendCommentsAsNotes(editor, task);
  },

  editReviewComment: (_, comment: ShownComment) => setMode(comment, vscode.CommentMode.Editing),

  /** The editor has put what was typed in its body. */
  saveReviewComment(editor, comment: ShownComment) {
    const { taskKey, stored, body } = comment;
    const text = typeof body === 'string' ? body : body.value;
    keepPendingComment(editor, taskKey, { ...stored, text }, stored);
    forgetTyped(text);
    setMode(comment, vscode.CommentMode.Preview);
  },

  cancelReviewComment(_, comment: ShownComment) {
    forgetTyped(typeof comment.body === 'string' ? comment.body : comment.body.value);
    setMode(comment, vscode.CommentMode.Preview);
  },

  deleteReviewComment: (editor, { taskKey, stored }: ShownComment) => removePendingComments(editor, taskKey, [stored]),
};
