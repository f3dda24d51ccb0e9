import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { orStringified, splitCommaList } from '../../base/operation';
import { findAgent } from '../agents/agents';
import { busOperation, type BusContext } from '../context';
import { wakeWarning } from '../messages/wakeWarning';
import { recipientWarning } from '../messages/recipientWarning';
import { agentAddress, assigneeAddress } from '../nameSchemas';
import { assertPermitted } from '../recordVersions';
import { readById, scopeOf } from '../rooms/routing';
import type { BusScope } from '../scope';
import { assertChecksParse, checklistItem } from './checklist';
import { consequencesOf } from './consequences';
import { budget, description, MAX_ITEMS, minutes, note, title } from './fields';
import { keepWork } from './keepWork';
import { noteRepository } from './movedRepositories';
import { assertAccepted } from './permissions';
import { STATUSES, type Task } from './task';
import { taskFolderOf, ownFolder } from './taskFolder';
import { listTasks } from './taskList';
import { dependantsOf, findTask, itemOf, requireTask } from './taskStore';
import { currentTask, type TaskView } from './taskView';

export const taskId = z.string().trim().min(1);
const ids = orStringified(z.array(taskId).max(50), splitCommaList);
const checklist = orStringified(z.array(checklistItem).max(MAX_ITEMS)).optional();
const agent = agentAddress.optional();

export const verificationSchema = z.object({
  exitCode: z.int(),
  files: z.string().optional(),
  folder: z.string().optional(),
  output: z.string(),
  commit: z.string().optional(),
});

function assertMayHaveBudget({ room }: BusScope, usd: number | undefined): void {
  if (!room || usd === undefined) return;
  const message = "A room's task cannot have a budget: its members spend on their own machines.";
  throw new Refusal('invalid_argument', message, 'Leave out the budget.');
}

/** The old checklist call named nobody. It is the assignee's, unless the caller is plainly someone else. */
function defaultTicker({ bus, registry, caller }: BusContext, id: string): string | undefined {
  const assignee = findTask(bus.sql, id)?.assignee;
  const connection = registry.connectionOf(caller);
  if (!assignee || registry.refusalToActAs(caller, assignee)) return undefined;
  const hasChosenName = findAgent(bus.sql, connection?.name ?? '')?.named === 1;
  return hasChosenName && registry.holderOf(assignee) !== connection ? undefined : assignee;
}

/** Names the tasks that a cancellation leaves waiting. */
function leftBehindBy({ bus }: BusScope, task: Task): string | undefined {
  const waiting = dependantsOf(bus.sql, task.id).map(({ id }) => id);
  if (waiting.length === 0) return undefined;
  return `These wait for ${task.id} until their dependencies are changed, and their owners are told: ${waiting.join(', ')}.`;
}

export function noteOrigin(context: BusContext, task: Task): void {
  const { project, worktree, branch } = context.place ?? {};
  if (worktree && branch) keepWork(context.bus, task, { origin: { worktree, branch } });
  if (project) noteRepository(context, project);
}

export const taskOperations = {
  createTask: busOperation({
    input: z.object({
      title,
      description,
      assignee: assigneeAddress.optional(),
      checklist,
      dependsOn: ids.optional(),
      parentId: taskId.optional(),
      budget,
      minutes,
      createdBy: agent,
    }),
    async run(context, { checklist = [], dependsOn = [], createdBy: actor, budget: usd, ...draft }) {
      assertChecksParse(checklist);
      const scope = scopeOf(context, { actor, names: [draft.assignee], ids: [draft.parentId, ...dependsOn] });
      assertMayHaveBudget(scope, usd ?? draft.minutes);
      const price = wakeWarning(context, scope, draft.assignee);
      const project = context.place?.project;
      const id = await scope.write('createTask', {
        ...draft,
        checklist,
        dependsOn,
        project,
        budgetUsd: usd || undefined,
      });
      const { task } = currentTask(context, scope, id);
      noteOrigin(context, task);
      const { createdBy, assignee = createdBy } = task;
      return {
        task,
        warning: assignee === createdBy ? undefined : (recipientWarning(context, scope, createdBy, assignee) ?? price),
      };
    },
  }),

  listTasks,

  getTask: busOperation({
    input: z.object({ id: taskId }),
    run: (context, { id }) => readById(context, id, (scope) => ({ found: true, ...currentTask(context, scope, id) })),
  }),

  updateTask: busOperation({
    input: z.object({
      id: taskId,
      title: title.optional(),
      description,
      status: z.enum(STATUSES).optional(),
      note,
      assignee: z
        .string()
        .pipe(z.union([z.literal(''), assigneeAddress], 'must be a name, or empty for nobody'))
        .optional(),
      dependsOn: ids.optional(),
      checklist,
      budget,
      minutes,
      agent,
    }),
    async run(context, { id, agent: actor, budget: budgetUsd, ...given }) {
      const change = { ...given, budgetUsd };
      const { note: text, ...fields } = change;
      if (!text && Object.values<unknown>(fields).every((value) => value === undefined))
        throw new Refusal(
          'invalid_argument',
          'Give a note, status, assignee, dependsOn, title, description, checklist or budget.',
        );
      assertChecksParse(change.checklist);
      const scope = scopeOf(context, { actor, names: [change.assignee], ids: [id, ...(change.dependsOn ?? [])] });
      assertMayHaveBudget(scope, budgetUsd ?? change.minutes);
      await scope.requireCurrent();
      // For an id that names none, the write says what is wrong with it.
      const before = findTask(scope.bus.sql, id);
      if (before && (change.assignee || change.status === 'in_progress')) assertAccepted(before);
      const warning =
        before && change.status === 'cancelled'
          ? leftBehindBy(scope, before)
          : wakeWarning(context, scope, change.assignee);
      const consequences = before ? consequencesOf(scope.bus.sql, before, { id, agent: scope.actor(), ...change }) : {};
      await scope.write('updateTask', { id, ...change, ...consequences, folder: ownFolder(context, scope, actor) });
      const { task } = currentTask(context, scope, id);
      const hasBegun =
        task.assignee !== before?.assignee || (before?.status === 'pending' && task.status === 'in_progress');
      return { task, warning, hasBegun: hasBegun || undefined };
    },
  }),

  /** For an item with a command, the first call only says what to run and where. The second brings the outcome. */
  tickTask: busOperation({
    input: z.object({
      id: taskId,
      index: z.int().min(0),
      done: z.boolean().default(true),
      agent,
      verification: verificationSchema.optional(),
      /** What was run, since the checklist may have been edited meanwhile. */
      command: z.string().optional(),
    }),
    async run(
      context,
      { agent: actor, command: ran, ...change },
    ): Promise<{ task: TaskView; toRun?: { command: string; folder?: string } }> {
      const { id } = change;
      const scope = scopeOf(context, { actor: actor ?? defaultTicker(context, id), ids: [id] });
      if (change.done && !change.verification) {
        await scope.requireCurrent();
        const { task } = currentTask(context, scope, id);
        const { command } = itemOf(task, change.index);
        if (command !== undefined) {
          // Nothing is run for a caller whose pass would be refused.
          const passed = { ...change, agent: scope.actor(), verification: { exitCode: 0, output: '' } };
          assertPermitted(scope.bus.sql, 'tickTask', passed);
          return {
            task,
            toRun: { command, folder: taskFolderOf(context, scope, task, ownFolder(context, scope, actor)) },
          };
        }
      }
      if (ran !== undefined && requireTask(scope.bus.sql, id).checklist[change.index]?.command !== ran)
        throw new Refusal(
          'wrong_state',
          `The checklist of ${id} changed while its check ran.`,
          'Look at the task again.',
        );
      await scope.write('tickTask', { ...change, folder: ownFolder(context, scope, actor) });
      return currentTask(context, scope, id);
    },
  }),
};
