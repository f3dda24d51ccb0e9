// An idle agent that waits for mail hears, once, of each task that it could take.

import { findAgent } from '../agents/agents';
import type { BusContext } from '../context';
import { mailboxesOf } from '../rooms/routing';
import { busNotice, keepWork } from './keepWork';
import { isOpen, type Task } from './task';
import { isReady, selectTasks } from './taskStore';
import { workOf } from './work';

const MAX_OFFERS = 3;

/** A task that was taken from an agent, or that it gave up, is not offered back to it. */
const hasHad = ({ history }: Task, name: string) =>
  history.some(({ agent, step }) => agent === name || step.endsWith(` ${name}`));

function unofferedTo(context: BusContext, agent: string): Task[] {
  const { bus, registry } = context;
  const place = registry.placeOf(agent);
  const { named, project = place?.project } = findAgent(bus.sql, agent) ?? {};
  if (named === undefined) return [];
  const boxes = mailboxesOf(context, agent);
  const free = `status = 'pending' AND assignee IS NULL AND created_by != ? AND (project IS NULL OR project = ?)`;
  const ready = boxes.flatMap(
    ({
      scope: {
        bus: { sql },
      },
      name,
    }) =>
      selectTasks(sql, free, name, project).filter(
        (task) => isReady(sql, task) && !hasHad(task, name) && !workOf(bus.sql, task).offeredTo?.includes(agent),
      ),
  );
  if (ready.length === 0) return [];
  // One that sits in another task's worktree would do the work on the wrong branch.
  const isBusy = (task: Task) => isOpen(task) || workOf(bus.sql, task).made !== undefined;
  const hasWork = boxes.some(({ scope, name }) => selectTasks(scope.bus.sql, 'assignee = ?', name).some(isBusy));
  return hasWork ? [] : ready;
}

export const hasWorkToOffer = (context: BusContext, agent: string): boolean => unofferedTo(context, agent).length > 0;

export function offerWork(context: BusContext, agent: string): void {
  for (const task of unofferedTo(context, agent).slice(0, MAX_OFFERS)) {
    const { offeredTo = [] } = workOf(context.bus.sql, task);
    const body = `oracle_task_get ${task.id} has the details. To take it, set it to in_progress.`;
    keepWork(context.bus, task, { offeredTo: [...offeredTo, agent] }, [
      busNotice(task, agent, 'is ready for anyone to take', body),
    ]);
  }
}
