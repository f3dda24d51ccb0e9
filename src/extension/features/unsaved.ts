import * as vscode from 'vscode';
import { describeError } from '../../core/base/errors';
import { realPathOf } from '../../core/base/paths';
import type { Editor } from '../editor';

/** Tells the hub which files have unsaved edits in this window, so that no tool of ours writes over them. */
export function guardUnsavedFiles({ own, hub, log }: Editor): void {
  let told = '';
  const tell = () => {
    const { textDocuments, notebookDocuments } = vscode.workspace;
    const dirty = [...textDocuments, ...notebookDocuments]
      .filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file')
      .map(({ uri }) => uri.fsPath);
    if (dirty.join('\0') === told) return;
    told = dirty.join('\0');
    hub
      .call('setUnsaved', { pid: process.pid, paths: dirty.map(realPathOf) })
      .catch((error: unknown) => log.warn(describeError(error)));
  };
  const events = [
    vscode.workspace.onDidChangeTextDocument,
    vscode.workspace.onDidSaveTextDocument,
    vscode.workspace.onDidOpenTextDocument,
    vscode.workspace.onDidCloseTextDocument,
    vscode.workspace.onDidChangeNotebookDocument,
    vscode.workspace.onDidSaveNotebookDocument,
    vscode.workspace.onDidCloseNotebookDocument,
  ];
  for (const event of events) own(event(tell));
  own(
    hub.connected.on(() => {
      told = '\0';
      tell();
    }),
  );
}
