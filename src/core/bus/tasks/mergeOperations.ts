import { relative } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { isKnownName, sessionsOf } from '../agents/agents';
import { generateName } from '../agents/generateName';
import { busOperation, type BusContext } from '../context';
import { HUMAN, POSTMASTER } from '../names';
import { agentAddress, agentName } from '../nameSchemas';
import { scopeOf } from '../rooms/routing';
import { localScope } from '../scope';
import { jobSchema } from './job';
import { keepWork } from './keepWork';
import { assertAccepted, assertMay, MERGE, REASSIGN, START, type TaskAction } from './permissions';
import { isFinished, isOpen, type Task } from './task';
import { taskId, verificationSchema } from './taskOperations';
import { findTask, requireTask, selectTasks } from './taskStore';
import { currentTask, siteOf } from './taskView';
import { branchSchema, cancelledSchema, madeSchema, workOf } from './work';

const step = z.object({ id: taskId, agent: agentAddress.optional() });
const mergeStep = step.extend({ submission: z.int().optional() });
const verifications = z.record(z.string(), verificationSchema);

/** Throws unless the caller may take this step on a task of the local bus. */
function prepare(context: BusContext, { id, agent: actor }: z.output<typeof step>, action: (task: Task) => TaskAction) {
  const scope = scopeOf(context, { actor, ids: [id] });
  if (scope.room) {
    const cure = 'Its assignee can take it in a worktree of its own, and hand over the branch through your git remote.';
    throw new Refusal('in_room', `${id} is a room's task, which is neither started nor merged from here.`, cure);
  }
  const site = siteOf(context, scope, id);
  const agent = scope.actor();
  assertMay(site.task, agent, action(site.task));
  return { ...site, agent };
}

/** A task that is submitted or approved is not started again, but the worktree that it has lost can be put back. */
const startAction = (task: Task): TaskAction =>
  task.status === 'review' || task.awaitsMerge ? { ...START, from: [task.status] } : START;

/** With `submission`, it is refused unless that is still the one which is approved. */
function prepareMerge(context: BusContext, input: z.output<typeof mergeStep>) {
  const { task, work, agent } = prepare(context, input, () => MERGE);
  const { branch, submission } = work;
  if (!branch || !submission?.change) {
    const reason = branch
      ? (submission?.problem ?? 'It has no snapshot.')
      : 'Its work is in the checkout that it shared.';
    throw new Refusal('no_branch', `${task.id} has no branch of its own to merge.`, reason);
  }
  if (submission.number !== (input.submission ?? submission.number))
    throw new Refusal('resubmitted', `${task.id} was submitted again during the merge.`, 'Merge it again.');
  // Each with its folder from the top of a checkout.
  const otherChecks = mergedSince(context, task).flatMap(({ id, checklist, folder }) =>
    checklist.flatMap(({ command }) => (command ? [{ id, command, folder }] : [])),
  );
  return {
    task,
    agent,
    otherChecks,
    work: { ...work, branch, submission: { ...submission, change: submission.change } },
  };
}

export type MergeSite = ReturnType<typeof prepareMerge>;

/** The tasks that went into the same target since this one was made. Its worker may never have seen them. */
function mergedSince({ bus: { sql } }: BusContext, task: Task) {
  const target = workOf(sql, task).branch?.target;
  const where = `+status = 'done' AND +project IS ? AND document ->> '$.merge.ts' > ?`;
  return selectTasks(sql, where, task.project, task.createdAt).flatMap((other) => {
    const { id, checklist, merge } = other;
    const { branch, submission } = workOf(sql, other);
    if (!merge || !submission || !branch || branch.target !== target) return [];
    const paths = submission.change?.files.flatMap(({ path, oldPath }) => (oldPath ? [oldPath, path] : [path])) ?? [];
    return [{ id, checklist, commit: merge.commit, paths, folder: relative(branch.worktree, submission.folder) }];
  });
}

/** Starting and merging. Git's part is done by the caller's own process, between a `prepare` and its step. */
export const mergeOperations = {
  prepareStart: busOperation({
    input: step.extend({
      assignee: agentName.optional(),
      isFresh: z.boolean().default(false),
      job: jobSchema.optional(),
    }),
    run(context, { assignee, isFresh, job, ...input }) {
      const { bus, registry } = context;
      const site = prepare(context, input, startAction);
      const { id, waitingFor, project } = site.task;
      assertAccepted(site.task);
      // The queue builds on what a dependency has submitted.
      if (
        isOpen(site.task) &&
        waitingFor.length > 0 &&
        !job &&
        waitingFor.some((other) => !site.work.stackedOn?.[other])
      ) {
        const cancelled = waitingFor.find((other) => findTask(bus.sql, other)?.status === 'cancelled');
        const cure = cancelled
          ? `${cancelled} was cancelled, so reopen that, or give ${id} other dependencies.`
          : 'Start it when they are done, and merged if they have a branch.';
        throw new Refusal('not_ready', `${id} waits for ${waitingFor.join(', ')}.`, cure);
      }
      if (assignee === HUMAN || assignee === POSTMASTER)
        throw new Refusal('name_reserved', `"${assignee}" is no agent's name.`, 'Choose another.');
      const kept = isFresh || site.task.assignee === HUMAN ? undefined : site.task.assignee;
      const worker = assignee ?? kept ?? generateName(project, (name) => isKnownName(bus.sql, name));
      const sessions = isFresh ? [] : [...sessionsOf(bus.sql, worker), ...[site.work.job?.session ?? []].flat()];
      return { ...site, worker, sessions, isWorkerRunning: registry.holderOf(worker) !== undefined };
    },
  }),

  startTask: busOperation({
    input: step.extend({
      assignee: agentName,
      isLaunched: z.boolean(),
      branch: branchSchema,
      folder: z.string(),
      made: madeSchema.optional(),
      job: jobSchema.optional(),
    }),
    run(context, input) {
      const { bus, request } = context;
      const { task, agent } = prepare(context, input, () => START);
      // It may have been answered, blocked or taken over while its worktree was made.
      if (input.job && task.status === 'blocked') throw new Refusal('withdrawn', `${task.id} is blocked.`);
      const registration = { name: input.assignee, named: true, project: task.project, branch: input.branch.name };
      bus.commit('register', registration, `${request} registered`);
      bus.commit('startTask', { ...input, agent }, request);
      return currentTask(context, localScope(context), task.id);
    },
  }),

  prepareMerge: busOperation({ input: mergeStep, run: prepareMerge }),

  mergedSince: busOperation({
    input: z.object({ id: taskId }),
    run: (context, { id }) =>
      mergedSince(context, requireTask(scopeOf(context, { ids: [id] }).bus.sql, id)).map(
        ({ checklist, ...other }) => other,
      ),
  }),

  /** Before the branch is moved to it, so that no kill leaves one of ours that passes for the worker's. */
  noteOwnCommit: busOperation({
    input: z.object({ id: taskId, commit: z.string() }),
    run(context, { id, commit }) {
      const task = requireTask(scopeOf(context, { ids: [id] }).bus.sql, id);
      keepWork(context.bus, task, { ownCommits: [...(workOf(context.bus.sql, task).ownCommits ?? []), commit] });
    },
  }),

  /** The last word before the target moves. Refused if the approval no longer stands. */
  confirmMerge: busOperation({
    input: mergeStep.extend({ commit: z.string(), approved: z.string().optional(), verifications }),
    run(context, { commit, approved, verifications, ...input }) {
      keepWork(context.bus, prepareMerge(context, input).task, { checked: { commit, verifications }, approved });
    },
  }),

  returnTask: busOperation({
    input: step.extend({
      reason: z.string(),
      detail: z.string(),
      evidence: z.string().optional(),
      verifications: verifications.optional(),
      /** For what was said on its pull request: the ids of the comments among that. */
      told: z.array(z.string()).optional(),
    }),
    run(context, { told, ...input }) {
      // A resend finds it sent back already.
      if (!requireTask(context.bus.sql, input.id).awaitsMerge) return;
      const { agent, work } = prepareMerge(context, input);
      const pullRequest = told &&
        work.pullRequest && { ...work.pullRequest, told: [...(work.pullRequest.told ?? []), ...told] };
      const feedback = pullRequest && { isFeedback: true, work: { pullRequest } };
      context.bus.commit('returnTask', { ...input, ...feedback, agent }, context.request);
    },
  }),

  /** That the target holds a task's work is a fact, which anyone may find. Only to say so without proof takes `agent`. */
  recordMerge: busOperation({
    input: z.object({
      id: taskId,
      commit: z.string(),
      agent: agentAddress.optional(),
      pullRequest: z.string().optional(),
    }),
    run(context, { id, commit, agent = POSTMASTER, pullRequest }) {
      const { bus, request } = context;
      const task = requireTask(bus.sql, id);
      const { checked } = workOf(bus.sql, task);
      const verifications = checked?.commit === commit && !pullRequest ? checked.verifications : undefined;
      if (pullRequest ? !isFinished(task) : task.awaitsMerge)
        bus.commit('mergeTask', { id, agent, commit, verifications, pullRequest }, request);
    },
  }),

  recordUnmerged: busOperation({
    input: z.object({ id: taskId, comparedWith: z.string() }),
    run: ({ bus }, { id, comparedWith }) => keepWork(bus, requireTask(bus.sql, id), { comparedWith }),
  }),

  prepareCancel: busOperation({
    input: step,
    run(context, { id, agent: actor }) {
      const scope = scopeOf(context, { actor, ids: [id] });
      const { task } = currentTask(context, scope, id);
      assertMay(task, scope.actor(), REASSIGN);
      if (task.status === 'done' && isFinished(task))
        throw new Refusal('wrong_state', `${id} is ${task.merge ? 'merged' : 'done'}, so there is nothing to cancel.`);
      return { task };
    },
  }),

  keepCancelled: busOperation({
    input: z.object({ id: taskId, cancelled: cancelledSchema }),
    run: ({ bus }, { id, cancelled }) => keepWork(bus, requireTask(bus.sql, id), { cancelled }),
  }),

  agentsIn: busOperation({
    input: z.object({ worktree: z.string() }),
    run: ({ registry }, { worktree }) =>
      registry
        .agents()
        .filter(({ place, placesByName }) => [place, ...placesByName.values()].some((at) => at?.worktree === worktree))
        .map(({ name = 'an agent' }) => name),
  }),

  forgetWorktree: busOperation({
    input: z.object({ id: taskId }),
    run: ({ bus }, { id }) => keepWork(bus, requireTask(bus.sql, id), { made: null, isRemoved: true }),
  }),
};
