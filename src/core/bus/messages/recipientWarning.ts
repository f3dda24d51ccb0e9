import { closest, distance } from 'fastest-levenshtein';
import { findAgent, isKnownName } from '../agents/agents';
import type { BusContext } from '../context';
import { EVERYONE, HUMAN } from '../names';
import { addressIn, withoutRoom } from '../rooms/address';
import type { BusScope } from '../scope';

/** Why a message or a task may never reach `to`, if there is a reason to think so. */
export function recipientWarning(context: BusContext, scope: BusScope, from: string, to: string): string | undefined {
  const problem = problemWith(context, scope, from, to);
  if (!problem) return undefined;
  const room = context.rooms.members
    .inView(context.caller)
    .find(({ bus, id }) => findAgent(bus.sql, addressIn(id, to)));
  return room ? `${problem} For ${to} in the room, write to ${addressIn(room.id, to)}.` : problem;
}

function problemWith({ registry }: BusContext, scope: BusScope, from: string, to: string): string | undefined {
  const { sql } = scope.bus;
  if (to === from) return 'It is addressed to you, and no inbox shows its owner their own mail.';
  if (findAgent(sql, to)?.named === 0 && !registry.holderOf(to))
    return `The session of "${to}" has ended; it gets this only if it is resumed.`;
  if (withoutRoom(to) === EVERYONE || isKnownName(sql, to)) return undefined;
  const nearest = closest(to, [HUMAN, ...scope.agents().map(({ name }) => name)]);
  const hint = distance(to, nearest) < Math.max(to.length, nearest.length) * 0.7 ? ` Did you mean "${nearest}"?` : '';
  return `Nobody is called "${to}" yet; the message is kept for that name.${hint}`;
}
