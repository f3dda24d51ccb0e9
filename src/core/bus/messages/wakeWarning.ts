// What the sender of mail should know about waking its reader: that it is costly, or cannot be done.
import { describeRewrite, isCold, type CachedContext } from '../../usage/contextGauge';
import { currentName } from '../agents/agents';
import type { Caller } from '../agents/caller';
import { isBeyondWaking } from '../agents/roster';
import type { BusContext } from '../context';
import type { BusScope } from '../scope';
import { isUnderWakeCap, mayWakeFor, recentWakes } from './waking';

/** The context of a session's main conversation, if that is large and has left the cache. */
function coldContextOf({ bus, spending }: BusContext, session: Caller): CachedContext | undefined {
  const context = spending.contextIn(session.sessions.at(-1) ?? '');
  return isCold(context, bus.now()) ? context : undefined;
}

/** Ask before sending: by then the reader may be awake. */
export function wakeWarning(context: BusContext, scope: BusScope, recipient: string | undefined): string | undefined {
  const { bus, registry, settings, spending } = context;
  const to = recipient && currentName(bus.sql, recipient);
  const session = to && !scope.room ? registry.holderOf(to) : undefined;
  const cold = session && (session.activity ?? 'idle') === 'idle' ? coldContextOf(context, session) : undefined;
  if (!to || !session || to === scope.actor() || session === registry.connectionOf(context.caller)) return undefined;
  const mayWake =
    mayWakeFor(bus.sql, to, scope.actor()) &&
    isUnderWakeCap(recentWakes(bus.sql, to, bus.now()), bus.now(), settings().wakesPerHour);
  if (isBeyondWaking(context, to) || (session.activity === 'idle' && !mayWake && !registry.isWatched(to)))
    return `"${to}" is idle and cannot be woken, so it gets this only once the user has prompted it.`;
  if (!cold || !mayWake) return undefined;
  return `The cache of "${to}" has expired. Waking it writes ${describeRewrite(cold, spending.prices(), bus.now())}.`;
}
