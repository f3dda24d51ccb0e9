import type * as vscode from 'vscode';
import { showBoardInStatusBar } from './board/statusItem';
import { registerCommands } from './commands';
import { createEditor, type Editor } from './editor';
import { offerServerToChat } from './features/chatServer';
import { decorateClaimedFiles } from './features/claimDecorations';
import { keepPluginCurrent } from './features/claude';
import { provideCommandLine } from './features/commandLine';
import { registerHeldLines } from './features/heldLines';
import { notifyOfMail } from './features/notifications';
import { mirrorSettings } from './features/settings';
import { showSpendInStatusBar } from './features/statusBar';
import { registerTasks } from './features/tasks';
import { guardUnsavedFiles } from './features/unsaved';
import { lendFileWatcher } from './features/watcher';
import { boardPage } from './pages/board';
import { conversationPage } from './pages/conversation';
import { costPage } from './pages/cost';
import { doctorPage } from './pages/doctor';
import { roomsPage } from './pages/rooms';
import { searchPage } from './pages/search';
import { taskPage } from './pages/task';
import { registerAgentsView } from './views/agents';
import { registerFilesView } from './views/files';
import { registerInboxView } from './views/inbox';
import { registerTasksView } from './views/tasks';

const FEATURES = [
  registerAgentsView,
  registerInboxView,
  registerTasksView,
  registerFilesView,
  registerCommands,
  registerTasks,
  registerHeldLines,
  provideCommandLine,
  showBoardInStatusBar,
  showSpendInStatusBar,
  decorateClaimedFiles,
  notifyOfMail,
  guardUnsavedFiles,
  lendFileWatcher,
  mirrorSettings,
  offerServerToChat,
  keepPluginCurrent,
];

const PAGES = [boardPage, conversationPage, searchPage, taskPage, costPage, roomsPage, doctorPage];

/** Waits for nothing. Gives the views' trees, which the editor's API offers a test no other way to read. */
export function activate(context: vscode.ExtensionContext): Pick<Editor, 'trees'> {
  const editor = createEditor(context);
  for (const register of FEATURES) register(editor);
  for (const page of PAGES) page.register(editor);
  editor.hub.stayConnected();
  return { trees: editor.trees };
}
