// What has been typed in a comment's box and not added. The editor tells an extension its words, but not its lines.
import * as vscode from 'vscode';
import { abbreviate } from '../../core/base/text';
import type { TaskView } from '../../core/bus/tasks/taskView';
import type { Editor } from '../editor';
import { confirm } from '../prompts';
import { pendingComments } from './pendingComments';
import { taskInActiveReview } from './reviewDocuments';
import { keyOfTask } from './taskKeys';

const ADD = 'Add It as a Note';

/** By box. One that closes is not forgotten, since it also closes when it is scrolled out of view. */
const typed = new Map<string, { id: string; text: string }>();
/** A box that comes back into view brings its text back. */
const settled = new Set<string>();

export function watchTypedComments(editor: Editor): void {
  editor.own(
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      const id = document.uri.scheme === 'comment' ? taskInActiveReview(editor) : undefined;
      if (id === undefined) return;
      // The box gets a new document each time that it is drawn, whose address ends with its thread's id.
      const [thread = 'an edit'] = /commentThreadId.*/.exec(document.uri.toString(true)) ?? [];
      typed.set(`${id} ${thread}`, { id, text: document.getText().trim() });
    }),
  );
}

export function forgetTyped(text: string): void {
  for (const [box, each] of typed) if (each.text === text.trim()) typed.delete(box);
}

/** Asks what is to become of each. To cancel is to go back to it. */
export async function settleTypedComments(editor: Editor, task: TaskView): Promise<void> {
  const pending = pendingComments(editor, keyOfTask(task)).map(({ text }) => text.trim());
  for (const [box, { id, text }] of typed) {
    if (id !== task.id || !text || pending.includes(text) || settled.has(box + text)) continue;
    const question = `You have typed a comment and not added it: "${abbreviate(text, 300)}"`;
    if ((await confirm(question, ADD, 'Leave It Out')) === ADD) await editor.hub.call('updateTask', { id, note: text });
    settled.add(box + text);
  }
}
