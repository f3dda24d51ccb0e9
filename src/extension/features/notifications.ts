import * as vscode from 'vscode';
import type { Message } from '../../core/bus/messages/messages';
import { HUMAN } from '../../core/bus/names';
import type { Editor } from '../editor';
import { conversationPage } from '../pages/conversation';
import { asText } from '../text';

/** Only mail to the person, which includes the reviews that await them. The window in front shows it, once. */
export function notifyOfMail(editor: Editor): void {
  const { own, hub, follow, settings } = editor;
  const check = follow(['messages'], async () => {
    await hub.call('copyAnswersToPerson', {});
    if (!vscode.window.state.focused || !settings().notifications) return;
    const summaries = await Promise.all([hub.call('inboxSummary', {}), hub.call('seatSummary', {})]);
    const undelivered = summaries.flatMap((summary) => summary.undelivered);
    if (undelivered.length === 0) return;
    await hub.call('confirmDelivery', { agent: HUMAN, ids: undelivered.map(({ id }) => id) });
    const news = undelivered.filter((message) => !isInView(editor, message));
    const latest = news.at(-1);
    if (!latest) return;

    const { id, from, subject, taskId } = latest;
    const text = `${from}: ${subject ?? latest.body}`;
    const more = news.length > 1 ? ` (and ${news.length - 1} more)` : '';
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

/** A notification of that would only cover the page's buttons. The thread may not have drawn the message yet. */
function isInView(editor: Editor, { id, replyTo }: Pick<Message, 'id' | 'replyTo'>): boolean {
  const thread = conversationPage.tabIn(editor)?.modelInView;
  const shown = thread?.kind === 'thread' && thread.later === 0 ? thread.messages : [];
  return shown.some((each) => each.id === id || each.id === replyTo);
}
