// An agent that is gone leaves in two steps. It expires, which only takes it off the lists. Much later, once nothing that is
// stored is its own, it is forgotten.

import { DAY_MS } from '../../base/clock';
import { timeSlicer } from '../../base/timeSlicer';
import type { BusContext } from '../context';
import { ACTIVE } from '../tasks/taskStore';

export const EXPIRES_AFTER_MS = 30 * DAY_MS;
/** Well past the time for which a client keeps a session that could be resumed. */
const FORGOTTEN_AFTER_MS = 90 * DAY_MS;
const FORGOTTEN_PER_RECORD = 200;

export const HAS_UNFINISHED_TASK = `(EXISTS (SELECT 1 FROM tasks WHERE assignee = name AND ${ACTIVE})
  OR EXISTS (SELECT 1 FROM tasks WHERE created_by = name AND ${ACTIVE}))`;

const OWNS_NOTHING = [
  'messages WHERE sender = name',
  'messages WHERE recipient = name',
  'tasks WHERE assignee = name',
  'tasks WHERE created_by = name',
  'claims WHERE agent = name AND NOT lapsed',
]
  .map((rows) => `NOT EXISTS (SELECT 1 FROM ${rows})`)
  .join(' AND ');

export async function forgetAgents(services: Pick<BusContext, 'bus' | 'registry' | 'rooms' | 'spending'>) {
  const { bus, registry, rooms, spending } = services;
  const cutoff = bus.now() - FORGOTTEN_AFTER_MS;
  // The cost report needs what each of these was renamed to, and no new agent may be given one of them.
  const spenders = new Set(
    Object.values(spending.timelines().names).flatMap((names) => names.map(({ value }) => value)),
  );
  const isForgettable = (name: string) =>
    !spenders.has(name) &&
    !registry.holderOf(name) &&
    !rooms.all.some(({ membership }) => membership.agentName === name) &&
    bus.sql.get(`SELECT 1 FROM agents WHERE last_seen <= ?1 AND name = ?2 AND ${OWNS_NOTHING}`, cutoff, name);
  const old = bus.sql.all<{ name: string }>(`SELECT name FROM agents WHERE last_seen <= ?1`, cutoff);
  const slicer = timeSlicer();
  while (old.length > 0) {
    const names = old
      .splice(0, FORGOTTEN_PER_RECORD)
      .map(({ name }) => name)
      .filter(isForgettable);
    if (names.length > 0) bus.commit('forgetAgents', { names });
    if (slicer.isDue()) await slicer.rest();
  }
}
