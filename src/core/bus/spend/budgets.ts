import { action, type Action } from '../../base/actions';
import { abbreviate, oneLine } from '../../base/text';
import type { Announced } from '../../usage/books/rules';
import { formatUsd } from '../../usage/prices';
import type { Spending } from '../../usage/spending';
import { localDay } from '../../usage/tally';
import type { BusContext } from '../context';
import { HUMAN, POSTMASTER } from '../names';
import { findTask } from '../tasks/taskStore';

/** The highest first. Spend that passes both at once gets one message. */
const PERCENTAGES = [100, 80];

interface Budget {
  /** A task's id, or a day. */
  id: string;
  label: string;
  limitUsd: number | undefined;
  spentUsd: number;
  detail: string;
  actions?: Action[];
  recipients: string[];
  project?: string;
}

/** Tells of each budget that has reached a new percentage: today's, and those of `taskIds`. */
export function checkBudgets(context: BusContext, taskIds: Iterable<string>): void {
  const { bus, spending, settings } = context;
  const today = localDay(new Date(bus.now()));
  announce(context, {
    id: today,
    label: `Today (${today})`,
    limitUsd: settings().dailyBudgetUsd,
    spentUsd: spending.spentOnDay(today),
    detail: 'Nothing was stopped.',
    actions: [action('showCost')],
    recipients: [HUMAN],
  });
  for (const task of [...taskIds].flatMap((id) => findTask(bus.sql, id) ?? [])) {
    announce(context, {
      id: task.id,
      label: `Task ${task.id}`,
      limitUsd: task.budgetUsd,
      spentUsd: spending.spentOnTask(task.id),
      detail: `A budget stops only a worker of the queue. Its title is ${JSON.stringify(abbreviate(oneLine(task.title), 100))}, and it is with ${task.assignee ?? 'nobody'}.`,
      recipients: [HUMAN, task.createdBy],
      project: task.project,
    });
  }
}

/** How far a budget has been announced. Any change of its limit, even back to an earlier one, starts that afresh. */
export function roundOf(spending: Spending, id: string, limitUsd = 0): Announced {
  const known = spending.announcedOf(id);
  if (known?.limitUsd === limitUsd) return known;
  const next = { limitUsd, round: known ? known.round + 1 : 0, percent: 0 };
  if (known) spending.noteAnnounced(id, next);
  return next;
}

/** Tells the person, once for each model, that a budget cannot see what it costs. */
export function warnOfUnpriced(
  { bus, spending, settings }: BusContext,
  models: Set<string>,
  taskIds: Set<string>,
): void {
  if (models.size === 0) return;
  if (!settings().dailyBudgetUsd && ![...taskIds].some((id) => findTask(bus.sql, id)?.budgetUsd)) return;
  for (const model of models) {
    const id = `unpriced ${model}`;
    if (spending.announcedOf(id)) continue;
    const body = `${JSON.stringify(abbreviate(model, 100))} has no price here, so its requests count as $0. Set "prices" to have later ones counted.`;
    bus.commit(
      'send',
      { from: POSTMASTER, to: HUMAN, code: 'unpriced', subject: 'Budgets leave out a model', body },
      id,
    );
    spending.noteAnnounced(id, { limitUsd: 0, round: 0, percent: 0 });
  }
}

function announce({ bus, spending }: BusContext, budget: Budget): void {
  const { id, label, limitUsd, spentUsd, detail, actions, recipients, project } = budget;
  const announced = roundOf(spending, id, limitUsd);
  if (!limitUsd) return;
  const percent = PERCENTAGES.find((each) => Math.round(spentUsd * 1e6) >= Math.round(limitUsd * each * 1e4));
  if (!percent || percent <= announced.percent) return;
  const subject = `${label} has reached ${percent}% of its budget`;
  const body = `${formatUsd(spentUsd)} of ${formatUsd(limitUsd)} is spent, at list prices. ${detail}`;
  // If the hub is killed before it has stored what it announced, the request's id keeps the message from being stored again.
  for (const to of new Set(recipients))
    bus.commit(
      'send',
      { from: POSTMASTER, to, code: 'budget', subject, body, actions, project },
      `budget ${id} ${limitUsd} ${announced.round} ${percent} ${to}`,
    );
  spending.noteAnnounced(id, { ...announced, percent });
}
