import * as vscode from 'vscode';
import { hasHiddenRules } from '../../clients/agentClients';
import { connectionsAt, SETUPS, type ClientName } from '../../clients/setup/connection';
import { GROUP_TOKENS } from '../../clients/setup/toolGroups';
import { formatNumber } from '../../core/base/text';
import { showAdvice } from '../advice';
import { asAdvice } from '../adviceRules';
import type { Commands, Editor } from '../editor';
import { choose, chooseSome } from '../prompts';
import { runCommandLineOrThrow } from '../runCommandLine';

const CLIENTS = Object.keys(SETUPS) as ClientName[];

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
    const items = CLIENTS.map((client) => ({ label: SETUPS[client].title, client }));
    const { client } = items.find((item) => item.client === given) ?? (await choose(items, 'Connect which client?'));
    const flags = SETUPS[client].serverIn
      ? await askForFlags(`Connect ${SETUPS[client].title}`, hasHiddenRules(client))
      : [];
    const output = await runCommandLineOrThrow(editor, ['setup-mcp', '--client', client, '--user', ...flags]);
    showAdvice('Information', asAdvice(output));
  },

  async disconnectClient(editor) {
    const items = connectionsIn(editor).map(({ client, setup, scope: { project } }) => ({
      label: setup.title,
      description: project ? 'in this project' : 'in all projects',
      flags: ['--client', client, ...(project ? ['--cwd', project] : ['--user'])],
    }));
    if (items.length === 0) return void vscode.window.showInformationMessage('No other client is connected.');
    const { flags } = await choose(items, 'Disconnect which client?');
    void vscode.window.showInformationMessage(await runCommandLineOrThrow(editor, ['setup-mcp', '--remove', ...flags]));
  },
};

async function askForFlags(title: string, isWary: boolean): Promise<string[]> {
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
