// Sends what the person has written, in as many messages as it takes.
import * as vscode from 'vscode';
import type { Sent } from '../core/bus/messages/messages';
import { messagesOf, type MessageDraft } from '../webview/pages/conversation/contract';
import type { Editor } from './editor';
import { asText } from './text';

const ACKS_PER_CALL = 200;

/** Gives the id or ticket of the first message. After each one, `onRest` gets what is still to be sent. */
export async function sendDraft(
  { hub }: Editor,
  draft: MessageDraft,
  onRest?: (rest: MessageDraft | undefined) => void,
): Promise<string | undefined> {
  const { to = '', subject, target, attachments = [] } = draft;
  let first: Sent | undefined;
  for (const { body, attachmentsSent } of messagesOf(draft)) {
    const replyTo = target?.id ?? first?.id ?? first?.ticket;
    const sent = await hub.call('send', { to, body, replyTo, subject: first ? undefined : subject });
    first ??= sent;
    const rest = attachments.slice(attachmentsSent);
    onRest?.(rest.length > 0 ? { ...draft, body: '', attachments: rest } : undefined);
  }
  if (first?.warning && !first.queued) void vscode.window.showWarningMessage(asText(first.warning, 300));
  return first?.id ?? first?.ticket;
}

export async function acknowledge({ hub }: Editor, ids: string[]): Promise<void> {
  for (let at = 0; at < ids.length; at += ACKS_PER_CALL)
    await hub.call('ack', { ids: ids.slice(at, at + ACKS_PER_CALL) });
}
