import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { orStringified, splitCommaList } from '../../base/operation';
import { splitCommand } from '../../workspace/commandLine';
import { findAgent } from '../agents/agents';
import { busOperation, type BusContext } from '../context';
import { warningAbout } from '../messages/messageOperations';
import { agentAddress, assigneeAddress } from '../nameSchemas';
import { assertMay } from './permissions';
import { STATUSES, type Task } from './task';
import { assertSubmittable, itemOf } from './taskRules';
import { ACTIVE, isReady, requireTask, selectTasks, unmetDependencies } from './taskStore';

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
const note = z.string().max(2000).optional();
const agent = agentAddress.optional();

/** A task with what depends on other tasks. */
function viewOf({ bus: { sql }, roomFolder }: BusContext, task: Task) {
  const subtasks = selectTasks(sql, 'parent = ?', task.id).map(({ id, status }) => ({ id, status }));
  return { ...task, waitingFor: unmetDependencies(sql, task), subtasks, roomFolder };
}

export type TaskView = ReturnType<typeof viewOf>;

export const currentTask = (context: BusContext, id: string) => ({
  task: viewOf(context, requireTask(context.bus.sql, id)),
});

const actorOf = ({ registry, caller }: BusContext, id: string, name: string | undefined) => ({
  id,
  agent: registry.actAs(caller, name),
  // A script or the person may be anywhere.
  folder: registry.connectionOf(caller) ? caller.place?.root : undefined,
});

/** The old checklist call named nobody. It is the assignee's, unless the caller is plainly someone else. */
function tickerOf({ bus, registry, caller }: BusContext, { assignee }: Task): string | undefined {
  const own = registry.connectionOf(caller)?.name;
  const isSomeoneElse =
    own !== undefined &&
    findAgent(bus.sql, own)?.named === 1 &&
    registry.holderOf(assignee ?? '') !== registry.connectionOf(caller);
  return !assignee || isSomeoneElse || registry.refusalToActAs(caller, assignee) ? undefined : assignee;
}

/** Where a task's checks are run: where its assignee is, or last was. */
function folderFor({ registry, caller }: BusContext, task: Task): string | undefined {
  const holder = registry.holderOf(task.assignee ?? '');
  return holder === registry.connectionOf(caller) && holder
    ? caller.place?.root
    : (holder?.place?.root ?? task.folder ?? caller.place?.root);
}

export function assertRunnable(checklist: { command?: string }[]): void {
  for (const { command } of checklist) if (command !== undefined) splitCommand(command);
}

export function assertHasChange(change: {
  note?: string;
  status?: string;
  assignee?: string;
  dependsOn?: string[];
}): void {
  if (change.note || (change.status ?? change.assignee ?? change.dependsOn) !== undefined) return;
  throw new Refusal('invalid_argument', 'Give a note, status, assignee or dependsOn.');
}

export const taskOperations = {
  createTask: busOperation({
    input: z.object({
      title: z.string().trim().min(1).max(200),
      description: z.string().max(5000).optional(),
      assignee: assigneeAddress.optional(),
      checklist: orStringified(z.array(checklistItem).max(50)).optional(),
      dependsOn: ids.optional(),
      parentId: taskId.optional(),
      createdBy: agent,
    }),
    run(context, { checklist = [], dependsOn = [], ...draft }) {
      const { bus, registry, caller, request } = context;
      assertRunnable(checklist);
      const createdBy = registry.actAs(caller, draft.createdBy);
      const id = bus.commit(
        'createTask',
        { ...draft, checklist, dependsOn, createdBy, project: caller.place?.project },
        request,
      );
      const warning =
        draft.assignee && draft.assignee !== createdBy ? warningAbout(context, createdBy, draft.assignee) : undefined;
      return { ...currentTask(context, id), warning };
    },
  }),

  /** A task with no project, as an imported one is, belongs to all. */
  listTasks: busOperation({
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
    }),
    run(context, { assignee, createdBy, status, activeOnly, ready, allProjects, projects, latest }) {
      const { sql } = context.bus;
      const where = `(?1 IS NULL OR assignee = ?1) AND (?2 IS NULL OR created_by = ?2) AND (?3 IS NULL OR status = ?3)
        AND (?4 IS NULL OR project IS NULL OR project IN (SELECT value FROM json_each(?4))) AND ${activeOnly || ready ? ACTIVE : 'true'}`;
      const own = allProjects ? undefined : context.caller.place?.project;
      const values = [assignee, createdBy, status, (projects ?? own) && JSON.stringify(projects ?? [own])];
      const total =
        latest && sql.get<{ total: number }>(`SELECT count(*) total FROM tasks WHERE ${where}`, ...values)?.total;
      const tasks = selectTasks(
        sql,
        latest ? `id IN (SELECT id FROM tasks WHERE ${where} ORDER BY updated_at DESC LIMIT ${latest})` : where,
        ...values,
      )
        .filter((task) => !ready || isReady(sql, task))
        .map((task) => viewOf(context, task));
      return { count: total ?? tasks.length, tasks };
    },
  }),

  getTask: busOperation({
    input: z.object({ id: taskId }),
    run: (context, { id }) => ({ found: true, ...currentTask(context, id) }),
  }),

  updateTask: busOperation({
    input: z.object({
      id: taskId,
      status: z.enum(STATUSES).optional(),
      note,
      assignee: z
        .string()
        .pipe(z.union([z.literal(''), assigneeAddress], 'must be a name, or empty for nobody'))
        .optional(),
      dependsOn: ids.optional(),
      agent,
    }),
    run(context, { id, agent: name, ...change }) {
      assertHasChange(change);
      context.bus.commit('updateTask', { ...change, ...actorOf(context, id, name) }, context.request);
      return currentTask(context, id);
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
    run(context, { id, agent: name, ...change }): { task: TaskView; toRun?: { command: string; folder?: string } } {
      const task = requireTask(context.bus.sql, id);
      const actor = actorOf(context, id, name ?? tickerOf(context, task));
      const { command } = itemOf(task, change.index);
      if (command !== undefined && change.done && !change.verification) {
        assertMay(task, actor.agent, 'tick');
        return { ...currentTask(context, id), toRun: { command, folder: folderFor(context, task) } };
      }
      context.bus.commit('tickTask', { ...change, ...actor }, context.request);
      return currentTask(context, id);
    },
  }),

  /** Refuses what `submitTask` would, and says where to check that the verified items still hold. */
  prepareSubmission: busOperation({
    input: z.object({ id: taskId, agent }),
    run(context, { id, agent: name }) {
      const task = requireTask(context.bus.sql, id);
      const actor = actorOf(context, id, name);
      assertSubmittable(context.bus.sql, task, actor.agent);
      return { task, agent: actor.agent, folder: folderFor(context, task) };
    },
  }),

  submitTask: busOperation({
    input: z.object({
      id: taskId,
      summary: z.string().trim().min(1).max(2000),
      agent,
      changedFiles: z.array(z.string()).max(500).optional(),
    }),
    run(context, { id, agent: name, ...change }) {
      context.bus.commit('submitTask', { ...change, ...actorOf(context, id, name) }, context.request);
      return currentTask(context, id);
    },
  }),

  closeTask: busOperation({
    input: z.object({ id: taskId, approved: z.boolean(), note, agent }),
    run(context, { id, agent: name, ...change }) {
      context.bus.commit('closeTask', { ...change, ...actorOf(context, id, name) }, context.request);
      return currentTask(context, id);
    },
  }),
};
