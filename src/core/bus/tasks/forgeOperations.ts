// Stores what a caller has learnt from a forge, or done there. The hub never talks to one.
import * as z from 'zod';
import { busOperation } from '../context';
import { agentAddress } from '../nameSchemas';
import { localScope } from '../scope';
import { assertChecksParse } from './checklist';
import { keepWork } from './keepWork';
import { issueSchema, pullRequestSchema } from './pullRequest';
import { noteOrigin, taskId, taskOperations } from './taskOperations';
import { requireTask, selectTasks } from './taskStore';
import { currentTask } from './taskView';
import { workOf } from './work';

/** As on GitHub. */
const MAX_ISSUE_CHARS = 65_536;

export const forgeOperations = {
  /** An issue that has a task here already gets no second one. */
  importIssue: busOperation({
    input: taskOperations.createTask.input
      .pick({ title: true, checklist: true, budget: true, minutes: true, parentId: true, dependsOn: true })
      .extend({
        description: z
          .string()
          .max(2 * MAX_ISSUE_CHARS)
          .optional(),
        issue: issueSchema.omit({ isAccepted: true }),
        createdBy: agentAddress.optional(),
      }),
    run(context, { createdBy: actor, checklist = [], dependsOn = [], budget, ...draft }) {
      const { bus, place, request } = context;
      const scope = localScope(context, actor);
      const project = place?.project;
      const [known] = selectTasks(
        bus.sql,
        `document ->> '$.issue.url' = ? AND +project IS ?`,
        draft.issue.url,
        project,
      );
      if (known) return { ...currentTask(context, scope, known.id).task, isNew: false };
      assertChecksParse(checklist);
      const fields = { checklist, dependsOn, project, createdBy: scope.actor(), budgetUsd: budget || undefined };
      const { task } = currentTask(context, scope, bus.commit('createTask', { ...draft, ...fields }, request));
      noteOrigin(context, task);
      return { ...task, isNew: true };
    },
  }),

  /** From then on its target is that of `remote`. */
  keepPullRequest: busOperation({
    input: z.object({ id: taskId, pullRequest: pullRequestSchema.nullable(), remote: z.string().optional() }),
    run({ bus }, { id, pullRequest, remote }) {
      const task = requireTask(bus.sql, id);
      const { branch } = workOf(bus.sql, task);
      keepWork(bus, task, { pullRequest, branch: branch && remote ? { ...branch, remote } : undefined });
    },
  }),
};
