// Waking an agent whose cache has expired writes its whole context again.
import type { Sql } from '../../storage/sql';
import { describeRewrite, isCold, type CachedContext } from '../../usage/contextGauge';
import { currentName } from '../agents/agents';
import type { Caller } from '../agents/caller';
import type { BusContext } from '../context';
import type { BusScope } from '../scope';
import { findTask } from '../tasks/taskStore';
import type { Message } from './messages';
import { isUnderWakeCap, mayWakeFor, recentWakes } from './waking';

/** The context of a session's main conversation, if that is large and has left the cache. */
export function coldContextOf({ bus, spending }: BusContext, session: Caller): CachedContext | undefined {
  const context = spending.contextIn(session.sessions.at(-1) ?? '');
  return isCold(context, bus.now()) ? context : undefined;
}

/** False for a notice about a task that is done, or that was cancelled for its reader or taken from it. */
export function needsAction(sql: Sql, { taskId, to }: Message): boolean {
  const task = findTask(sql, taskId);
  if (!task) return true;
  return task.status !== 'done' && (task.createdBy === to || (task.assignee === to && task.status !== 'cancelled'));
}

/** What the caller's mail to `recipient` costs, if it wakes a cold agent. Ask before sending: by then that may be awake. */
export function wakePrice(context: BusContext, scope: BusScope, recipient: string | undefined): string | undefined {
  const { bus, registry, settings, spending } = context;
  const to = recipient && currentName(bus.sql, recipient);
  const session = to && !scope.room ? registry.holderOf(to) : undefined;
  const cold = session && (session.activity ?? 'idle') === 'idle' ? coldContextOf(context, session) : undefined;
  if (!to || !cold || to === scope.actor() || !mayWakeFor(bus.sql, to, scope.actor())) return undefined;
  if (!isUnderWakeCap(recentWakes(bus.sql, to, bus.now()), bus.now(), settings().wakesPerHour)) return undefined;
  return `The cache of "${to}" has expired. Waking it writes ${describeRewrite(cold, spending.prices(), bus.now())}.`;
}
