import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { changeSetting } from '../core/settings/settingsFile';
import { showError } from './advice';
import type { Commands, Editor } from './editor';
import { agentCommands } from './features/agents';
import { cacheCommands } from './features/cache';
import { connectClaude, disconnectClaude } from './features/claude';
import { commandLineCommands } from './features/commandLine';
import { heldLineCommands } from './features/heldLines';
import { otherClientCommands } from './features/otherClients';
import { taskCommands } from './features/tasks';
import { threadCommands } from './features/threads';
import { upkeepCommands } from './features/upkeep';
import { boardCommands } from './pages/board';
import { costPage } from './pages/cost';
import { roomCommands } from './pages/rooms';
import { runCommandLine } from './runCommandLine';

/** Every command in package.json, without its `agentOracle.` prefix. */
const COMMANDS: Commands = {
  ...boardCommands,
  ...agentCommands,
  ...threadCommands,
  ...taskCommands,
  ...cacheCommands,
  ...heldLineCommands,
  ...roomCommands,
  ...upkeepCommands,
  ...commandLineCommands,
  ...otherClientCommands,
  openManual({ context }) {
    // In a package, README.md is the extension's page, and the original has this name.
    const manual = context.asAbsolutePath('manual.md');
    const path = existsSync(manual) ? manual : context.asAbsolutePath('README.md');
    return vscode.commands.executeCommand('markdown.showPreview', vscode.Uri.file(path));
  },
  showSavings: (editor, clicked?: { days?: number } | null) =>
    costPage.open(editor, clicked?.days ? { days: clicked.days } : (costPage.tabIn(editor)?.address ?? { days: 30 })),
  connectClaude,
  disconnectClaude,
  pauseShortening: (editor) => setShortening(editor, false),
  resumeShortening: (editor) => setShortening(editor, undefined),
  async restartHub(editor) {
    await runCommandLine(editor, ['hub', 'stop']);
    const { pid } = await editor.hub.call('status', {});
    vscode.window.setStatusBarMessage(`The Agent Oracle hub is running (pid ${pid})`, 5000);
  },
  async showLog({ hub, log }) {
    if (hub.isConnected) await vscode.window.showTextDocument(vscode.Uri.file(hub.state.log));
    else log.show();
  },
  showTraffic: ({ viewState }) => viewState.set('showsTraffic', true),
  hideTraffic: ({ viewState }) => viewState.set('showsTraffic', false),
  showAllProjects: ({ viewState }) => viewState.set('showsAllProjects', true),
  showThisWorkspace: ({ viewState }) => viewState.set('showsAllProjects', false),
  loadMore: ({ viewState }, list: string) => viewState.loadMore(list),
};

export function registerCommands(editor: Editor): void {
  for (const [name, command] of Object.entries(COMMANDS)) {
    const run = async (...args: unknown[]) => {
      try {
        // A row that was redrawn under the click arrives as undefined, which must not pass for no argument at all.
        await command(editor, ...(args.map((argument) => argument ?? null) as never[]));
      } catch (error) {
        showError(error);
      }
    };
    editor.own(vscode.commands.registerCommand(`agentOracle.${name}`, run));
  }
}

function setShortening({ hub, viewState }: Editor, value: false | undefined): void {
  changeSetting(hub.state.settings, 'shortenResults', value);
  viewState.changed.fire();
}
