import * as vscode from 'vscode';
import type { Message } from '../../core/bus/messages';
import { abbreviate, count, oneLine } from '../../core/wording';
import type { Editor } from '../editor';
import { liveView, plainLabel, type Row } from './liveView';

const MESSAGES_SHOWN = 200;

export function registerInboxView(editor: Editor): void {
  liveView(editor, 'inbox', ['messages'], async (view) => {
    const { messages, unreadForHuman } = await editor.hub.call('recentMessages', { limit: MESSAGES_SHOWN });
    view.badge = unreadForHuman
      ? { value: unreadForHuman, tooltip: `${count(unreadForHuman, 'unread message')} for you` }
      : undefined;
    return messages.map(messageRow);
  });
}

function messageRow({ id, ts, from, to, subject, body, readBy }: Message): Row {
  const isRead = readBy.length > 0;
  const label = plainLabel(abbreviate(oneLine(subject ?? body), 80));
  return {
    id,
    label,
    description: `${from} → ${to}`,
    tooltip: `${id}, from ${from} to ${to}, ${new Date(ts).toLocaleString()}\n\n${abbreviate(body, 1000)}`,
    iconPath: new vscode.ThemeIcon(isRead ? 'mail-read' : 'mail'),
    accessibilityInformation: { label: `${label}, from ${from} to ${to}, ${isRead ? 'read' : 'unread'}` },
  };
}
