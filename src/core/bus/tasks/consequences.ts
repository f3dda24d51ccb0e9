import type { Sql } from '../../storage/sql';
import { HUMAN } from '../names';
import { isOpen, type Task } from './task';
import type { Notice, TaskUpdate } from './taskRules';
import { dependantsOf } from './taskStore';
import { workOf } from './work';

const ANNOUNCED_DEPENDANTS = 50;

/**
 * What follows from an update, worked out before it is stored and then kept in its record. The rule must not work it out:
 * a replay of an older record would then send mail that was never sent, and number all later mail differently.
 */
export function consequencesOf(sql: Sql, task: Task, update: TaskUpdate): Pick<TaskUpdate, 'notices' | 'unticked'> {
  const { status = update.assignee === undefined ? task.status : 'pending', note, agent } = update;
  const notices: Notice[] = [];
  const tell = (to: string | undefined, code: string, event: string, detail?: string, id = task.id) => {
    if (to && to !== agent) notices.push({ id, to, code, event, detail });
  };

  if (status === 'blocked' && task.status !== 'blocked') tell(task.createdBy, 'blocked', 'is blocked', note);
  if (task.status === 'blocked' && update.assignee === undefined && isOpen({ status })) {
    if (status !== 'blocked') tell(task.assignee, 'unblocked', 'is no longer blocked', note);
    else if (note) tell(task.assignee, 'answered', 'has an answer', note);
  }
  // The person's word on work that is under way cannot wait for its next turn.
  const isUnderWay = isOpen(task) && status === task.status && status !== 'blocked' && update.assignee === undefined;
  if (note && isUnderWay && task.assignee && task.assignee !== agent && [HUMAN, task.createdBy].includes(agent))
    notices.push({
      id: task.id,
      to: task.assignee,
      code: 'noted',
      event: 'has a note',
      detail: note,
      isLasting: true,
      isQuiet: agent !== HUMAN,
    });
  const { made } = workOf(sql, task);
  if (made && update.assignee && update.assignee !== task.assignee)
    tell(
      update.assignee,
      'worktree',
      'has a worktree',
      `Work in ${made.folder}. Only its files are checked and merged.`,
    );
  if (status === 'cancelled' && task.status !== 'cancelled') {
    const cure = 'Its creator can change what it depends on, or cancel it.';
    for (const { id, assignee, createdBy } of dependantsOf(sql, task.id).slice(0, ANNOUNCED_DEPENDANTS))
      for (const to of new Set([assignee, createdBy]))
        tell(to, 'stranded', `waits for ${task.id}, which was cancelled`, cure, id);
  }

  const isReopened = !isOpen(task) && isOpen({ status });
  const unticked = task.checklist.flatMap(({ done, command }, index) => (isReopened && done && command ? [index] : []));
  return { notices: notices.length > 0 ? notices : undefined, unticked: unticked.length > 0 ? unticked : undefined };
}
