// The flags with which `task create` and `task update` give a checklist.

import { Refusal } from '../core/base/errors';
import { inSubfolder } from '../core/bus/tasks/checklist';
import type { ItemDraft } from '../core/bus/tasks/task';
import { itemOf } from '../core/bus/tasks/taskStore';
import type { WorkContext } from '../core/work/context';

export interface ChecklistOptions {
  checklist?: string[];
  check?: string[];
  folder?: string;
}

export function itemsOf({ checklist = [], check = [], folder }: ChecklistOptions): ItemDraft[] {
  if (folder && check.length === 0) throw new Refusal('invalid_argument', '--folder is for the commands of --check.');
  const checks = check.map((command) => inSubfolder(command, folder));
  return [...checklist.map((text) => ({ text })), ...checks.map((command) => ({ text: command, command }))];
}

/** Undefined if no flag changes it. */
export async function editedChecklist(
  { hub }: WorkContext,
  id: string,
  { removeItem = [], ...options }: ChecklistOptions & { removeItem?: string[] },
) {
  const added = itemsOf(options);
  if (added.length + removeItem.length === 0) return undefined;
  const { task } = await hub.call('getTask', { id });
  const removed = removeItem.map((index) => itemOf(task, Number(index)));
  const kept = task.checklist.filter((item) => !removed.includes(item));
  return [...kept.map(({ text, command }) => ({ text, command })), ...added];
}
