import type * as vscode from 'vscode';
import { keepPluginCurrent } from './claude';
import { registerCommands } from './commands';
import { createEditor, type Editor } from './editor';
import { mirrorSettings } from './settings';
import { showSavingsInStatusBar } from './statusBar';
import { registerAgentsView } from './views/agents';
import { registerFilesView } from './views/files';
import { registerInboxView } from './views/inbox';
import { lendFileWatcher } from './watcher';

/** Gives the views' trees, which the editor's API offers a test no other way to read. */
export function activate(context: vscode.ExtensionContext): Pick<Editor, 'trees'> {
  const editor = createEditor(context);
  const features = [
    registerCommands,
    registerAgentsView,
    registerFilesView,
    registerInboxView,
    showSavingsInStatusBar,
    lendFileWatcher,
    mirrorSettings,
    keepPluginCurrent,
  ];
  for (const register of features) register(editor);
  editor.hub.stayConnected();
  return { trees: editor.trees };
}
