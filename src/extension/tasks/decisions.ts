// The steps that end a review, for the page and for the commands.
import { asRefusal } from '../../core/base/errors';
import { HUMAN } from '../../core/bus/names';
import { listPaths } from '../../core/bus/tasks/renderWork';
import type { TaskView } from '../../core/bus/tasks/taskView';
import { mergeTask, type MergeOptions } from '../../core/work/merge';
import { closeChecked, driftOf } from '../../core/work/review';
import { showAdvice } from '../advice';
import { adviceOf } from '../buttons';
import type { Editor } from '../editor';
import { acknowledge } from '../sending';
import { confirm } from '../prompts';
import { pendingComments, setPendingComments } from './pendingComments';
import { keyOfTask } from './states';
import { withProgress, workIn } from './workspaceWork';

const MAX_NOTICES = 50;
const SQUASH = 'Squash Its Commits';

interface Outcome {
  approved: boolean;
  /** The one that the person was shown. */
  submission?: number;
  note?: string;
}

/** Sends the pending comments with it. Files that have changed since are approved only on the person's word, and once checked. */
export async function finishReview(editor: Editor, task: TaskView, { note, ...outcome }: Outcome): Promise<void> {
  const { id } = task;
  const review = {
    id,
    ...outcome,
    note: note?.trim() || undefined,
    comments: pendingComments(editor, keyOfTask(task)),
  };
  if (outcome.approved && (task.submission ?? task.hasChecks)) {
    const work = workIn(editor, task.project);
    const { isOwn, own } = await driftOf(work, await work.hub.call('prepareApproval', { id }));
    const question = `The files of ${id} have changed since it was submitted${own.length > 0 ? `: ${listPaths(own)}` : ''}.`;
    if (isOwn) await confirm(question, task.hasChecks ? 'Run Checks and Approve' : 'Approve Them as They Are');
    await withProgress(work, `Approving ${id}`, (context) => closeChecked(context, review, { mayRunChecks: isOwn }));
  } else await editor.hub.call('closeTask', review);
  setPendingComments(editor, keyOfTask(task), []);
  // The notice that asked for this review has been dealt with.
  if (task.createdBy === HUMAN && !task.roomFolder) await acknowledge(editor, task.messageIds.slice(-MAX_NOTICES));
}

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
  showAdvice('Information', adviceOf(`${id} "${title}" is merged into ${target}.`, ...findings));
}
