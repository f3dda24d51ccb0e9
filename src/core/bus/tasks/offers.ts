// An idle agent that waits for mail hears, once, of each task that it could take.

import { findAgent } from '../agents/agents';
import type { BusContext } from '../context';
import { mailboxesOf } from '../rooms/routing';
import { busNotice, keepWork } from './keepWork';
import type { Task } from './task';
import { IS_OPEN, isReady, pendingTasks } from './taskStore';
import { isWorker, workOf } from './work';

const MAX_OFFERS = 3;
const HAS_OPEN_TASK = `SELECT 1 FROM tasks WHERE assignee = ? AND ${IS_OPEN} LIMIT 1`;

/** A task that was taken from an agent, or that it gave up, is not offered back to it. */
const hasHad = ({ history }: Task, name: string) =>
  history.some(({ agent, step }) => agent === name || step.endsWith(` ${name}`));

/** The oldest few. */
function unofferedTo(context: BusContext, agent: string): Task[] {
  const { bus, registry } = context;
  const place = registry.placeOf(agent);
  const { named, project = place?.project } = findAgent(bus.sql, agent) ?? {};
  if (named === undefined) return [];
  const boxes = mailboxesOf(context, agent);
  if (boxes.some(({ scope, name }) => scope.bus.sql.get(HAS_OPEN_TASK, name))) return [];
  const isForIt = 'created_by != ? AND (project IS NULL OR project = ?)';
  const ready: Task[] = [];
  for (const { scope, name } of boxes) {
    for (const task of pendingTasks(scope.bus.sql, undefined, isForIt, name, project)) {
      if (ready.length === MAX_OFFERS) break;
      const isNews = !hasHad(task, name) && !workOf(bus.sql, task).offeredTo?.includes(agent);
      if (isNews && isReady(scope.bus.sql, task)) ready.push(task);
    }
  }
  // One that sits in another task's worktree would do the work on the wrong branch.
  return ready.length > 0 && isWorker(bus.sql, agent) ? [] : ready;
}

export const hasWorkToOffer = (context: BusContext, agent: string): boolean => unofferedTo(context, agent).length > 0;

export function offerWork(context: BusContext, agent: string): void {
  for (const task of unofferedTo(context, agent)) {
    const { offeredTo = [] } = workOf(context.bus.sql, task);
    keepWork(context.bus, task, { offeredTo: [...offeredTo, agent] }, [
      busNotice(task, agent, 'offered', 'is ready for anyone to take', 'To take it, set it to in_progress.'),
    ]);
  }
}
