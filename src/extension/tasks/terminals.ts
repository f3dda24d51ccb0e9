import { join } from 'node:path';
import * as vscode from 'vscode';
import { findClient, readyClients } from '../../clients/launchers';
import { HUMAN } from '../../core/bus/names';
import type { TaskView } from '../../core/bus/tasks/taskView';
import { startTask } from '../../core/work/start';
import { showAdvice } from '../advice';
import { asAdvice } from '../adviceRules';
import type { Editor } from '../editor';
import { chooseLabel } from '../prompts';
import { icon } from '../text';
import { withProgress, workIn } from './workspaceWork';

/** Only a terminal's name outlives a reload of the window. */
const nameOf = (agent: string, id = '') => `${agent} · ${id}`;

export const terminalOf = (agent: string | undefined): vscode.Terminal | undefined =>
  vscode.window.terminals.find(({ name, exitStatus }) => agent && name.startsWith(nameOf(agent)) && !exitStatus);

/** Makes the task's worktree, and opens its agent there in a terminal. */
export async function startInTerminal(editor: Editor, task: TaskView, isFresh: boolean): Promise<void> {
  const running = isFresh ? undefined : terminalOf(task.assignee);
  if (running && task.worktree) return running.show();
  const work = workIn(editor, task.project);
  // Whatever can fail is done first, since a terminal that closes at once would take the reason with it.
  const ready = readyClients(work.env, work.folder);
  const client = ready.length > 1 ? await chooseLabel(ready, `Start ${task.id} in`) : (ready[0] ?? 'claude');
  const warning = findClient(client, work.env).whyUnconnected(work.folder);
  if (warning) throw new Error(warning);
  const {
    agent,
    folder,
    findings = [],
  } = await withProgress(work, `Starting ${task.id}`, (context) =>
    startTask(context, { id: task.id, isFresh, isLaunched: true }),
  );
  if (findings.length > 0) showAdvice('Information', asAdvice(`${task.id}: ${findings.join(' ')}`));

  const command = [
    join(editor.runtimeFolder, 'cli.js'),
    'task',
    'start',
    task.id,
    '--agent',
    HUMAN,
    '--client',
    client,
  ];
  const options = {
    name: nameOf(agent, task.id),
    cwd: folder,
    iconPath: icon('hubot'),
    env: { ELECTRON_RUN_AS_NODE: '1' },
  };
  vscode.window.createTerminal({ ...options, shellPath: process.execPath, shellArgs: command }).show();
}
