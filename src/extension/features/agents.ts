import * as vscode from 'vscode';
import { abbreviate } from '../../core/base/text';
import type { Claim } from '../../core/bus/claims/claims';
import { MAX_BODY_CHARS } from '../../core/bus/messages/limits';
import { renderSent } from '../../core/bus/render';
import type { InputOf } from '../../hub/protocol';
import type { Commands, Editor } from '../editor';
import { ask, asText, choose, confirm } from '../text';
import { agentsInView } from '../views/agents';
import { clicked, type Row } from '../views/liveView';

/** `others` are choices besides the agents, by their labels. */
export async function chooseAgent(
  editor: Editor,
  placeHolder: string,
  others: Record<string, string> = {},
): Promise<string> {
  const agents = (await agentsInView(editor)).map(({ name, state, role = '' }) => ({
    label: name,
    description: asText(`${state} ${role}`),
    name,
  }));
  const items = [...agents, ...Object.entries(others).map(([label, name]) => ({ label, name }))];
  if (items.length === 0) throw new Error('No agent has joined in this project yet.');
  return (await choose(items, placeHolder)).name;
}

export async function send({ hub }: Editor, message: InputOf<'send'>): Promise<void> {
  const sent = await hub.call('send', message);
  const { to, warning, room } = sent;
  if (warning) void vscode.window.showWarningMessage(asText(room ? renderSent(sent) : warning, 300));
  else vscode.window.setStatusBarMessage(room ? renderSent(sent) : `Sent to ${to === '*' ? 'all agents' : to}`, 4000);
}

export const agentCommands: Commands = {
  async sendMessage(editor, row?: Row) {
    const to = row?.target ?? (await chooseAgent(editor, 'Send to', { 'All Agents on This Machine': '*' }));
    await send(editor, { to, body: await ask({ title: `Message to ${to}`, required: true }) });
  },

  async sendSelection(editor) {
    const active = vscode.window.activeTextEditor;
    if (!active) throw new Error('Open a file and select some lines first.');
    const { document, selection } = active;
    const first = selection.start.line;
    const last = Math.max(first, selection.end.line - (selection.end.character === 0 ? 1 : 0));
    const text = document.getText(new vscode.Range(first, 0, last, document.lineAt(last).text.length));
    const where = `${document.uri.fsPath}:${first + 1}${last > first ? `-${last + 1}` : ''}`;
    const to = await chooseAgent(editor, 'Send the selection to');
    const note = await ask({ title: `Note to ${to}`, placeHolder: 'What should it do with these lines?' });
    const body = [note, `${where}${document.isDirty ? ' (with unsaved edits)' : ''}`, text]
      .filter(Boolean)
      .join('\n\n');
    await send(editor, {
      to,
      subject: abbreviate(vscode.workspace.asRelativePath(document.uri), 200),
      body: abbreviate(body, MAX_BODY_CHARS),
    });
  },

  releaseClaim: ({ hub }, row: Row) => hub.call('revokeClaim', JSON.parse(clicked(row).target ?? '') as Claim),

  async removeAgent({ hub }, row: Row) {
    const { target: name } = clicked(row);
    await confirm(`Remove ${name ?? ''}? Its messages and tasks stay.`, 'Remove');
    await hub.call('unregister', { name });
  },
};
