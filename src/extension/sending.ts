// Sends what the person has written, in as many messages as it takes.
import * as vscode from 'vscode';
import { truncate } from '../core/base/text';
import { MAX_BODY_CHARS } from '../core/bus/messages/limits';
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
    const replyTo = target?.id ?? first?.id;
    const sent = await hub.call('send', { to, body, replyTo, subject: first?.id ? undefined : subject });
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

/**
 * Cuts `text` into pieces that each fit in a message once `frame` has been put around them, between lines where it can.
 * `frame` is told which lines a piece has, counted from 0.
 */
export function inPieces<Piece extends { text: string }>(
  text: string,
  frame: (piece: string, firstLine: number, lastLine: number) => Piece,
): Piece[] {
  const pieces: Piece[] = [];
  for (let [rest, line, length] = [text, 0, MAX_BODY_CHARS]; rest !== '' || pieces.length === 0;) {
    const lineEnd = rest.length > length ? rest.lastIndexOf('\n', length) : -1;
    const taken = lineEnd > 0 ? rest.slice(0, lineEnd) : truncate(rest, length);
    const lastLine = line + taken.split('\n').length - 1;
    const piece = frame(taken, line, lastLine);
    if (piece.text.length > MAX_BODY_CHARS) {
      length = Math.floor(taken.length * 0.95);
      continue;
    }
    pieces.push(piece);
    const breaks = lineEnd > 0 ? 1 : 0;
    [rest, line, length] = [rest.slice(taken.length + breaks), lastLine + breaks, MAX_BODY_CHARS];
  }
  return pieces;
}
