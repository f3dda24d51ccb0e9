// How the editor shows an outcome: its words as they are, and its actions as buttons.
import * as vscode from 'vscode';
import { actionsIn, wordsIn, type Line } from '../core/base/actions';
import { asRefusal, describeError } from '../core/base/errors';
import type { Advice, EditorAction } from '../webview/contract';
import { asText } from './text';

/** Each command gets the action's target. An action that has none here is for a terminal only. */
const BUTTONS: Partial<Record<EditorAction['kind'], [title: string, command: string]>> = {
  doctor: ['Run Doctor', 'doctor'],
  startHub: ['Start Hub', 'restartHub'],
  trustWorkspace: ['Trust Workspace', 'trustWorkspace'],
  restartHub: ['Restart Hub', 'restartHub'],
  connectClient: ['Connect It', 'connectClient'],
  connectHere: ['Connect It', 'connectClient'],
  moveAside: ['Move It Aside', 'moveAside'],
  changeSetting: ['Open Settings', 'openSetting'],
  chooseSetup: ['Choose the Set-up', 'openSetting'],
  resumeShortening: ['Resume Shortening', 'resumeShortening'],
  showCost: ['Show Cost', 'showSavings'],
  showDeadLetters: ['Show Dead Letters', 'inbox.focus'],
  pruneMessages: ['Delete Old Messages', 'pruneMessages'],
  importAgain: ['Import Again', 'importAgain'],
  showWorkflows: ['Show Tasks', 'tasks.focus'],
  recoverWorkflows: ['Recover Workflows', 'recoverWorkflows'],
  showDiff: ['Open Task', 'openTask'],
  recheckTask: ['Open Task', 'openTask'],
  startTask: ['Start Agent', 'startTask'],
  startNewAgent: ['Start a New Agent', 'startNewAgent'],
  restoreWorktree: ['Put It Back', 'restoreWorktree'],
  rejectTask: ['Send It Back', 'rejectTask'],
  reopenTask: ['Reopen Task', 'reopenTask'],
  mergeTask: ['Merge', 'mergeTask'],
  removeWorktree: ['Remove Worktree', 'mergeTask'],
  cancelTask: ['Clean Up', 'cancelTask'],
  joinRoom: ['Join a Room', 'joinRoom'],
  leaveRoom: ['Leave a Room', 'leaveRoom'],
  showServer: ['Show Rooms', 'showRooms'],
  startServer: ['Show Rooms', 'showRooms'],
  stopServer: ['Show Rooms', 'showRooms'],
};

export const buttonsFor = (actions: EditorAction[] = []): Advice['buttons'] =>
  actions.flatMap((action) => {
    const [title] = BUTTONS[action.kind] ?? [];
    return title ? [{ title, action }] : [];
  });

export const adviceOf = (...lines: Line[]): Advice => ({
  text: wordsIn(lines).join(' '),
  buttons: buttonsFor(actionsIn(lines)),
});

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
