// What the `oracle` command does to check and mend an install, for a person who has no terminal open.
import { open } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { LONGEST_WAIT_MS } from '../../core/base/operation';
import { count } from '../../core/base/text';
import { localDay } from '../../core/usage/tally';
import { exportBus } from '../../hub/exportBus';
import { showAdvice } from '../advice';
import { buttonsFor } from '../buttons';
import type { Commands, Editor } from '../editor';
import { doctorPage } from '../pages/doctor';
import { runCommandLine } from '../runCommandLine';
import { choose, confirm } from '../prompts';

const PRUNING_AGES = [7, 30, 90].map((days) => ({ label: `Older than ${days} days`, before: `${days}d` }));

export const upkeepCommands: Commands = {
  doctor: (editor) => doctorPage.open(editor, {}),
  estimateSavings: (editor) => showReport(editor, 'Replaying past sessions', ['replay']),
  importAgain: (editor) => showReport(editor, 'Importing old messages', ['import', '--again']),
  recoverWorkflows: (editor) => showReport(editor, 'Recovering workflows', ['swarm', 'recover']),

  async pruneMessages(editor) {
    const { hub } = editor;
    const { before } = await choose(PRUNING_AGES, 'Delete which messages?');
    const { pruned } = await hub.call('prune', { before, dryRun: true });
    if (pruned === 0) return void vscode.window.showInformationMessage('No message is that old.');
    await confirm(`Export the bus, and then delete ${count(pruned, 'message')}, read or not?`, 'Export and Delete');
    const defaultUri = vscode.Uri.file(join(homedir(), `oracle-bus-${localDay(new Date())}.jsonl`));
    const file = await vscode.window.showSaveDialog({ title: 'Export the Bus', defaultUri });
    if (!file) return;
    await saveBus(editor, file.fsPath);
    await hub.call('prune', { before }, { waitMs: LONGEST_WAIT_MS });
  },
};

async function saveBus({ hub }: Editor, path: string): Promise<void> {
  const file = await open(path, 'w', 0o600);
  try {
    for await (const entries of exportBus(hub))
      await file.appendFile(entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
    await file.sync();
  } finally {
    await file.close();
  }
}

async function showReport(editor: Editor, title: string, args: string[]): Promise<void> {
  const location = vscode.ProgressLocation.Notification;
  const { output, actions } = await vscode.window.withProgress({ location, title }, () =>
    runCommandLine(editor, args, { cwd: editor.folders()[0] }),
  );
  const buttons = [...new Map(buttonsFor(actions).map((button) => [button.title, button])).values()];
  editor.log.info(`${title}\n${output}`);
  editor.log.show();
  if (buttons.length > 0)
    showAdvice('Information', { text: 'The report is in the Output panel. To act on it:', buttons });
}
