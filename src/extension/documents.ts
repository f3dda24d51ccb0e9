import * as vscode from 'vscode';
import { describeError } from '../core/base/errors';
import type { ChangeTopic } from '../hub/protocol';
import type { Editor } from './editor';
import { clicked } from './views/liveView';

/** Read-only text documents under one scheme, kept up to date while they are open. The query is what `load` gets. */
export function liveDocuments(
  editor: Editor,
  scheme: string,
  topics: ChangeTopic[],
  load: (id: string) => Promise<string>,
): void {
  const changed = editor.own(new vscode.EventEmitter<vscode.Uri>());
  const provideTextDocumentContent = (uri: vscode.Uri) => load(uri.query).catch(describeError);
  editor.own(
    vscode.workspace.registerTextDocumentContentProvider(scheme, {
      onDidChange: changed.event,
      provideTextDocumentContent,
    }),
  );
  editor.follow(topics, () => {
    for (const { uri } of vscode.workspace.textDocuments) if (uri.scheme === scheme) changed.fire(uri);
    return Promise.resolve();
  });
}

/** The folder's name picks our language, which wraps lines and colours headings. */
export const documentUri = (scheme: string, title: string, id: string): vscode.Uri =>
  vscode.Uri.from({ scheme, path: `/agent-oracle-documents/${title.replace(/[^\w -]/g, '_')}`, query: id });

/** What a command was given: an id, a document, a row, or nothing. */
export type Target = string | vscode.Uri | { target?: string } | null | undefined;

/** The id that a command is about: that of the row, document or notification that it came from, or of the open document. */
export function targetOf(given: Target, scheme: string): string | undefined {
  const argument = clicked(given);
  if (typeof argument === 'string') return argument;
  if (argument && !(argument instanceof vscode.Uri)) return argument.target;
  const uri = argument ?? vscode.window.activeTextEditor?.document.uri;
  return uri?.scheme === scheme ? uri.query : undefined;
}
