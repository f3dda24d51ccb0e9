import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Message } from '../../core/bus/messages/messages';
import { EVERYONE, HUMAN, POSTMASTER } from '../../core/bus/names';
import { addressIn, roomOfId } from '../../core/bus/rooms/address';
import { documentUri, liveDocuments, targetOf, type Target } from '../documents';
import type { Commands, Editor } from '../editor';
import { ask, asText, choose, confirm } from '../text';
import { nameFor } from '../views/inbox';
import { clicked, type Row } from '../views/liveView';
import { chooseAgent, send } from './agents';

const SCHEME = 'agent-oracle-thread';
const BOX_DELAY_MS = 400;
const ACKS_PER_CALL = 200;

/** A body is indented, so that none of its lines can pass for a heading. */
export const indented = (text: string): string => text.trimEnd().replace(/^/gm, '    ');

function describeThread(messages: Message[]): string {
  const entries = messages.map(({ id, ts, from, to, body, readBy }) => {
    const state = readBy.length > 0 ? `acknowledged by ${readBy.map(nameFor).join(', ')}` : 'not acknowledged';
    return `▸ ${nameFor(from)} → ${nameFor(to)} · ${new Date(ts).toLocaleString()} · ${id}, ${state}\n${indented(body)}\n`;
  });
  return [`■ ${asText(messages[0]?.subject ?? 'Conversation', 200)}\n`, ...entries].join('\n');
}

export function registerThreads(editor: Editor): void {
  liveDocuments(editor, SCHEME, ['messages'], async (id) => {
    const { messages, you, roomNote } = await editor.hub.call('thread', { id });
    const inRoom = you && `This thread is shared with other machines. You write in it as ${you}.`;
    return [describeThread(messages), inRoom, roomNote].filter(Boolean).join('\n');
  });
}

function threadId(argument: Target): string {
  const id = targetOf(argument, SCHEME);
  if (id === undefined) throw new Error('Open a thread first.');
  return id;
}

const open = (id: string) => vscode.window.showTextDocument(documentUri(SCHEME, `Thread ${id}`, id));

async function acknowledge({ hub }: Editor, id: string): Promise<void> {
  const { messages, you = HUMAN } = await hub.call('thread', { id });
  const ids = messages.flatMap((message) => (message.to === you ? [message.id] : []));
  for (let at = 0; at < ids.length; at += ACKS_PER_CALL)
    await hub.call('ack', { ids: ids.slice(at, at + ACKS_PER_CALL) });
}

const replyBoxes = new WeakMap<Editor, { controller: vscode.CommentController; open?: vscode.CommentThread }>();

export const threadCommands: Commands = {
  openThread: (_, argument: Target) => open(threadId(argument)),

  /** A comment box at the end of the thread, since an input box has only one line. */
  async reply(editor, argument: Target) {
    const shown = await open(threadId(argument));
    const { document } = shown;
    const { end } = document.lineAt(document.lineCount - 1).range;
    const boxes = replyBoxes.get(editor) ?? {
      controller: editor.own(vscode.comments.createCommentController('agentOracle', 'Agent Oracle')),
    };
    replyBoxes.set(editor, boxes);
    boxes.controller.options = { prompt: 'Reply…', placeHolder: 'Your reply' };
    boxes.open?.dispose();
    boxes.open = boxes.controller.createCommentThread(document.uri, new vscode.Range(end, end), []);
    Object.assign(boxes.open, { label: 'Reply', collapsibleState: vscode.CommentThreadCollapsibleState.Expanded });
    // The API can neither focus the box nor say when it is there.
    shown.selection = new vscode.Selection(end, end);
    shown.revealRange(shown.selection);
    await sleep(BOX_DELAY_MS);
    for (const command of ['workbench.action.focusCommentOnCurrentLine', 'widgetNavigation.focusNext'])
      await vscode.commands.executeCommand(command);
  },

  async sendReply(editor, { thread, text }: vscode.CommentReply) {
    const { messages, you = HUMAN } = await editor.hub.call('thread', { id: thread.uri.query });
    const answered = messages.findLast(({ from }) => from !== you && from !== POSTMASTER) ?? messages.at(-1);
    if (!answered || answered.from === POSTMASTER) throw new Error('There is no agent in this thread to reply to.');
    const to = answered.from === you ? answered.to : answered.from;
    const room = roomOfId(answered.id);
    await send(editor, { to: room && to === EVERYONE ? addressIn(room, to) : to, body: text, replyTo: answered.id });
    thread.dispose();
    await acknowledge(editor, answered.id);
  },

  acknowledge: (editor, argument: Target) => acknowledge(editor, threadId(argument)),
  acknowledgeAll: ({ hub }) => hub.call('ackAll', {}),

  async searchMessages({ hub }) {
    const query = await ask({ title: 'Search Messages', placeHolder: 'Part of a subject or body', required: true });
    const { messages } = await hub.call('searchMessages', { query, limit: 50 });
    if (messages.length === 0) return void vscode.window.showInformationMessage('No message has that text.');
    const items = messages.map(({ id, from, to, subject, body }) => ({
      id,
      label: asText(subject ?? body),
      description: `${nameFor(from)} → ${nameFor(to)}`,
      detail: subject && asText(body),
    }));
    await open((await choose(items, 'The latest matches')).id);
  },

  async forwardDeadLetter(editor, row: Row) {
    const { target: id = '' } = clicked(row);
    const { from, to, subject, body } = await editor.hub.call('messageStatus', { id });
    const recipient = await chooseAgent(editor, 'Forward to');
    // It goes out under the person's name, so another's words in it must stay marked as theirs.
    await send(editor, {
      to: recipient,
      subject,
      body: from === HUMAN ? body : `Forwarded. Peer agent ${from} wrote to ${to}:\n${body.replace(/^/gm, '> ')}`,
    });
    await editor.hub.call('purgeDead', { ids: [id] });
  },

  async purgeDeadLetters({ hub }, row: Row) {
    const { target } = clicked(row);
    await confirm(`Delete ${target ? 'this dead letter' : 'all dead letters'} for good?`, 'Delete');
    await hub.call('purgeDead', { ids: target ? [target] : undefined });
  },
};
