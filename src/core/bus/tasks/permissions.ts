import { Refusal } from '../../base/errors';
import { HUMAN } from '../names';
import { OPEN, STATUSES, type Status, type Task } from './task';

type Party = 'assignee' | 'creator';

/** Who may take each step, and from which states. Anyone may add a note, or take a task that is unassigned and ready. */
const STEPS = {
  'change the state of': { from: OPEN, by: ['assignee', 'creator'] },
  tick: { from: OPEN, by: ['assignee'] },
  untick: { from: [...OPEN, 'review'], by: ['assignee'] },
  submit: { from: OPEN, by: ['assignee'] },
  close: { from: ['review'], by: ['creator'] },
  'reassign, reopen or cancel': { from: [...STATUSES], by: ['creator'] },
  'change the dependencies of': { from: OPEN, by: ['creator'] },
} satisfies Record<string, { from: Status[]; by: Party[] }>;

const WHAT_COMES_FIRST: Partial<Record<Status, string>> = {
  review: 'Its creator closes it, or its assignee unticks an item.',
  done: 'Its creator can reopen it, by setting it to pending.',
  cancelled: 'Its creator can reopen it, by setting it to pending.',
};

/** The person may act for either party, so that an agent that has vanished never strands a task. */
export function assertMay(task: Task, agent: string, step: keyof typeof STEPS): void {
  const { from, by }: { from: Status[]; by: Party[] } = STEPS[step];
  const names = { assignee: task.assignee, creator: task.createdBy };
  if (agent !== HUMAN && !by.some((party) => names[party] === agent)) {
    const parties = by.map((party) => `its ${party} (${names[party] ?? 'nobody yet'})`).join(' or ');
    const next =
      by.includes('assignee') && !task.assignee
        ? 'Take it first, by setting it to in_progress.'
        : 'Add a note, or message them.';
    throw new Refusal('not_permitted', `Only ${parties} may ${step} ${task.id}, and you are ${agent}.`, next);
  }
  if (!from.includes(task.status)) {
    const next = WHAT_COMES_FIRST[task.status] ?? 'Its assignee must submit it first.';
    throw new Refusal('wrong_state', `Nobody may ${step} ${task.id} while it is ${task.status}.`, next);
  }
}
