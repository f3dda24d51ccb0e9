import * as vscode from 'vscode';
import { count } from '../../core/base/text';
import type { Status } from '../../core/bus/tasks/task';
import type { Editor } from '../editor';
import { STAYS_OPEN } from '../prompts';
import { asFacts, asText, icon } from '../text';
import { stateOf, STATES } from './states';

const MAX_FOUND = 100;

/** Asks the hub at each keystroke, since a task is found by all its words and not only by its title. */
export function findTask(editor: Editor, status?: Status): Promise<string> {
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { id?: string }>();
  Object.assign(picker, STAYS_OPEN, { placeholder: 'Words of a task, in any order' });
  const search = async (words: string) => {
    const { tasks, count: total } = await editor.hub.call('listTasks', {
      search: words.slice(0, 200).trim() || undefined,
      status,
      latest: MAX_FOUND,
      allProjects: true,
      projects: editor.projects(),
    });
    if (words !== picker.value) return;
    picker.title = total > tasks.length ? `The latest ${tasks.length} of ${total} tasks` : count(total, 'task');
    picker.items = tasks.reverse().map((task) => ({
      id: task.id,
      label: asText(task.title),
      alwaysShow: true,
      iconPath: icon(STATES[stateOf(task)].icon[0]),
      description: asFacts([task.id, STATES[stateOf(task)].words, task.assignee]),
    }));
  };
  return new Promise<string>((resolve, reject) => {
    picker.onDidChangeValue((words) => void search(words).catch(reject));
    picker.onDidAccept(() => picker.selectedItems[0]?.id && resolve(picker.selectedItems[0].id));
    picker.onDidHide(() => reject(new vscode.CancellationError()));
    picker.show();
    search('').catch(reject);
  }).finally(() => picker.dispose());
}
