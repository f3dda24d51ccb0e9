// The steps that end a review, for the page and for the commands.
import * as vscode from 'vscode';
import { asRefusal } from '../../core/base/errors';
import { HUMAN } from '../../core/bus/names';
import type { ReviewComment } from '../../core/bus/tasks/task';
import { listPaths } from '../../core/bus/tasks/renderWork';
import type { TaskView } from '../../core/bus/tasks/taskView';
import { mergeTask, type MergeOptions } from '../../core/work/merge';
import { closeChecked, driftOf } from '../../core/work/review';
import { showAdvice } from '../advice';
import { adviceOf } from '../buttons';
import type { Editor } from '../editor';
import { acknowledge } from '../sending';
import { confirm } from '../prompts';
import { sendComments } from './reviewComments';
import { openReview } from './reviewDocuments';
import { forgetReview, hasReadOnlyEarlier } from './reviewMemory';
import { settleTypedComments } from './typedComments';
import { withProgress, workIn } from './workspaceWork';

const MAX_NOTICES = 50;
const REVIEW = 'Review Changes';
const SQUASH = 'Squash Its Commits';

interface Outcome {
  approved: boolean;
  /** The one that the person was shown. */
  submission?: number;
  note?: string;
}

/** Comes before every approval. If the person chooses to read what is new, that is opened and the approval cancelled. */
export async function confirmIfUnseen(editor: Editor, task: TaskView): Promise<void> {
  if (task.status !== 'review' || !hasReadOnlyEarlier(editor, task)) return;
  const question = `${task.id} has been submitted with other changes since you opened them.`;
  if ((await confirm(question, REVIEW, 'Approve Them Unseen')) !== REVIEW) return;
  await openReview(editor, task);
  throw new vscode.CancellationError();
}

/** Sends the pending comments with it. */
export async function finishReview(editor: Editor, task: TaskView, outcome: Outcome): Promise<void> {
  if (outcome.approved) await confirmIfUnseen(editor, task);
  await settleTypedComments(editor, task);
  await sendComments(editor, task, (comments) => close(editor, task, outcome, comments));
  // The notice that asked for this review has been dealt with.
  if (task.createdBy === HUMAN && !task.roomFolder) await acknowledge(editor, task.messageIds.slice(-MAX_NOTICES));
}

/** Files that have changed since are approved only on the person's word, and once checked. */
async function close(editor: Editor, task: TaskView, { note, ...outcome }: Outcome, comments: ReviewComment[]) {
  const { id } = task;
  const review = { id, ...outcome, note: note?.trim() || undefined, comments };
  if (!outcome.approved || !(task.submission ?? task.hasChecks)) return editor.hub.call('closeTask', review);
  const work = workIn(editor, task.project);
  const { isOwn, own } = await driftOf(work, await work.hub.call('prepareApproval', { id }));
  const question = `The files of ${id} have changed since it was submitted${own.length > 0 ? `: ${listPaths(own)}` : ''}.`;
  if (isOwn) await confirm(question, task.hasChecks ? 'Run Checks and Approve' : 'Approve Them as They Are');
  return withProgress(work, `Approving ${id}`, (context) => closeChecked(context, review, { mayRunChecks: isOwn }));
}

/** `options.submission` is the one that the person was shown. */
export async function mergeInEditor(
  editor: Editor,
  task: TaskView,
  options: Omit<MergeOptions, 'id'> = {},
): Promise<void> {
  const { id, title, target = '' } = task;
  const merge = (more?: Partial<MergeOptions>) =>
    withProgress(workIn(editor, task.project), `Merging ${id}`, (work) => mergeTask(work, { ...options, ...more, id }));
  const { findings = [] } = await merge().catch(async (error: unknown) => {
    const { code, message, actions } = asRefusal(error);
    if (code !== 'new_secrets') throw error;
    const canSquash = actions.some(({ kind }) => kind === 'squashTask');
    const choice = await confirm(message, ...(canSquash ? [SQUASH] : []), 'Merge Them Too');
    return merge(choice === SQUASH ? { method: 'squash' } : { allowSecrets: true });
  });
  forgetReview(editor, task);
  showAdvice('Information', adviceOf(`${id} "${title}" is merged into ${target}.`, ...findings));
}
