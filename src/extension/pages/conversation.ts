import * as vscode from 'vscode';
import type { ConversationPage, MessageDraft } from '../../webview/pages/conversation/contract';
import { adviceOn } from '../advice';
import type { Editor } from '../editor';
import { acknowledge, sendDraft } from '../sending';
import { agentsInView } from '../views/agents';
import { definePage } from './page';
import { everyoneIn, recipientFor, threadModel } from './threadModel';
import { keepWindowDraft, takeWindowDraft } from './windowDrafts';

const FIRST_SPAN = 50;

const newMessageKey = (editor: Editor) => `new message ${editor.folders().join()}`;

const runCommand = (name: string, argument: unknown) =>
  vscode.commands.executeCommand<undefined>(`agentOracle.${name}`, argument).then(() => undefined);

export const conversationPage = definePage<ConversationPage>({
  name: 'conversation',
  title: (model) => (model?.kind === 'thread' ? model.title : model ? 'New Message' : 'Conversation'),
  topics: ['messages', 'agents'],
  draftKey: (editor, model) => (model.kind === 'thread' ? `thread ${model.key}` : newMessageKey(editor)),
  project: (model) => (model.kind === 'thread' ? model.project : undefined),

  async load(editor, { thread }) {
    if (thread) {
      const { id, isAtMessage: around, span = FIRST_SPAN } = thread;
      return threadModel(await editor.hub.call('conversation', { id, around, span }), span);
    }
    // By name, so that the list does not shift under the pointer as their states change.
    const agents = (await agentsInView(editor)).sort((a, b) => a.name.localeCompare(b.name));
    const rooms = [...new Set(agents.flatMap(({ room }) => room ?? []))];
    return { kind: 'new', recipients: [...agents.map(recipientFor), everyoneIn(), ...rooms.map(everyoneIn)] };
  },

  actions: {
    async send({ editor, saveDraft: keep }, { draft, toAcknowledge }) {
      let unsent: MessageDraft | undefined = draft;
      try {
        const id = await sendDraft(editor, draft, (rest) => keep((unsent = rest)));
        await acknowledge(editor, toAcknowledge);
        return { id };
      } catch (error) {
        return { unsent, problem: adviceOn(error) };
      }
    },
    acknowledge: ({ editor }, ids) => acknowledge(editor, ids),
    forward: (_, id) => runCommand('forwardDeadLetter', { target: id }),
    purge: (_, id) => runCommand('purgeDeadLetters', { target: id }),
    openTask: (_, id) => runCommand('openTask', id),
  },
});

/** Opens the new message, with `amend` applied to what has been written of it so far. */
export function compose(
  editor: Editor,
  amend: (draft: MessageDraft) => MessageDraft,
  column?: vscode.ViewColumn,
): void {
  const key = newMessageKey(editor);
  keepWindowDraft(editor, key, amend((takeWindowDraft(editor, key) as MessageDraft | undefined) ?? { body: '' }));
  conversationPage.open(editor, {}, column);
}
