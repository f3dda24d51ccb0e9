import { abbreviate, oneLine } from '../../base/text';
import { formatUsd } from '../../usage/prices';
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
    detail: 'To see where it went, run: oracle cost --by agent --since 1d',
    recipients: [HUMAN],
  });
  for (const task of [...taskIds].flatMap((id) => findTask(bus.sql, id) ?? [])) {
    announce(context, {
      id: task.id,
      label: `Task ${task.id}`,
      limitUsd: task.budgetUsd,
      spentUsd: spending.spentOnTask(task.id),
      detail: `Its title is ${JSON.stringify(abbreviate(oneLine(task.title), 100))}, and it is with ${task.assignee ?? 'nobody'}.`,
      recipients: [HUMAN, task.createdBy],
      project: task.project,
    });
  }
}

function announce({ bus, spending }: BusContext, budget: Budget): void {
  const { id, label, limitUsd, spentUsd, detail, recipients, project } = budget;
  if (!limitUsd) return;
  // A new limit is a new budget, which is announced afresh.
  const key = `${id} ${limitUsd}`;
  const percent = PERCENTAGES.find((each) => Math.round(spentUsd * 1e6) >= Math.round(limitUsd * each * 1e4));
  if (!percent || percent <= spending.announcedOf(key)) return;
  const subject = `${label} has reached ${percent}% of its budget`;
  const body = `${formatUsd(spentUsd)} of ${formatUsd(limitUsd)} is spent, at list prices. Nothing was stopped. ${detail}`;
  // If the hub is killed before it has saved what it announced, the request's id keeps the message from being stored again.
  for (const to of new Set(recipients))
    bus.commit('send', { from: POSTMASTER, to, subject, body, project }, `budget ${key} ${percent} ${to}`);
  spending.noteAnnounced(key, percent);
}
