import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { orStringified, splitCommaList } from '../../base/operation';
import { splitCommand } from '../../workspace/commandLine';
import { findAgent } from '../agents/agents';
import { busOperation, type BusContext } from '../context';
import { wakePrice } from '../messages/coldWakes';
import { recipientWarning } from '../messages/recipientWarning';
import { agentAddress, assigneeAddress } from '../nameSchemas';
import { assertPermitted } from '../recordVersions';
import { mailboxesOf, readById, refreshAll, scopeOf, scopesInView } from '../rooms/routing';
import type { BusScope } from '../scope';
import { STATUSES, type Task } from './task';
import { ACTIVE, findTask, isReady, itemOf, requireTask, selectTasks, unmetDependencies } from './taskStore';

export const taskId = z.string().trim().min(1);
const ids = orStringified(z.array(taskId).max(50), splitCommaList);
const itemText = z.string().trim().min(1).max(500);
const checklistItem = z.union(
  [
    itemText.transform((text) => ({ text, command: undefined })),
    z.object({ text: itemText, command: z.string().max(1000).optional() }),
  ],
  'must be text or {text, command}',
);
const title = z.string().trim().min(1).max(200);
const description = z.string().max(5000).optional();
const note = z.string().max(2000).optional();
const agent = agentAddress.optional();
const budget = z.number().min(0).optional().describe('USD');

/** A task with what depends on other tasks. */
function viewOf({ bus: { sql }, room, spentOn }: BusScope, task: Task) {
  const subtasks = selectTasks(sql, 'parent = ?', task.id).map(({ id, status }) => ({ id, status }));
  const spentUsd = spentOn(task.id);
  return { ...task, waitingFor: unmetDependencies(sql, task), subtasks, roomFolder: room?.folder, spentUsd };
}

export type TaskView = ReturnType<typeof viewOf>;

const currentTask = (scope: BusScope, id: string) => ({ task: viewOf(scope, requireTask(scope.bus.sql, id)) });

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

/** The folder of the call, if it is the acting agent's own. A script, the person or a stand-in may be anywhere. */
function ownFolder({ registry, caller }: BusContext, scope: BusScope, givenName?: string): string | undefined {
  const [actor, connection] = [scope.actor(), registry.connectionOf(caller)];
  return connection && (givenName ?? connection.name) === actor ? scope.place?.root : undefined;
}

/** Where a task's checks run: in the place of its assignee's own call, or else where the assignee last worked on it. */
const checkFolder = (context: BusContext, scope: BusScope, task: Task, givenName?: string) =>
  ownFolder(context, scope, givenName) ??
  task.folder ??
  context.registry.placeOf(task.assignee ?? '')?.root ??
  scope.place?.root;

/** A task with no project, as an imported one or a room's is, belongs to all. */
const listTasks = busOperation({
  input: z.object({
    assignee: agent,
    createdBy: agent,
    status: z.enum(STATUSES).optional(),
    activeOnly: z.boolean().default(false),
    ready: z.boolean().default(false),
    allProjects: z.boolean().default(false),
    /** For the editor: its several projects, and how many of the tasks it shows. */
    projects: z.array(z.string()).optional(),
    latest: z.int().min(1).optional(),
    /** For `oracle team`: only the tasks of this member's room. */
    member: agent,
  }),
  async run(context, { assignee, createdBy, status, activeOnly, ready, allProjects, projects, latest, member }) {
    const scopes = member
      ? [scopeOf(context, { actor: member })]
      : scopesInView(context, projects ?? (allProjects ? 'all' : undefined));
    const note = await refreshAll(scopes);
    // An agent that asks for its own tasks means those that it has as a room's member too.
    const namesOf = (name?: string) => name && [name, ...mailboxesOf(context, name).map((box) => box.name)];
    const own = allProjects || !context.place ? undefined : [context.place.project];
    const lists = [namesOf(assignee), namesOf(createdBy), projects ?? own].map((list) => list && JSON.stringify(list));
    const among = (column: string, n: number) => `(?${n} IS NULL OR ${column} IN (SELECT value FROM json_each(?${n})))`;
    const where = `${among('assignee', 1)} AND ${among('created_by', 2)} AND (project IS NULL OR ${among('project', 3)})
      AND (?4 IS NULL OR status = ?4) AND ${activeOnly || ready ? ACTIVE : 'true'}`;
    const shown = latest
      ? `id IN (SELECT id FROM tasks WHERE ${where} ORDER BY updated_at DESC LIMIT ${latest})`
      : where;
    const tasks = scopes
      .flatMap((scope) =>
        selectTasks(scope.bus.sql, shown, ...lists, status)
          .filter((task) => !ready || isReady(scope.bus.sql, task))
          .map((task) => viewOf(scope, task)),
      )
      .sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
    if (!latest) return { count: tasks.length, tasks, ...note };
    const totalIn = ({ bus }: BusScope) =>
      bus.sql.number(`SELECT count(*) FROM tasks WHERE ${where}`, ...lists, status);
    return { count: scopes.reduce((sum, scope) => sum + totalIn(scope), 0), tasks: tasks.slice(-latest), ...note };
  },
});

export const taskOperations = {
  createTask: busOperation({
    input: z.object({
      title,
      description,
      assignee: assigneeAddress.optional(),
      checklist: orStringified(z.array(checklistItem).max(50)).optional(),
      dependsOn: ids.optional(),
      parentId: taskId.optional(),
      budget,
      createdBy: agent,
    }),
    async run(context, { checklist = [], dependsOn = [], createdBy: actor, budget: usd, ...draft }) {
      for (const { command } of checklist) if (command !== undefined) splitCommand(command);
      const scope = scopeOf(context, { actor, names: [draft.assignee], ids: [draft.parentId, ...dependsOn] });
      assertMayHaveBudget(scope, usd);
      const price = wakePrice(context, scope, draft.assignee);
      const project = context.place?.project;
      const id = await scope.write('createTask', {
        ...draft,
        checklist,
        dependsOn,
        project,
        budgetUsd: usd || undefined,
      });
      const { task } = currentTask(scope, id);
      const { createdBy, assignee = createdBy } = task;
      return {
        task,
        warning: assignee === createdBy ? undefined : (recipientWarning(context, scope, createdBy, assignee) ?? price),
      };
    },
  }),

  listTasks,
  /** Its name for the `oracle team` of the first release. */
  roomTasks: listTasks,

  getTask: busOperation({
    input: z.object({ id: taskId }),
    run: (context, { id }) => readById(context, id, (scope) => ({ found: true, ...currentTask(scope, id) })),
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
      budget,
      agent,
    }),
    async run(context, { id, agent: actor, budget: budgetUsd, ...given }) {
      const change = { ...given, budgetUsd };
      const { note: text, ...fields } = change;
      if (!text && Object.values<unknown>(fields).every((value) => value === undefined))
        throw new Refusal(
          'invalid_argument',
          'Give a note, status, assignee, dependsOn, title, description or budget.',
        );
      const scope = scopeOf(context, { actor, names: [change.assignee], ids: [id, ...(change.dependsOn ?? [])] });
      assertMayHaveBudget(scope, budgetUsd);
      const warning = wakePrice(context, scope, change.status === 'cancelled' ? undefined : change.assignee);
      await scope.write('updateTask', { id, ...change, folder: ownFolder(context, scope, actor) });
      return { ...currentTask(scope, id), warning };
    },
  }),

  /** For an item with a command, the first call only says what to run and where. The second brings the outcome. */
  tickTask: busOperation({
    input: z.object({
      id: taskId,
      index: z.int().min(0),
      done: z.boolean().default(true),
      agent,
      verification: z
        .object({ exitCode: z.int(), files: z.string().optional(), folder: z.string().optional(), output: z.string() })
        .optional(),
    }),
    async run(
      context,
      { agent: actor, ...change },
    ): Promise<{ task: TaskView; toRun?: { command: string; folder?: string } }> {
      const { id } = change;
      const scope = scopeOf(context, { actor: actor ?? defaultTicker(context, id), ids: [id] });
      if (change.done && !change.verification) {
        await scope.requireCurrent();
        const { task } = currentTask(scope, id);
        const { command } = itemOf(task, change.index);
        if (command !== undefined) {
          // Nothing is run for a caller whose pass would be refused.
          const passed = { ...change, agent: scope.actor(), verification: { exitCode: 0, output: '' } };
          assertPermitted(scope.bus.sql, 'tickTask', passed);
          return { task, toRun: { command, folder: checkFolder(context, scope, task, actor) } };
        }
      }
      await scope.write('tickTask', { ...change, folder: ownFolder(context, scope, actor) });
      return currentTask(scope, id);
    },
  }),

  /** Refuses what `submitTask` would, and says where to check that the verified items still hold. */
  prepareSubmission: busOperation({
    input: z.object({ id: taskId, agent }),
    async run(context, { id, agent: actor }) {
      const scope = scopeOf(context, { actor, ids: [id] });
      await scope.requireCurrent();
      const task = requireTask(scope.bus.sql, id);
      assertPermitted(scope.bus.sql, 'submitTask', { id, agent: scope.actor(), summary: '' });
      return { task, agent: scope.actor(), folder: checkFolder(context, scope, task, actor) };
    },
  }),

  submitTask: busOperation({
    input: z.object({
      id: taskId,
      summary: z.string().trim().min(1).max(2000),
      agent,
      changedFiles: z.array(z.string()).max(500).optional(),
    }),
    async run(context, { agent: actor, ...change }) {
      const scope = scopeOf(context, { actor, ids: [change.id] });
      const warning = wakePrice(context, scope, findTask(scope.bus.sql, change.id)?.createdBy);
      await scope.write('submitTask', { ...change, folder: ownFolder(context, scope, actor) });
      return { ...currentTask(scope, change.id), warning };
    },
  }),

  closeTask: busOperation({
    input: z.object({ id: taskId, approved: z.boolean(), note, agent }),
    async run(context, { agent: actor, ...change }) {
      const scope = scopeOf(context, { actor, ids: [change.id] });
      const woken = change.approved ? undefined : findTask(scope.bus.sql, change.id)?.assignee;
      const warning = wakePrice(context, scope, woken);
      await scope.write('closeTask', change);
      return { ...currentTask(scope, change.id), warning };
    },
  }),
};
