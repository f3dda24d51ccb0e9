import * as vscode from 'vscode';
import type { Attachment } from '../../webview/pages/conversation/contract';
import type { Editor } from '../editor';
import { compose } from '../pages/conversation';
import { splitToFit } from '../splitToFit';
import { sourceOf } from '../tasks/reviewDocuments';

/** Adds the lines of every selection to the new message. */
export function sendSelection(editor: Editor): void {
  const active = vscode.window.activeTextEditor;
  if (!active) throw new Error('Open a file and select some lines first.');
  const { document, selections } = active;
  const added = selections
    .toSorted((a, b) => a.start.compareTo(b.start))
    .flatMap((selection) => attachmentsFor(document, selection));
  compose(
    editor,
    (draft) => {
      const byText = new Map([...(draft.attachments ?? []), ...added].map((each) => [each.text, each]));
      return { ...draft, attachments: [...byText.values()] };
    },
    vscode.ViewColumn.Beside,
  );
}

/** With a caveat wherever the text may not be what an agent finds in that file. */
function originOf({ uri, isDirty, isUntitled }: vscode.TextDocument): { path: string; caveat?: string } {
  const reviewed = sourceOf(uri);
  if (reviewed) return { path: reviewed.path, caveat: "from a task's diff, not from the file as it is now" };
  if (isUntitled) return { path: uri.fsPath, caveat: 'not saved to a file' };
  if (uri.scheme === 'file' || uri.scheme === 'vscode-notebook-cell')
    return { path: uri.fsPath, caveat: isDirty ? 'with unsaved edits' : undefined };
  return { path: uri.fsPath, caveat: `from ${uri.scheme}, not from the file as it is now` };
}

function attachmentsFor(document: vscode.TextDocument, { start, end }: vscode.Range): Attachment[] {
  const last = Math.max(start.line, end.line - (end.character === 0 ? 1 : 0));
  const text = document.getText(new vscode.Range(start.line, 0, last, document.lineAt(last).text.length));
  const { path, caveat } = originOf(document);
  const file = vscode.workspace.asRelativePath(path);
  const aside = caveat ? ` (${caveat})` : '';
  return splitToFit(text, (piece, from, to) => {
    const lines = `${start.line + from + 1}${to > from ? `-${start.line + to + 1}` : ''}`;
    const longestFence = (piece.match(/`{3,}/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
    const fence = '`'.repeat(longestFence + 1);
    return {
      file,
      label: `${file}:${lines}${aside}`,
      text: `${path}:${lines}${aside}\n${fence}\n${piece}\n${fence}`,
    };
  });
}
