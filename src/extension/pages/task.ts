import * as vscode from 'vscode';
import { asRefusal } from '../../core/base/errors';
import { HUMAN } from '../../core/bus/names';
import { isOpen } from '../../core/bus/tasks/task';
import { findUnrunnableChecks, tickItem } from '../../core/work/checks';
import { getTask } from '../../core/work/inspect';
import type { TaskModel, TaskPage } from '../../webview/pages/task/contract';
import { showError } from '../advice';
import { buttonsFor } from '../buttons';
import type { Editor } from '../editor';
import { finishReview, mergeInEditor } from '../tasks/decisions';
import { removePendingComments } from '../tasks/pendingComments';
import { sendCommentsAsNotes } from '../tasks/reviewComments';
import { openReview } from '../tasks/reviewDocuments';
import { formModel, saveForm } from '../tasks/taskForm';
import { taskModel } from '../tasks/taskModel';
import { nextWaiting } from '../tasks/taskOrder';
import { startInTerminal } from '../tasks/terminals';
import { withProgress, workIn } from '../tasks/workspaceWork';
import { definePage } from './page';

/** No event tells that a file has changed in a worktree outside the workspace. */
const REFRESH_MS = 3000;
const MAX_RELATED = 50;

const taskOf = async ({ hub }: Editor, id: string) => (await hub.call('getTask', { id })).task;

async function loadTask(editor: Editor, id: string, showEarly?: (model: TaskModel) => void): Promise<TaskModel> {
  const { task, roomNote } = await editor.hub.call('getTask', { id });
  const ids = [task.parentId ?? [], task.dependsOn, task.subtasks.map((subtask) => subtask.id)].flat();
  const related = await Promise.all(ids.slice(0, MAX_RELATED).map((other) => taskOf(editor, other)));
  const warnings = roomNote ? [roomNote] : [];
  const surroundings = { related, warnings, next: await nextWaiting(editor, task.id) };
  const unchecked = taskModel(editor, task, surroundings);
  if (!vscode.workspace.isTrusted) return unchecked;

  showEarly?.(unchecked);
  const work = workIn(editor, task.project);
  if (isOpen(task) && !task.roomFolder) warnings.push(...findUnrunnableChecks(work, task, task.folder ?? work.folder));
  return taskModel(editor, (await getTask(work, id)).task, surroundings);
}

/** The merge box says why a task went back, for just as long as that is so. */
function keepUnlessSentBack(error: unknown): void {
  const { code, actions } = asRefusal(error);
  if (code !== 'sent_back') throw error;
  if (buttonsFor(actions).length > 0) showError(error);
}

export const taskPage = definePage<TaskPage>({
  name: 'task',
  title(model) {
    if (!model) return 'Task';
    if (model.kind === 'task') return `${model.id} ${model.title}`;
    return model.id ? `Edit ${model.id}` : 'New Task';
  },
  topics: ['tasks'],
  refreshEveryMs: REFRESH_MS,
  draftKey: (_, { kind, key }) => `${kind} ${key}`,
  project: (model) => (model.kind === 'task' ? model.folder : undefined),

  load(editor, { id, isForm, assignee }, showEarly): Promise<TaskPage['model']> {
    if (isForm || !id) return formModel(editor, id, assignee);
    const shown = taskPage.tabIn(editor)?.model;
    return loadTask(editor, id, shown?.kind === 'task' && shown.id === id ? undefined : showEarly);
  },

  actions: {
    async take({ editor, refresh }, { id, step, submission }) {
      // These are done here, so that what goes wrong stays on the page.
      if (step === 'mergeTask')
        await mergeInEditor(editor, await taskOf(editor, id), { submission }).catch(keepUnlessSentBack);
      else if (step === 'startTask') await startInTerminal(editor, await taskOf(editor, id), false);
      else await vscode.commands.executeCommand(`agentOracle.${step}`, { target: id });
      await refresh();
    },
    async runCheck({ editor }, { id, index }) {
      const work = workIn(editor, (await taskOf(editor, id)).project);
      // The item shows a failure itself, with its output.
      await withProgress(work, `Checking ${id}`, (context) => tickItem(context, { id, index, agent: HUMAN })).catch(
        (error: unknown) => {
          if (asRefusal(error).code !== 'check_failed') throw error;
        },
      );
    },
    openFile: async ({ editor }, { id, path }) => openReview(editor, await taskOf(editor, id), { path }),
    async addNote({ editor, saveDraft }, input) {
      await editor.hub.call('updateTask', input);
      saveDraft(undefined);
    },
    async close({ editor, saveDraft, refresh }, { id, ...outcome }) {
      await finishReview(editor, await taskOf(editor, id), outcome);
      saveDraft(undefined);
      await refresh();
    },
    async removeComment({ editor, model, refresh }, comment) {
      if (model) removePendingComments(editor, model.key, [comment]);
      await refresh();
    },
    async sendComments({ editor, refresh }, id) {
      await sendCommentsAsNotes(editor, await taskOf(editor, id));
      await refresh();
    },
    async save({ editor, model, saveDraft }, changed) {
      if (model?.kind !== 'form') return {};
      const outcome = await saveForm(editor, model, changed);
      if ('id' in outcome) saveDraft(undefined);
      return outcome;
    },
  },
});
