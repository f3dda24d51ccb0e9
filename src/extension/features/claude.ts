import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { pluginFolder } from '../../clients/claude/setup/pluginFolder';
import { describeError } from '../../core/base/errors';
import { VERSION } from '../../core/base/version';
import { showAdvice } from '../advice';
import { adviceOf } from '../buttons';
import type { Editor } from '../editor';
import { choose } from '../prompts';
import { runCommandLine } from '../runCommandLine';

const installedVersion = () => pluginFolder(process.env).readReceipt()?.version;

async function setUp(editor: Editor, ...flags: string[]): Promise<string> {
  const { output } = await runCommandLine(editor, ['setup-mcp', '--client', 'claude-code', ...flags], {
    env: { ORACLE_SETUP_BY: 'extension' },
  }).finally(() => editor.setContext('claudeConnected', installedVersion() !== undefined));
  editor.log.info(output);
  return output;
}

export async function connectClaude(editor: Editor, option?: 'moveAside'): Promise<void> {
  const choice = await choose(
    [
      {
        label: 'Connect, and allow the bus tools',
        detail: "Adds allow rules for messaging to Claude Code's settings.",
        flag: '--allow-bus',
      },
      {
        label: 'Connect only',
        detail: 'Takes back any allow rules that were added. Claude Code asks before each message.',
        flag: '--no-allow-bus',
      },
    ],
    `Writes a plugin to ${pluginFolder(process.env).root}`,
    'Connect Claude Code',
  );
  showAdvice('Information', adviceOf(await setUp(editor, choice.flag, ...(option === 'moveAside' ? ['--force'] : []))));
}

export async function disconnectClaude(editor: Editor): Promise<void> {
  void vscode.window.showInformationMessage(await setUp(editor, '--remove'));
}

/** After an update of the extension or the editor, brings the copies that clients run up to date. */
export function keepPluginCurrent(editor: Editor): void {
  const { machineState, hub, log } = editor;
  editor.setContext('claudeConnected', installedVersion() !== undefined);
  const build = `${VERSION} on ${process.execPath}`;
  if (machineState.get('build') === build || !(installedVersion() ?? existsSync(hub.state.runtime))) return;
  void runCommandLine(editor, ['refresh']).then(
    () => machineState.update('build', build),
    (error: unknown) => log.error(describeError(error)),
  );
}
