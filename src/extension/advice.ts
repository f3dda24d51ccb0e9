// How the editor shows an outcome: its words as they are, and its actions as buttons.
import * as vscode from 'vscode';
import { asRefusal, describeError } from '../core/base/errors';
import type { Advice, EditorAction } from '../webview/contract';
import { BUTTONS, buttonsFor } from './buttons';
import { asText } from './text';

export function adviceOn(error: unknown): Advice {
  const { code, actions } = asRefusal(error);
  return {
    text: describeError(error),
    buttons: buttonsFor(code === 'untrusted' ? [{ kind: 'trustWorkspace' }] : actions),
  };
}

export async function pressButton({ kind, target }: EditorAction): Promise<void> {
  const { executeCommand } = vscode.commands;
  const [, command] = BUTTONS[kind] ?? [];
  if (command === 'trustWorkspace') await executeCommand('workbench.trust.manage');
  else if (command === 'moveAside') await executeCommand('agentOracle.connectClaude', command);
  else if (command === 'openSetting')
    await executeCommand('workbench.action.openSettings', `agentOracle.${target ?? 'worktreeSetup'}`);
  else if (command) await executeCommand(`agentOracle.${command}`, ...(target === undefined ? [] : [target]));
}

const MAX_NOTIFICATION_CHARS = 600;
const SHOW_ALL = { title: 'Show All of It' };

/** A notification has no line breaks and little room, so a program's output opens as a document. */
export function showAdvice(kind: 'Information' | 'Warning' | 'Error', { text, buttons }: Advice): void {
  const more = text.length > MAX_NOTIFICATION_CHARS || text.includes('\n') ? [SHOW_ALL] : [];
  const choices: { title: string; action?: EditorAction }[] = [...buttons, ...more];
  void vscode.window[`show${kind}Message`](asText(text, MAX_NOTIFICATION_CHARS), ...choices).then(async (choice) => {
    if (choice?.action) await pressButton(choice.action);
    else if (choice) await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content: text }));
  });
}

/** Says nothing if the person has only cancelled. */
export function showError(error: unknown): void {
  if (!(error instanceof vscode.CancellationError)) showAdvice('Error', adviceOn(error));
}
