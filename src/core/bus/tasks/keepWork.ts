import { abbreviate, oneLine } from '../../base/text';
import type { Bus } from '../bus';
import type { Draft } from '../messages/messageRules';
import { POSTMASTER } from '../names';
import type { Task } from './task';
import type { WorkPatch } from './work';

/** Stores what this machine knows of a task's work. */
export function keepWork(
  bus: Bus,
  { id, createdAt }: Task,
  patch: WorkPatch,
  notices?: Draft[],
  request?: string,
): void {
  bus.commit('keepWork', { task: { id, createdAt }, patch, notices }, request);
}

/** The bus's own word on a task. Unlike its other mail, this may wake the reader. */
export function busNotice(task: Task, to: string, code: string, event: string, body: string): Draft {
  const subject = abbreviate(`Task ${task.id} ${event}: ${JSON.stringify(oneLine(task.title))}`, 200);
  return { from: POSTMASTER, to, code, subject, body, taskId: task.id, project: task.project };
}
