import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { orStringified } from '../../base/operation';
import { busOperation, type BusContext } from '../context';
import { wakeWarning } from '../messages/wakeWarning';
import { HUMAN } from '../names';
import { agentAddress } from '../nameSchemas';
import { assertPermitted } from '../recordVersions';
import { scopeOf } from '../rooms/routing';
import { reviewComments } from './comments';
import { note } from './fields';
import { keepWork } from './keepWork';
import { assertMaySubmit } from './permissions';
import { describeSubmission } from './renderWork';
import { isOpen, type Task } from './task';
import { ownFolder } from './taskFolder';
import { taskId, verificationSchema } from './taskOperations';
import { requireTask } from './taskStore';
import { countSubmissions, currentTask, siteOf, wasReviewed, type TaskView } from './taskView';
import { branchSchema, MAX_LISTED_FILES, submissionSchema, workOf, type NewSubmission, type WorkPatch } from './work';

const agent = agentAddress.optional();

/** Keeps a submission's snapshot, and the one that the reviewer saw before it. */
function keepSubmission(
  { bus, request }: BusContext,
  task: Task,
  patch: Pick<WorkPatch, 'branch'>,
  given: NewSubmission,
  number: number,
) {
  const { submission: previous } = workOf(bus.sql, task);
  const submission = { ...given, number, ts: new Date(bus.now()).toISOString() };
  const seen = previous?.number !== number && wasReviewed(task) ? previous?.change : undefined;
  const reviewed = seen && { base: seen.base, tree: seen.tree };
  keepWork(
    bus,
    task,
    { ...patch, submission, reviewed, cancelled: null, checked: null, comparedWith: null },
    [],
    `${request} kept`,
  );
}

function assertApprovalIsOf({ id, submission }: TaskView, number: number | undefined): void {
  if (submission && submission.number !== number)
    throw new Refusal('resubmitted', `${id} has been submitted again since you looked at it.`, 'Review it again.');
}

/** Submitting and reviewing. The caller's own process does the looking at files, between a `prepare` and its step. */
export const reviewOperations = {
  /** Refuses what `submitTask` would even once the checks have passed, and says where to run those. */
  prepareSubmission: busOperation({
    input: z.object({ id: taskId, agent }),
    async run(context, { id, agent: actor }) {
      const scope = scopeOf(context, { actor, ids: [id] });
      await scope.requireCurrent();
      const task = requireTask(scope.bus.sql, id);
      const checklist = task.checklist.map((item) => ({ ...item, done: item.done || item.command !== undefined }));
      assertMaySubmit(scope.bus.sql, { ...task, checklist }, scope.actor());
      return { ...siteOf(context, scope, id, ownFolder(context, scope, actor)), agent: scope.actor() };
    },
  }),

  submitTask: busOperation({
    input: z.object({
      id: taskId,
      summary: z.string().trim().min(1).max(2000),
      agent,
      changedFiles: z.array(z.string()).max(MAX_LISTED_FILES).optional(),
      submission: submissionSchema.optional(),
      /** The task's own branch, if it has one, and else the one that is checked out. */
      branch: branchSchema.optional(),
      checkedOut: z.string().optional(),
    }),
    async run(context, { agent: actor, submission, branch, checkedOut, ...change }) {
      const { id } = change;
      const scope = scopeOf(context, { actor, ids: [id] });
      const task = requireTask(scope.bus.sql, id);
      const warning = wakeWarning(context, scope, task.createdBy);
      // Kept first, so that no reviewer finds the task without it. It counts only once the task has that many submissions.
      if (submission && isOpen(task))
        keepSubmission(context, task, { branch: branch ?? null }, submission, countSubmissions(task) + 1);
      await scope.write('submitTask', {
        ...change,
        ...(scope.room && { branch: checkedOut, commit: submission?.head }),
        findings: submission && describeSubmission(submission, branch?.target).join('\n'),
        folder: ownFolder(context, scope, actor),
      });
      return { ...currentTask(context, scope, id), warning };
    },
  }),

  /** Refuses what `closeTask` would, and says what was submitted. */
  prepareApproval: busOperation({
    input: z.object({ id: taskId, agent }),
    async run(context, { id, agent: actor }) {
      const scope = scopeOf(context, { actor, ids: [id] });
      await scope.requireCurrent();
      assertPermitted(scope.bus.sql, 'closeTask', { id, agent: scope.actor(), approved: true });
      return siteOf(context, scope, id);
    },
  }),

  closeTask: busOperation({
    input: z.object({
      id: taskId,
      approved: z.boolean(),
      byChecks: z.boolean().optional(),
      note,
      comments: orStringified(reviewComments).optional(),
      agent,
      /** The number of the submission that was looked at. */
      submission: z.int().optional(),
      /** For files that had changed since: what they are now, and how the checks went on them. */
      rechecked: z
        .object({ submission: submissionSchema, verifications: z.record(z.string(), verificationSchema) })
        .optional(),
    }),
    async run(context, { agent: actor, submission, rechecked, comments = [], ...change }) {
      const { id, approved } = change;
      const scope = scopeOf(context, { actor, ids: [id] });
      await scope.requireCurrent();
      const { task } = currentTask(context, scope, id);
      if (task.status === 'review' && (approved || submission !== undefined)) {
        assertPermitted(scope.bus.sql, 'closeTask', { ...change, agent: scope.actor() });
        assertApprovalIsOf(task, submission);
        if (approved && task.issue?.isStranger && (scope.actor() !== HUMAN || change.byChecks))
          throw new Refusal('not_permitted', `${id} is a stranger's issue, so only the user approves its work.`);
        if (rechecked && submission) keepSubmission(context, task, {}, rechecked.submission, submission);
      }
      const warning = wakeWarning(context, scope, approved ? undefined : task.assignee);
      await scope.write('closeTask', {
        ...change,
        comments: comments.length > 0 ? comments : undefined,
        verifications: rechecked?.verifications,
        awaitsMerge: (approved && task.target !== undefined && task.submission?.change !== undefined) || undefined,
      });
      return { ...currentTask(context, scope, id), warning };
    },
  }),
};
