import { describeError, Refusal } from '../base/errors';
import { parseInput } from '../base/operation';
import { assertChecksParse } from '../bus/tasks/checklist';
import type { ItemDraft } from '../bus/tasks/task';
import { taskOperations } from '../bus/tasks/taskOperations';
import type { TaskView } from '../bus/tasks/taskView';
import { findUnrunnableChecks } from '../work/checks';
import { inTurn, type InputOf, type WorkContext } from '../work/context';
import { defaultChecks, suggestChecks } from '../work/defaultChecks';
import { findPlace } from '../workspace/worktree';
import { readPlan, type PlannedTask } from './plan';
import { keyOf, orderPlan } from './planOrder';

const MAX_TASKS = 1000;

/** What is given for all of a plan's tasks. */
export type Common = Pick<InputOf<'createTask'>, 'createdBy' | 'assignee' | 'budget' | 'minutes' | 'parentId'> & {
  checks?: string[];
  items?: string[];
  dependsOn?: string[];
};

/** Throws for a plan with any fault. */
function draftsOf(context: WorkContext, text: string, { checks: given, items = [], ...common }: Common) {
  const { folder } = context;
  const plan = readPlan(text);
  if (plan.tasks.length > MAX_TASKS) throw new Refusal('invalid_plan', `A plan may have at most ${MAX_TASKS} tasks.`);
  const chosen = given ?? defaultChecks(context);
  const checks = chosen ?? suggestChecks(folder);
  const draftOf = (task: PlannedTask) => {
    const checklist = checklistOf([...task.items, ...items], task.checks.length > 0 ? task.checks : checks);
    const { title, description, budget = common.budget, minutes = common.minutes } = task;
    try {
      assertChecksParse(checklist);
      return parseInput(taskOperations.createTask.input, {
        ...common,
        title,
        description: description || undefined,
        checklist,
        budget,
        minutes,
      });
    } catch (error) {
      throw new Refusal('invalid_plan', `In "${title.slice(0, 60)}": ${describeError(error)}`, 'No task was created.');
    }
  };
  const ordered = orderPlan(plan).flatMap((entry) =>
    entry.task.isDone ? [] : [{ ...entry, draft: draftOf(entry.task) }],
  );
  return { plan, ordered, chosen, checks };
}

const tasksByTitle = async ({ hub }: WorkContext) =>
  new Map((await hub.call('listTasks', {})).tasks.map((task) => [keyOf(task.title), task]));

/** What `createFromPlan` would make of it. One that the repository has already has its `id`. */
export async function previewPlan(context: WorkContext, text: string) {
  const { plan, ordered } = draftsOf(context, text, {});
  const stored = await tasksByTitle(context);
  const tasks = ordered.map(({ task: { title }, after, draft }) => ({
    title,
    id: stored.get(keyOf(title))?.id,
    after: after.flatMap((other) => (typeof other === 'string' ? other : other.isDone ? [] : other.title)),
    checks: draft.checklist?.flatMap(({ command }) => command ?? []) ?? [],
  }));
  return { tasks, notes: plan.notes };
}

/** Creates the tasks of a plan that the repository does not have yet, going by their titles. A plan with any fault creates none. */
export async function createFromPlan(context: WorkContext, text: string, common: Common) {
  const { hub, folder } = context;
  const { plan, ordered, chosen, checks } = draftsOf(context, text, common);
  return inTurn(context, `plan ${findPlace(folder).project}`, async () => {
    for (const id of ordered.flatMap(({ after }) => after.filter((other) => typeof other === 'string')))
      await hub.call('getTask', { id });
    const stored = await tasksByTitle(context);
    const tasks: (TaskView & { isNew: boolean })[] = [];
    for (const { task, after, draft } of ordered) {
      const ids = after.flatMap((other) =>
        typeof other === 'string' ? other : other.isDone ? [] : (stored.get(keyOf(other.title))?.id ?? []),
      );
      const earlier = stored.get(keyOf(task.title));
      const made =
        earlier ?? (await hub.call('createTask', { ...draft, dependsOn: [...(draft.dependsOn ?? []), ...ids] })).task;
      stored.set(keyOf(task.title), made);
      tasks.push({ ...made, isNew: !earlier });
    }
    const isSuggested = !chosen && ordered.some(({ task }, index) => task.checks.length === 0 && tasks[index]?.isNew);
    const ticked = plan.tasks.length - ordered.length;
    return summarise(context, tasks, { ticked, suggested: isSuggested ? checks : undefined, notes: plan.notes });
  });
}

export const checklistOf = (items: string[], checks: string[]): ItemDraft[] => [
  ...items.map((text) => ({ text })),
  ...checks.map((command) => ({ text: command, command })),
];

/** `suggested` are the checks that we chose for them. */
export function summarise(
  context: WorkContext,
  tasks: (TaskView & { isNew: boolean })[],
  { ticked = 0, suggested, notes = [] }: { ticked?: number; suggested?: string[]; notes?: string[] },
) {
  const warnings = tasks.flatMap((task) => (task.isNew ? findUnrunnableChecks(context, task, context.folder) : []));
  return { tasks, ticked, suggested, warnings: [...notes, ...new Set(warnings)] };
}
