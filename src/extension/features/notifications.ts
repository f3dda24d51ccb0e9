import * as vscode from 'vscode';
import { HUMAN } from '../../core/bus/names';
import type { Editor } from '../editor';
import { asText } from '../text';

/** Only mail to the person, which includes the reviews that await them. The window in front shows it, once. */
export function notifyOfMail({ own, hub, follow, settings }: Editor): void {
  const check = follow(['messages'], async () => {
    await hub.call('copyAnswersToPerson', {});
    if (!vscode.window.state.focused || !settings().notifications) return;
    const { undelivered } = await hub.call('inboxSummary', {});
    const latest = undelivered.at(-1);
    if (!latest) return;
    await hub.call('confirmDelivery', { agent: HUMAN, ids: undelivered.map(({ id }) => id) });

    const { id, from, subject, taskId } = latest;
    const text = `${from}: ${subject ?? latest.body}`;
    const more = undelivered.length > 1 ? ` (and ${undelivered.length - 1} more)` : '';
    void vscode.window.showInformationMessage(asText(text, 160) + more, 'Open', 'Turn Off').then((choice) => {
      if (choice === 'Open')
        return taskId
          ? vscode.commands.executeCommand('agentOracle.openTask', taskId)
          : vscode.commands.executeCommand('agentOracle.openThread', id, true);
      const configuration = vscode.workspace.getConfiguration('agentOracle');
      return choice && configuration.update('notifications', false, vscode.ConfigurationTarget.Global);
    });
  });
  own(vscode.window.onDidChangeWindowState(check));
}
