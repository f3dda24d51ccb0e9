import { basename } from 'node:path';
import * as vscode from 'vscode';
import { describeError } from '../../core/base/errors';
import { realPathOf } from '../../core/base/paths';
import type { Editor } from '../editor';
import { asText } from '../text';

/** Tells the hub which files have unsaved edits in this window, so that no tool of ours writes over them. */
export function guardUnsavedFiles({ own, hub, log }: Editor): void {
  let told = '';
  /** The person is warned once for a file, until it is saved or reverted. */
  let warned: string[] = [];
  const tell = () => {
    const dirty = unsavedFiles().map(({ fsPath }) => fsPath);
    if (dirty.join('\0') === told) return;
    warned = warned.filter((path) => dirty.includes(path));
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
  own(
    hub.events.on((event) => {
      if (event.type !== 'changedUnderEdits') return;
      const uri = unsavedFiles().find(({ fsPath }) => realPathOf(fsPath) === event.path);
      if (!uri || warned.includes(uri.fsPath)) return;
      warned.push(uri.fsPath);
      void warnOfChange(uri, event.agent);
    }),
  );
}

const unsavedFiles = () =>
  [...vscode.workspace.textDocuments, ...vscode.workspace.notebookDocuments]
    .filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file')
    .map(({ uri }) => uri);

async function warnOfChange(uri: vscode.Uri, agent = 'An agent'): Promise<void> {
  const text = `${agent} changed ${basename(uri.fsPath)} on disk while you have unsaved edits in it. Your copy lacks that change.`;
  if (await vscode.window.showWarningMessage(asText(text, 400), 'Compare'))
    await vscode.commands.executeCommand('workbench.files.action.compareWithSaved', uri);
}
