import { compareVersions, validate } from 'compare-versions';
import * as vscode from 'vscode';
import { pluginFolder } from '../core/claude/pluginFolder';
import { VERSION } from '../core/version';
import type { Editor } from './editor';
import { runCommandLine } from './runCommandLine';

const installedVersion = () => pluginFolder(process.env).readReceipt()?.version;

async function setUp(editor: Editor, flag: string): Promise<string> {
  const { ok, output } = await runCommandLine(editor, ['setup-mcp', '--client', 'claude-code', flag]);
  editor.setContext('claudeConnected', installedVersion() !== undefined);
  editor.log.info(output);
  if (!ok) throw new Error(output);
  return output;
}

export async function connectClaude(editor: Editor): Promise<void> {
  const choice = await vscode.window.showQuickPick(
    [
      {
        label: 'Connect, and allow the bus tools',
        detail: "Adds allow rules for messaging to Claude Code's settings.",
        flag: '--allow-bus',
      },
      {
        label: 'Connect only',
        detail: 'Leaves its settings alone. Claude Code asks before each message.',
        flag: '--no-allow-bus',
      },
    ],
    { title: 'Connect Claude Code', placeHolder: `Writes a plugin to ${pluginFolder(process.env).root}` },
  );
  if (choice) void vscode.window.showInformationMessage(await setUp(editor, choice.flag));
}

export async function disconnectClaude(editor: Editor): Promise<void> {
  void vscode.window.showInformationMessage(await setUp(editor, '--remove'));
}

/** After an update of the extension or the editor, brings a plugin that the person has installed up to date. */
export function keepPluginCurrent(editor: Editor): void {
  const version = installedVersion();
  editor.setContext('claudeConnected', version !== undefined);
  const { globalState } = editor.context;
  const build = `${VERSION} on ${process.execPath}`;
  if (!version || !validate(version) || compareVersions(version, VERSION) > 0) return;
  if (version === VERSION && globalState.get('pluginBuild') === build) return;
  setUp(editor, '--no-allow-bus').then(
    () => globalState.update('pluginBuild', build),
    () => undefined, // It is in the log.
  );
}
