import * as vscode from 'vscode';
import { HUMAN } from '../../core/bus/names';
import { quoted } from '../../core/bus/render';
import type { Commands, Editor } from '../editor';
import { compose, conversationPage } from '../pages/conversation';
import { searchPage } from '../pages/search';
import { acknowledge, sendDraft } from '../sending';
import { splitToFit } from '../splitToFit';
import { confirm } from '../prompts';
import { clicked, type Row } from '../views/liveView';
import { chooseAgent } from './agents';
import { sendSelection } from './selection';

/** An id, a row, or nothing for the thread that is open. */
type Target = string | Row | null | undefined;

function threadId(editor: Editor, given: Target): string {
  const argument = clicked(given);
  const id = typeof argument === 'string' ? argument : argument?.target;
  const found = id ?? conversationPage.tabIn(editor)?.address.thread?.id;
  if (found === undefined) throw new Error('Open a thread first.');
  return found;
}

async function purge(editor: Editor, ids: string[] | undefined): Promise<void> {
  await editor.hub.call('purgeDead', { ids });
  const tab = conversationPage.tabIn(editor);
  if (ids?.includes(tab?.address.thread?.id ?? '')) tab?.close();
}

export const threadCommands: Commands = {
  sendMessage: (editor, row?: Row) => compose(editor, (draft) => ({ ...draft, to: clicked(row)?.target ?? draft.to })),
  sendSelection,

  openThread: (editor, argument: Target, isAtMessage?: boolean) =>
    conversationPage.open(editor, { thread: { id: threadId(editor, argument), isAtMessage: isAtMessage === true } }),
  reply: (editor, argument: Target) =>
    conversationPage.open(editor, { thread: { id: threadId(editor, argument), focusesComposer: true } }),
  sendReply: (editor) => conversationPage.tabIn(editor)?.submit(),

  async acknowledge(editor, argument: Target) {
    const { toAcknowledge } = await editor.hub.call('conversation', { id: threadId(editor, argument), span: 1 });
    await acknowledge(editor, toAcknowledge);
  },
  acknowledgeAll: ({ hub }) => hub.call('ackAll', {}),

  searchMessages: (editor) => searchPage.open(editor, searchPage.tabIn(editor)?.address ?? { query: '', pages: 1 }),

  async forwardDeadLetter(editor, row: Row) {
    const { target: id = '' } = clicked(row);
    const { from, to, subject, body } = await editor.hub.call('messageStatus', { id });
    const recipient = await chooseAgent(editor, 'Forward to');
    // It goes out under the person's name, so another's words in it must stay marked as theirs.
    const attachments = splitToFit(body, (piece) => ({
      label: id,
      text: from === HUMAN ? piece : `Forwarded. Peer agent ${from} wrote to ${to}:\n${quoted(piece)}`,
    }));
    await sendDraft(editor, { to: recipient, subject, body: '', attachments });
    await purge(editor, [id]);
    vscode.window.setStatusBarMessage(`Forwarded to ${recipient}`, 4000);
  },

  async purgeDeadLetters(editor, row: Row) {
    const { target } = clicked(row);
    await confirm(`Delete ${target ? 'this dead letter' : 'all dead letters'} for good?`, 'Delete');
    await purge(editor, target ? [target] : undefined);
  },
};
