import * as vscode from 'vscode';
import { parseLabelled } from '../../core/base/operation';
import { reviewComments } from '../../core/bus/tasks/comments';
import type { Commands, Editor } from '../editor';
import { pendingComments, pendingCommentsChanged, setPendingComments } from './pendingComments';
import { sourceOf } from './reviewDocuments';

/** What the commands of a comment are given. */
interface PendingComment extends vscode.Comment {
  taskKey: string;
  index: number;
}

/** Lets the person comment on the lines of a review, and shows the comments that have not been sent. */
export function registerReviewComments(editor: Editor): void {
  const controller = editor.own(vscode.comments.createCommentController('agentOracle.review', 'Agent Oracle'));
  controller.options = { prompt: 'Comment', placeHolder: 'It goes to the agent when you finish the review' };
  controller.commentingRangeProvider = {
    provideCommentingRanges: ({ uri, lineCount }) =>
      sourceOf(uri)?.comments ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
  };

  const threads = new Map<string, vscode.CommentThread[]>();
  function show(uri: vscode.Uri): void {
    const { path, comments: { taskKey } = {} } = sourceOf(uri) ?? {};
    if (taskKey === undefined) return;
    threads.get(uri.toString())?.forEach((thread) => thread.dispose());
    const made = pendingComments(editor, taskKey).flatMap(({ path: about, line = 1, text }, index) => {
      if (about !== path) return [];
      const comment: PendingComment = {
        taskKey,
        index,
        body: text,
        mode: vscode.CommentMode.Preview,
        author: { name: 'You' },
        label: 'Pending',
      };
      const thread = controller.createCommentThread(uri, new vscode.Range(line - 1, 0, line - 1, 0), [comment]);
      return [
        Object.assign(thread, {
          label: 'Comment',
          canReply: false,
          collapsibleState: vscode.CommentThreadCollapsibleState.Expanded,
        }),
      ];
    });
    threads.set(uri.toString(), made);
  }
  const showAll = () => vscode.workspace.textDocuments.forEach(({ uri }) => show(uri));
  editor.own(pendingCommentsChanged.on(showAll));
  editor.own(vscode.workspace.onDidOpenTextDocument(({ uri }) => show(uri)));
  editor.own(
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      threads.get(uri.toString())?.forEach((thread) => thread.dispose());
      threads.delete(uri.toString());
    }),
  );
  showAll();
}

export const reviewCommentCommands: Commands = {
  addReviewComment(editor, { thread, text }: vscode.CommentReply) {
    const { path = '', comments } = sourceOf(thread.uri) ?? {};
    if (!comments) return;
    const line = comments.hasLines && thread.range ? thread.range.end.line + 1 : undefined;
    const all = [...pendingComments(editor, comments.taskKey), { path, line, text }];
    // Refused now, while the text is still in its box.
    parseLabelled('comments', reviewComments, all);
    setPendingComments(editor, comments.taskKey, all);
    thread.dispose();
  },

  deleteReviewComment: (editor, { taskKey, index }: PendingComment) =>
    setPendingComments(editor, taskKey, pendingComments(editor, taskKey).toSpliced(index, 1)),
};
