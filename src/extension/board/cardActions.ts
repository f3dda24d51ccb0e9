// What the board's cards do that takes more than one call.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { Refusal } from '../../core/base/errors';
import { count } from '../../core/base/text';
import { isOpen } from '../../core/bus/tasks/task';
import type { WorkContext } from '../../core/work/context';
import { approveAndLand } from '../../core/work/land';
import { github } from '../../forge/github';
import { describeQueue } from '../../hub/queue/control';
import type { Advice } from '../../webview/contract';
import { adviceOn } from '../advice';
import type { Editor } from '../editor';
import { confirmIfUnseen } from '../tasks/decisions';
import { startInTerminal } from '../tasks/terminals';
import { withProgress, workIn } from '../tasks/workspaceWork';
import { icon } from '../text';

const LOOK_MS = 200;

export const withForge = (work: WorkContext): WorkContext => ({ ...work, forge: github(process.env) });

/** Gives why each that has not landed has not. */
export async function landInEditor(
  editor: Editor,
  project: string | undefined,
  tasks: { id: string; submission?: number }[],
  pr: boolean | undefined,
): Promise<Advice[]> {
  const ids = tasks.map(({ id }) => id);
  for (const id of ids) await confirmIfUnseen(editor, (await editor.hub.call('getTask', { id })).task);
  const seen = Object.fromEntries(tasks.map(({ id, submission }) => [id, submission]));
  const title = `Landing ${ids.length === 1 ? ids.join() : count(ids.length, 'task')}`;
  const outcomes = await withProgress(withForge(workIn(editor, project)), title, (work) =>
    approveAndLand(work, ids, { pr, seen, mayOpenAnother: pr }),
  );
  const refusals = [...outcomes.values()].filter((outcome) => outcome instanceof Refusal);
  return [...new Set(refusals)].map(adviceOn);
}

/** Has the queue let go of a task, and opens its conversation in a terminal. */
export async function takeOver(editor: Editor, project: string, id: string): Promise<void> {
  const { hub } = editor;
  const isBusy = async () => (await describeQueue(project))?.running.some(({ task }) => task === id);
  const { task } = await hub.call('getTask', { id });
  if (!isOpen(task)) throw new Refusal('wrong_state', `${id} has been handed in, so no agent is started on it.`);
  // The queue stops the worker of a task that is blocked, and does not come back to it.
  if (task.status !== 'blocked') await hub.call('updateTask', { id, status: 'blocked' });
  try {
    await withProgress(workIn(editor, project), `Stopping the worker of ${id}`, async ({ signal }) => {
      while (await isBusy()) await sleep(LOOK_MS, undefined, { signal });
    });
    await startInTerminal(editor, task, false);
  } catch (error) {
    if (task.status !== 'blocked') await hub.call('updateTask', { id, status: 'in_progress' }).catch(() => undefined);
    throw error;
  }
}

export function showLog({ runtimeFolder }: Editor, project: string, id: string): void {
  const name = `Log of ${id}`;
  const shellArgs = [join(runtimeFolder, 'cli.js'), 'queue', 'log', id, '--follow'];
  const options = {
    name,
    cwd: project,
    iconPath: icon('output'),
    env: { ELECTRON_RUN_AS_NODE: '1' },
    isTransient: true,
  };
  const open = vscode.window.terminals.find((terminal) => terminal.name === name && !terminal.exitStatus);
  (open ?? vscode.window.createTerminal({ ...options, shellPath: process.execPath, shellArgs })).show();
}
