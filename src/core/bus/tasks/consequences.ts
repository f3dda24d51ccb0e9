import type { Sql } from '../../storage/sql';
import type { BusContext } from '../context';
import { HUMAN } from '../names';
import { scopeOf } from '../rooms/routing';
import { noticeText } from './steps';
import { isOpen, type Task } from './task';
import type { Notice, TaskUpdate } from './taskRules';
import { dependantsOf, requireTask } from './taskStore';
import { workOf } from './work';

const ANNOUNCED_DEPENDANTS = 50;

/**
 * What follows from an update, worked out before it is stored and then kept in its record. The rule must not work it out:
 * a replay of an older record would then send mail that was never sent, and number all later mail differently.
 */
export function consequencesOf(sql: Sql, task: Task, update: TaskUpdate): Pick<TaskUpdate, 'notices' | 'unticked'> {
  const { status = update.assignee === undefined ? task.status : 'pending', note, agent } = update;
  const notices: Notice[] = [];
  const tell = (to: string | undefined, event: string, detail?: string, id = task.id) => {
    if (to && to !== agent) notices.push({ id, to, event, detail });
  };

  if (status === 'blocked' && task.status !== 'blocked') tell(task.createdBy, 'is blocked', note);
  if (task.status === 'blocked' && update.assignee === undefined && isOpen({ status })) {
    if (status !== 'blocked') tell(task.assignee, 'is no longer blocked', note);
    else if (note) tell(task.assignee, 'has an answer', note);
  }
  // The person's word on work that is under way cannot wait for its next turn.
  const isUnderWay = isOpen(task) && status === task.status && status !== 'blocked' && update.assignee === undefined;
  if (note && isUnderWay && task.assignee && task.assignee !== agent && [HUMAN, task.createdBy].includes(agent))
    notices.push({
      id: task.id,
      to: task.assignee,
      event: 'has a note',
      detail: note,
      isLasting: true,
      isQuiet: agent !== HUMAN,
    });
  const { made } = workOf(sql, task);
  if (made && update.assignee && update.assignee !== task.assignee)
    tell(update.assignee, 'has a worktree', `Work in ${made.folder}. Only the files there are checked and merged.`);
  if (status === 'cancelled' && task.status !== 'cancelled') {
    const cure = 'Its creator can change what it depends on, or cancel it.';
    for (const { id, assignee, createdBy } of dependantsOf(sql, task.id).slice(0, ANNOUNCED_DEPENDANTS))
      for (const to of new Set([assignee, createdBy])) tell(to, `waits for ${task.id}, which was cancelled`, cure, id);
  }

  const isReopened = !isOpen(task) && isOpen({ status });
  const unticked = task.checklist.flatMap(({ done, command }, index) => (isReopened && done && command ? [index] : []));
  return { notices: notices.length > 0 ? notices : undefined, unticked: unticked.length > 0 ? unticked : undefined };
}

/** A room's record has no field for notices, since one would stop its older members. So there they follow it, as plain mail. */
export async function sendAsMail(
  context: BusContext,
  mentions: Parameters<typeof scopeOf>[1],
  notices: Notice[] = [],
): Promise<void> {
  for (const [index, { id, to, event, detail }] of notices.entries()) {
    const scope = scopeOf({ ...context, request: `${context.request}-${index}` }, mentions);
    await scope.send({ to, ...noticeText(requireTask(scope.bus.sql, id), scope.actor(), event, detail) });
  }
}
