import * as vscode from 'vscode';
import { describeError } from '../core/base/errors';
import type { Editor } from './editor';

/** Read-only text documents under one scheme, loaded again on each new connection. The query is what `load` gets. */
export function liveDocuments(editor: Editor, scheme: string, load: (id: string) => Promise<string>): void {
  const changed = editor.own(new vscode.EventEmitter<vscode.Uri>());
  const provideTextDocumentContent = (uri: vscode.Uri) => load(uri.query).catch(describeError);
  editor.own(
    vscode.workspace.registerTextDocumentContentProvider(scheme, {
      onDidChange: changed.event,
      provideTextDocumentContent,
    }),
  );
  editor.follow([], () => {
    for (const { uri } of vscode.workspace.textDocuments) if (uri.scheme === scheme) changed.fire(uri);
    return Promise.resolve();
  });
}
