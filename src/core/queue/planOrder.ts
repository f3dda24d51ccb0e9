// What comes after what in a plan.
import { Refusal } from '../base/errors';
import { foldText, oneLine } from '../base/text';
import type { Plan, PlannedTask } from './plan';

const AFTER_IN_TITLE = /\s*\((?:after|depends on):? +([^()]+)\)\.?$/i;

export const keyOf = (title: string): string => foldText(oneLine(title.replace(/["`*_]/g, ''))).replace(/\.$/, '');

const partsOf = (names: string) =>
  names.split(names.includes(',') ? /,(?: *and )?/ : ' and ').filter((part) => part.trim());

/** By its number, or by the first words of its title. */
function matching(plan: PlannedTask[], name: string, by: PlannedTask): PlannedTask[] {
  const key = keyOf(name);
  const number = /^(?:#|task |step )?(\d+)$/.exec(key)?.[1];
  return plan.filter(
    (task) => task !== by && (number ? task.label === number : `${keyOf(task.title)} `.startsWith(`${key} `)),
  );
}

/** "Show a banner (after login)" may be only a title. Gives a note on one that is taken so. */
function takeFromTitle(plan: PlannedTask[], task: PlannedTask): string[] {
  const [suffix, names = ''] = AFTER_IN_TITLE.exec(task.title) ?? [];
  if (!suffix) return [];
  const namesATask = (name: string) =>
    /^(#|t|task |step )?\d+$/.test(keyOf(name)) || matching(plan, name, task).length > 0;
  if (![names, ...partsOf(names)].some(namesATask))
    return [`"${names}" is no task of the plan, so "${task.title}" does not wait for it.`];
  task.title = task.title.slice(0, -suffix.length);
  task.after.unshift(names);
  return [];
}

/** Each task with what it comes after, which is others of the plan or the ids of stored ones. Those come first. */
export function orderPlan({ tasks: plan, notes }: Plan): { task: PlannedTask; after: (PlannedTask | string)[] }[] {
  for (const task of plan) notes.push(...takeFromTitle(plan, task));
  const byTitle = new Map<string, PlannedTask>();
  for (const task of plan) {
    if (byTitle.has(keyOf(task.title)))
      throw new Refusal('invalid_plan', `Two tasks of the plan are called "${task.title}".`);
    byTitle.set(keyOf(task.title), task);
  }
  function named(name: string, by: PlannedTask): (PlannedTask | string)[] {
    const key = keyOf(name);
    const exact = byTitle.get(key);
    if (exact ?? /^t\d+$/.test(key)) return [exact ?? key];
    if (/^(none|nothing|-)$/.test(key)) return [];
    const found = matching(plan, name, by);
    if (found.length === 1) return found;
    const parts = partsOf(name);
    if (parts.length > 1) return parts.flatMap((part) => named(part, by));
    const problem = found.length > 0 ? 'could be several tasks' : 'is no task';
    throw new Refusal(
      'invalid_plan',
      `"${by.title}" comes after "${name.trim()}", which ${problem} of the plan.`,
      'Give its title or its number.',
    );
  }

  const ordered = new Map<PlannedTask, (PlannedTask | string)[]>();
  function visit(task: PlannedTask, path: PlannedTask[]): void {
    if (ordered.has(task)) return;
    if (path.includes(task)) {
      const cycle = [...path.slice(path.indexOf(task)), task].map(({ title }) => `"${title}"`);
      throw new Refusal('cycle', `The plan has a cycle: ${cycle.join(' comes after ')}.`);
    }
    const after = task.after.flatMap((name) => named(name, task));
    for (const other of after) if (typeof other !== 'string') visit(other, [...path, task]);
    ordered.set(task, after);
  }
  for (const task of plan) visit(task, []);
  return [...ordered].map(([task, after]) => ({ task, after }));
}
