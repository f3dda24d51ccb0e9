import * as vscode from 'vscode';
import { clientsWith } from '../../clients/clients';
import { connectionsAt } from '../../clients/setup/connection';
import { GROUP_TOKENS } from '../../clients/setup/toolGroups';
import { formatNumber } from '../../core/base/text';
import { showAdvice } from '../advice';
import { adviceOf } from '../buttons';
import type { Commands, Editor } from '../editor';
import { choose, chooseSome } from '../prompts';
import { runCommandLine } from '../runCommandLine';
import { connectClaude } from './claude';

const CLIENTS = clientsWith('setup');

const GROUP_DETAILS = {
  files: 'Read, edit and search files',
  project: "The project's state, and test runs that are reused",
  bus: 'Messages, claims and tasks',
};

const connectionsIn = (editor: Editor) =>
  CLIENTS.flatMap((client) => connectionsAt(client, { env: process.env, project: editor.folders()[0] }));

export const otherClientCommands: Commands = {
  /** In all of the user's projects, so that a task's worktree needs nothing more. */
  async connectClient(editor, given?: string) {
    if (given === 'claude') return connectClaude(editor);
    const items = CLIENTS.map((client) => ({ label: client.title, client }));
    const { client } =
      items.find((item) => item.client.name === given) ?? (await choose(items, 'Connect which client?'));
    const flags = client.setup.serverIn ? await askForFlags(`Connect ${client.title}`, client.hasHiddenRules) : [];
    const { output } = await runCommandLine(editor, ['setup-mcp', '--client', client.name, '--user', ...flags]);
    showAdvice('Information', adviceOf(output));
  },

  async disconnectClient(editor) {
    const items = connectionsIn(editor).map(({ client, scope: { project } }) => ({
      label: client.title,
      description: project ? 'in this project' : 'in all projects',
      flags: ['--client', client.name, ...(project ? ['--cwd', project] : ['--user'])],
    }));
    if (items.length === 0) return void vscode.window.showInformationMessage('No other client is connected.');
    const { flags } = await choose(items, 'Disconnect which client?');
    void vscode.window.showInformationMessage(
      (await runCommandLine(editor, ['setup-mcp', '--remove', ...flags])).output,
    );
  },
};

async function askForFlags(title: string, isWary = false): Promise<string[]> {
  const offered = (Object.keys(GROUP_TOKENS) as (keyof typeof GROUP_TOKENS)[]).map((label) => ({
    label,
    description: `up to ${formatNumber(GROUP_TOKENS[label])} tokens in every request`,
    detail: `${GROUP_DETAILS[label]}${isWary && label !== 'bus' ? '. They cannot follow all of its rules on files' : ''}`,
    picked: !isWary || label === 'bus',
  }));
  const groups = await chooseSome(offered, 'The tools that it gets', title);
  const approvals = [
    {
      label: 'Connect, and allow the bus tools',
      detail: 'Adds allow rules for messaging to its settings.',
      flag: '--allow-bus',
    },
    { label: 'Connect only', detail: 'Takes back any allow rules for messaging.', flag: '--no-allow-bus' },
  ];
  const approval = await choose(approvals, 'May it send messages without asking?', title);
  return ['--tools', groups.map(({ label }) => label).join(','), approval.flag];
}
