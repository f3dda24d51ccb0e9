import * as vscode from 'vscode';
import { abbreviate } from '../../core/base/text';
import { MAX_SUBJECT_CHARS } from '../../core/bus/messages/limits';
import type { Attachment } from '../../webview/pages/conversation/contract';
import type { Editor } from '../editor';
import { compose } from '../pages/conversation';
import { splitToFit } from '../splitToFit';

/** Adds the lines of every selection to the new message. */
export function sendSelection(editor: Editor): void {
  const active = vscode.window.activeTextEditor;
  if (!active) throw new Error('Open a file and select some lines first.');
  const { document, selections } = active;
  const added = selections
    .toSorted((a, b) => a.start.compareTo(b.start))
    .flatMap((selection) => attachmentsFor(document, selection));
  const subject = abbreviate(vscode.workspace.asRelativePath(document.uri), MAX_SUBJECT_CHARS);
  compose(
    editor,
    (draft) => {
      const byText = new Map([...(draft.attachments ?? []), ...added].map((each) => [each.text, each]));
      return { subject, ...draft, attachments: [...byText.values()] };
    },
    vscode.ViewColumn.Beside,
  );
}

function attachmentsFor(document: vscode.TextDocument, { start, end }: vscode.Range): Attachment[] {
  const last = Math.max(start.line, end.line - (end.character === 0 ? 1 : 0));
  const text = document.getText(new vscode.Range(start.line, 0, last, document.lineAt(last).text.length));
  const unsaved = document.isDirty ? ' (with unsaved edits)' : '';
  return splitToFit(text, (piece, from, to) => {
    const lines = `${start.line + from + 1}${to > from ? `-${start.line + to + 1}` : ''}`;
    const longestFence = (piece.match(/`{3,}/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
    const fence = '`'.repeat(longestFence + 1);
    return {
      label: `${vscode.workspace.asRelativePath(document.uri)}:${lines}`,
      text: `${document.uri.fsPath}:${lines}${unsaved}\n${fence}\n${piece}\n${fence}`,
    };
  });
}
