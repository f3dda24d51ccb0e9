import * as vscode from 'vscode';
import { describeError } from '../core/base/errors';
import type { ChangeTopic } from '../hub/protocol';
import type { Editor } from './editor';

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
