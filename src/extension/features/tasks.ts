import * as vscode from 'vscode';
import { abbreviate, oneLine } from '../../core/base/text';
import { renderVote } from '../../core/bus/tasks/render';
import { listPaths } from '../../core/bus/tasks/renderWork';
import { isOpen, type Status, type Task } from '../../core/bus/tasks/task';
import type { TaskView } from '../../core/bus/tasks/taskView';
import { cancelTask } from '../../core/work/cancel';
import type { MergeOptions } from '../../core/work/merge';
import { startTask } from '../../core/work/start';
import { showAdvice } from '../advice';
import { adviceOf } from '../buttons';
import type { Commands, Editor } from '../editor';
import { taskPage } from '../pages/task';
import { registerCommentThreads } from '../tasks/commentThreads';
import { finishReview, mergeInEditor } from '../tasks/decisions';
import { findTask } from '../tasks/findTask';
import { reviewCommentCommands } from '../tasks/reviewComments';
import { openReview, registerReviewDocuments, taskInActiveReview } from '../tasks/reviewDocuments';
import { stateOf, STATES } from '../tasks/states';
import { nextWaiting } from '../tasks/taskOrder';
import { startInTerminal, terminalOf } from '../tasks/terminals';
import { settleTypedComments, watchTypedComments } from '../tasks/typedComments';
import { withProgress, workIn } from '../tasks/workspaceWork';
import { removeWorktreeInEditor } from '../tasks/worktreeRemoval';
import { ask, chooseLabel, confirm } from '../prompts';
import { asText } from '../text';
import { clicked, type Row } from '../views/liveView';
import { chooseAgent } from './agents';

const ANYONE = { 'Anyone May Take It': '' };

/** What a command was given: an id, a row, or nothing. An editor's title gives a URI. */
type Target = string | vscode.Uri | (Row & { submission?: number }) | null | undefined;

export function registerTasks(editor: Editor): void {
  const { own, viewState } = editor;
  registerReviewDocuments(editor);
  registerCommentThreads(editor);
  watchTypedComments(editor);
  for (const event of [vscode.window.onDidOpenTerminal, vscode.window.onDidCloseTerminal])
    own(event(() => viewState.changed.fire()));
}

/** That of the row or notification that a command came from, or of the page or review in front. Else the person picks one. */
async function taskOf(editor: Editor, given: Target, status?: Status): Promise<TaskView> {
  const argument = clicked(given);
  const id = typeof argument === 'string' ? argument : argument instanceof vscode.Uri ? undefined : argument?.target;
  return (await editor.hub.call('getTask', { id: id ?? taskInFront(editor) ?? (await findTask(editor, status)) })).task;
}

function taskInFront(editor: Editor): string | undefined {
  const tab = taskPage.tabIn(editor);
  return tab?.isActive ? tab.model?.id : taskInActiveReview(editor);
}

const rowIn = (given: Target) => (typeof given === 'object' && given && 'contextValue' in given ? given : undefined);

/** The one that its row was drawn with, or else its latest. */
const shownSubmission = (given: Target, task: TaskView) => rowIn(given)?.submission ?? task.submission?.number;

/** Rows can shift under the pointer, so a step that is taken from one names its task first. */
const named = ({ id, title }: Task) => `${id}, "${abbreviate(oneLine(title), 100)}"`;

export const taskCommands: Commands = {
  ...reviewCommentCommands,
  findTask: async (editor) => taskPage.open(editor, { id: await findTask(editor) }),
  openTask: async (editor, given: Target) =>
    taskPage.open(editor, { id: given ? (await taskOf(editor, given)).id : await findTask(editor) }),
  createTask: (editor, row?: Row) =>
    taskPage.open(editor, { isForm: true, assignee: row?.contextValue?.startsWith('agent') ? row.target : undefined }),
  editTask: async (editor, given: Target) =>
    taskPage.open(editor, { id: (await taskOf(editor, given)).id, isForm: true }),

  async nextTask(editor) {
    const next = await nextWaiting(editor, taskInFront(editor));
    if (next) taskPage.open(editor, { id: next.id });
    else void vscode.window.showInformationMessage('No other task waits for a review or a merge.');
  },

  startTask: (editor, given: Target) => confirmStart(editor, given, false),
  startNewAgent: (editor, given: Target) => confirmStart(editor, given, true),
  removeWorktree: async (editor, given: Target) => removeWorktreeInEditor(editor, await taskOf(editor, given, 'done')),
  async restoreWorktree(editor, given: Target) {
    const { id, project } = await taskOf(editor, given);
    await withProgress(workIn(editor, project), `Preparing ${id}`, (work) =>
      startTask(work, { id, isLaunched: false }),
    );
  },
  async showTerminal(editor, given: Target) {
    const row = rowIn(given);
    const agent = row?.contextValue?.startsWith('agent') ? row.target : (await taskOf(editor, given)).assignee;
    const terminal = terminalOf(agent);
    if (!terminal) throw new Error('That agent has no terminal in this window.');
    terminal.show();
  },

  openChangedFiles: async (editor, given: Target) => openReview(editor, await taskOf(editor, given, 'review')),
  reviewNewChanges: async (editor, given: Target) =>
    openReview(editor, await taskOf(editor, given, 'review'), { sinceReview: true }),
  finishReview: openToFinishReview,
  rejectTask: openToFinishReview,

  async approveTask(editor, given: Target) {
    const task = await taskOf(editor, given, 'review');
    await confirm(`Approve ${named(task)}?`, 'Approve');
    await finishReview(editor, task, { approved: true, submission: shownSubmission(given, task) });
  },

  mergeTask: (editor, given: Target) => confirmMerge(editor, given, (target) => `into ${target}`, 'Merge'),
  mergeWithOwnChecks: (editor, given: Target) =>
    confirmMerge(editor, given, () => 'with only its own checks', 'Merge', { onlyOwnChecks: true }),
  markMerged: (editor, given: Target) =>
    confirmMerge(editor, given, () => 'only on record, since it was merged some other way', 'Mark as Merged', {
      alreadyMerged: true,
    }),

  async reassignTask(editor, given: Target) {
    const task = await taskOf(editor, given);
    const assignee = await chooseAgent(editor, asText(`Assign ${named(task)} to`), ANYONE);
    // It may have moved on while the person chose.
    const now = await taskOf(editor, task.id);
    const state = now.merge ? 'merged' : STATES[stateOf(now)].words.toLowerCase();
    if (!isOpen(now))
      await confirm(`Reopen ${named(now)} (${state})? To reassign it starts it over.`, 'Reopen and Reassign');
    await editor.hub.call('updateTask', { id: task.id, assignee });
  },

  async reopenTask(editor, given: Target) {
    const task = await taskOf(editor, given);
    await confirm(`Reopen ${named(task)}? Its checks must then pass again.`, 'Reopen');
    await editor.hub.call('updateTask', { id: task.id, status: 'pending' });
  },

  async cancelTask(editor, given: Target) {
    const task = await taskOf(editor, given);
    const { tasks } = await editor.hub.call('listTasks', { activeOnly: true, allProjects: true });
    const dependants = tasks.filter(({ dependsOn }) => dependsOn.includes(task.id)).map(named);
    const stranded =
      dependants.length > 0 ? ` These wait for it, and their owners will be told: ${listPaths(dependants)}.` : '';
    await confirm(`Cancel ${named(task)}?${stranded}`, 'Cancel Task');
    const { id, project, worktree } = task;
    if (!worktree || !vscode.workspace.isTrusted) {
      await editor.hub.call('updateTask', { id, status: 'cancelled' });
      return;
    }
    const { findings = [] } = await withProgress(workIn(editor, project), `Cancelling ${id}`, (work) =>
      cancelTask(work, { id }),
    );
    showAdvice('Information', adviceOf(`${id} is cancelled.`, ...findings));
  },

  async vote({ hub }, row: Row) {
    const { target: proposalId = '' } = clicked(row);
    const decision = await chooseLabel(['approve', 'reject', 'abstain'], 'Your vote');
    const justification = await ask('Why? (optional)');
    const outcome = await hub.call('vote', { proposalId, decision, justification });
    vscode.window.setStatusBarMessage(asText(renderVote(outcome), 200), 6000);
  },
};

async function openToFinishReview(editor: Editor, given: Target): Promise<void> {
  const task = await taskOf(editor, given, 'review');
  await settleTypedComments(editor, task);
  taskPage.open(editor, { id: task.id, focusesNote: true });
}

async function confirmStart(editor: Editor, given: Target, isFresh: boolean): Promise<void> {
  const task = await taskOf(editor, given);
  if (rowIn(given)) await confirm(`Start ${isFresh ? 'a new' : 'an'} agent on ${named(task)}?`, 'Start');
  await startInTerminal(editor, task, isFresh);
}

async function confirmMerge(
  editor: Editor,
  given: Target,
  how: (target: string) => string,
  action: string,
  options?: Omit<MergeOptions, 'id'>,
) {
  const task = await taskOf(editor, given, 'done');
  await confirm(`Merge ${named(task)}, ${how(task.target ?? 'its target')}?`, action);
  await mergeInEditor(editor, task, { ...options, submission: shownSubmission(given, task) });
}
