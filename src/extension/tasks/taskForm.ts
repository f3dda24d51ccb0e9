import { sep } from 'node:path';
import * as vscode from 'vscode';
import { asRefusal, describeError } from '../../core/base/errors';
import { parseLabelled } from '../../core/base/operation';
import { abbreviate, oneLine } from '../../core/base/text';
import { inSubfolder, parseCheck } from '../../core/bus/tasks/checklist';
import * as fields from '../../core/bus/tasks/fields';
import { isOpen, type ItemDraft, type Task } from '../../core/bus/tasks/task';
import { findStacks } from '../../core/cache/project/stack';
import { createTask, updateTask } from '../../core/work/begin';
import { findWorktree } from '../../core/workspace/worktree';
import type { FieldErrors, FormModel, TaskFields } from '../../webview/pages/task/contract';
import type { Editor } from '../editor';
import { agentsInView } from '../views/agents';
import { keyOfTask } from './taskKeys';
import { workIn } from './workspaceWork';

const MAX_TASKS_OFFERED = 200;
const EMPTY: TaskFields = {
  title: '',
  description: '',
  assignee: '',
  checklist: '',
  checks: '',
  dependsOn: [],
  budget: '',
};
/** The field that each of the hub's refusals is about. */
const FIELD_OF_REFUSAL: Record<string, keyof TaskFields> = { cycle: 'dependsOn', not_found: 'dependsOn' };

export async function formModel(editor: Editor, id: string | undefined, assignee = ''): Promise<FormModel> {
  const { hub } = editor;
  const [found, agents, { tasks }] = await Promise.all([
    id ? hub.call('getTask', { id }) : undefined,
    agentsInView(editor),
    hub.call('listTasks', { activeOnly: true, unmerged: true, latest: MAX_TASKS_OFFERED }),
  ]);
  const task = found?.task;
  const [folder] = editor.folders();
  return {
    kind: 'form',
    id,
    key: task ? keyOfTask(task) : `new ${editor.folders().join()}`,
    stored: task ? fieldsOf(task) : { ...EMPTY, assignee },
    isOpen: !task || isOpen(task),
    agents: agents.map(({ name }) => name).sort(),
    suggestedChecks: folder ? checksIn(folder) : [],
    tasks: tasks
      .flatMap((other) => (other.id === id ? [] : [{ id: other.id, title: abbreviate(other.title, 60) }]))
      .reverse(),
  };
}

const checksIn = (root: string): string[] =>
  findStacks(root, findWorktree(root)).flatMap(({ test, lint, typecheck, build, folder }) =>
    [test, lint, typecheck, build].flatMap((command) =>
      command ? [inSubfolder(command, folder?.replaceAll(sep, '/'))] : [],
    ),
  );

const lineOf = ({ text, command }: ItemDraft) => oneLine(command ?? text);
const linesIn = (text: string) =>
  text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);

function fieldsOf({ title, description = '', assignee = '', checklist, dependsOn, budgetUsd }: Task): TaskFields {
  const linesOf = (areChecks: boolean) =>
    checklist
      .filter(({ command }) => (command !== undefined) === areChecks)
      .map(lineOf)
      .join('\n');
  return {
    title,
    description,
    assignee,
    dependsOn,
    checklist: linesOf(false),
    checks: linesOf(true),
    budget: String(budgetUsd ?? ''),
  };
}

/** Creates the task, or stores the fields that were changed and leaves the rest to whoever else may have edited them. */
export async function saveForm(editor: Editor, { id, stored }: FormModel, changed: Partial<TaskFields>) {
  const values = { ...stored, ...changed };
  const errors = errorsIn(values);
  if (Object.keys(errors).length > 0) return { errors };
  if (id && Object.keys(changed).length === 0) return { id };

  const task = id ? (await editor.hub.call('getTask', { id })).task : undefined;
  const checklist =
    (changed.checklist ?? changed.checks) === undefined ? undefined : checklistOf(values, task?.checklist);
  const budget = changed.budget === undefined ? undefined : dollarsIn(changed.budget);
  const input = {
    title: changed.title,
    description: changed.description,
    dependsOn: changed.dependsOn,
    checklist,
    budget,
  };
  const work = vscode.workspace.isTrusted ? workIn(editor, task?.project) : undefined;
  try {
    if (id) {
      await (work ? updateTask(work, { ...input, id }) : editor.hub.call('updateTask', { ...input, id }));
      return { id };
    }
    const draft = {
      ...input,
      title: values.title,
      assignee: values.assignee || undefined,
      budget: budget || undefined,
    };
    return { id: (await (work ? createTask(work, draft) : editor.hub.call('createTask', draft))).task.id };
  } catch (error) {
    const field = FIELD_OF_REFUSAL[asRefusal(error).code];
    if (!field) throw error;
    return { errors: { [field]: asRefusal(error).message } };
  }
}

/** The items that stay keep their words and their order, and so their ticks and numbers. */
function checklistOf(values: TaskFields, before: ItemDraft[] = []): ItemDraft[] {
  const wanted = [
    ...linesIn(values.checklist).map((text): ItemDraft => ({ text })),
    ...linesIn(values.checks).map((text) => ({ text, command: text })),
  ];
  const kept = before.filter((item) => {
    const index = wanted.findIndex((other) => lineOf(other) === lineOf(item) && !other.command === !item.command);
    return index >= 0 && wanted.splice(index, 1).length > 0;
  });
  return [...kept.map(({ text, command }) => ({ text, command })), ...wanted];
}

const dollarsIn = (text: string) => Number(text.replace(/^\s*\$/, ''));

function errorsIn(values: TaskFields): FieldErrors {
  const checkLines = (text: string, check?: (line: string) => unknown) =>
    linesIn(text).forEach((line, index) => {
      parseLabelled(`Line ${index + 1}`, fields.itemText, line);
      check?.(line);
    });
  const checks: Partial<Record<keyof TaskFields, () => unknown>> = {
    title: () => parseLabelled('This', fields.title, values.title),
    description: () => parseLabelled('This', fields.description, values.description),
    checks: () => checkLines(values.checks, parseCheck),
    checklist() {
      checkLines(values.checklist);
      if (checklistOf(values).length > fields.MAX_ITEMS)
        throw new Error(`With the checks, these may be ${fields.MAX_ITEMS} at most.`);
    },
    budget() {
      if (!fields.budget.safeParse(dollarsIn(values.budget)).success)
        throw new Error('This must be a number, such as 5 or 2.50.');
    },
  };
  const errors: FieldErrors = {};
  for (const [field, check] of Object.entries(checks)) {
    try {
      check();
    } catch (error) {
      errors[field as keyof TaskFields] = describeError(error);
    }
  }
  return errors;
}
