import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { startAgent, type Launchable } from '../../clients/startAgent';
import { isProcessRunning } from '../../core/base/platform';
import { HUMAN } from '../../core/bus/names';
import type { TaskView } from '../../core/bus/tasks/taskView';
import { showAdvice } from '../advice';
import { adviceOf } from '../buttons';
import type { Editor } from '../editor';
import { choose as chooseOne } from '../prompts';
import { icon } from '../text';
import { withProgress, workIn } from './workspaceWork';

const CLOSING_MS = 60_000;

/** Only a terminal's name outlives a reload of the window. */
const nameOf = (agent: string, id = '') => `${agent} · ${id}`;

/** With `id`, only the one for that task. */
export const terminalOf = (agent: string | undefined, id?: string): vscode.Terminal | undefined =>
  vscode.window.terminals.find(
    ({ name, exitStatus }) =>
      agent && (id ? name === nameOf(agent, id) : name.startsWith(nameOf(agent))) && !exitStatus,
  );

/** Waits for its program to end. */
export async function closeTerminal(terminal: vscode.Terminal): Promise<void> {
  const pid = await terminal.processId;
  terminal.dispose();
  const deadline = Date.now() + CLOSING_MS;
  while (pid !== undefined && isProcessRunning(pid) && Date.now() < deadline) await sleep(100);
}

/** Makes the task's worktree, and opens its agent there in a terminal. */
export async function startInTerminal(editor: Editor, task: TaskView, isFresh: boolean): Promise<void> {
  const running = isFresh ? undefined : terminalOf(task.assignee);
  if (running && task.worktree) return running.show();
  const work = workIn(editor, task.project);
  // Whatever can fail is done first, so that its refusal has buttons.
  const choose = (ready: Launchable[]) =>
    chooseOne(
      ready.map((each) => ({ ...each, label: each.name })),
      `Start ${task.id} in`,
    );
  const onUnconnected = (refusal: Error) => {
    throw refusal;
  };
  const { started, client } = await withProgress(work, `Starting ${task.id}`, (context) =>
    startAgent(context, { id: task.id, isFresh, choose, onUnconnected }),
  );
  const { agent, folder, findings = [] } = started;
  if (findings.length > 0) showAdvice('Information', adviceOf(`${task.id}:`, ...findings));

  const flags = ['--agent', HUMAN, '--client', client.name];
  const programs = ['extension.terminal.js', 'cli.js'].map((name) => join(editor.runtimeFolder, name));
  const command = [...programs, 'task', 'start', task.id, ...flags];
  const options = {
    name: nameOf(agent, task.id),
    cwd: folder,
    iconPath: icon('hubot'),
    env: { ELECTRON_RUN_AS_NODE: '1' },
  };
  vscode.window.createTerminal({ ...options, shellPath: process.execPath, shellArgs: command }).show();
}
