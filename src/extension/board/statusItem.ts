// The way to the board, and the count of what needs the person.
import * as vscode from 'vscode';
import { count } from '../../core/base/text';
import { describeQueue } from '../../hub/queue/control';
import type { Editor } from '../editor';
import { statusOf } from './boardModel';

/** No event tells that a queue has started or ended. */
const LOOK_MS = 2000;

export function showBoardInStatusBar(editor: Editor): void {
  const { own, hub, views } = editor;
  const item = own(vscode.window.createStatusBarItem('agentOracle.board', vscode.StatusBarAlignment.Left, 1));
  item.name = 'Agent Oracle Board';
  item.command = 'agentOracle.openBoard';
  item.tooltip = 'Agent Oracle: open the board';

  function show(needs: number, isRunning: boolean): void {
    const needed = `${needs} ${needs === 1 ? 'needs' : 'need'} you`;
    const words = [isRunning && 'Queue running', needs > 0 && needed].filter(Boolean).join(', ') || 'Board';
    item.text = `$(${isRunning ? 'play-circle' : 'checklist'}) ${words}`;
    item.accessibilityInformation = { label: `Agent Oracle board: ${words}` };
    item.show();
    const tasks = views.get('tasks');
    if (tasks)
      tasks.badge = needs > 0 ? { value: needs, tooltip: `${count(needs, 'thing')} for you on the board` } : undefined;
  }

  let [isStale, isBusy, wasRunning] = [true, false, false];
  async function look(): Promise<void> {
    const projects = hub.isConnected && vscode.workspace.isTrusted ? (editor.workspaceProjects() ?? []) : [];
    const isRunning = (await Promise.all(projects.map(describeQueue))).some(Boolean);
    if (!isStale && isRunning === wasRunning) return;
    [isStale, wasRunning] = [projects.length === 0, isRunning];
    const all = await Promise.all(projects.map((project) => statusOf(editor, project)));
    show(all.flatMap(({ needsYou }) => needsYou).length, isRunning);
  }
  const timer = setInterval(() => {
    if (isBusy) return;
    isBusy = true;
    void look()
      .catch(() => (isStale = true))
      .finally(() => (isBusy = false));
  }, LOOK_MS);
  own({ dispose: () => clearInterval(timer) });
  editor.follow(['tasks', 'agents'], () => Promise.resolve((isStale = true)));
  show(0, false);
}
