import * as vscode from 'vscode';
import { describeError } from '../core/errors';
import { changeSetting } from '../core/settings/settingsFile';
import { connectClaude, disconnectClaude } from './claude';
import type { Editor } from './editor';
import { runCommandLine } from './runCommandLine';

type Command = (editor: Editor, ...args: never[]) => unknown;

/** Every command in package.json, without its `agentOracle.` prefix. */
const COMMANDS: Record<string, Command> = {
  connectClaude,
  disconnectClaude,
  pauseShortening: ({ hub }) => changeSetting(hub.state.settings, 'shortenResults', false),
  resumeShortening: ({ hub }) => changeSetting(hub.state.settings, 'shortenResults', undefined),
  doctor: (editor) => showReport(editor, 'Checking Agent Oracle', ['doctor']),
  async restartHub(editor) {
    await runCommandLine(editor, ['hub', 'stop']);
    const { pid } = await editor.hub.call('status', {});
    vscode.window.setStatusBarMessage(`The Agent Oracle hub is running (pid ${pid})`, 5000);
  },
  async showLog({ hub, log }) {
    if (hub.isConnected) await vscode.window.showTextDocument(vscode.Uri.file(hub.state.log));
    else log.show();
  },
};

export function registerCommands(editor: Editor): void {
  for (const [name, command] of Object.entries(COMMANDS)) {
    const run = async (...args: unknown[]) => {
      try {
        await command(editor, ...(args as never[]));
      } catch (error) {
        void vscode.window.showErrorMessage(describeError(error));
      }
    };
    editor.own(vscode.commands.registerCommand(`agentOracle.${name}`, run));
  }
}

async function showReport(editor: Editor, title: string, args: string[]): Promise<void> {
  const location = vscode.ProgressLocation.Notification;
  const { output } = await vscode.window.withProgress({ location, title }, () => runCommandLine(editor, args));
  editor.log.info(`${title}\n${output}`);
  editor.log.show();
}
