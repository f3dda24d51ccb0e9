import { findAgent } from './agents/agents';
import { activeClaims } from './claims/claims';
import type { BusContext } from './context';
import { HUMAN } from './names';

const CLAIM_LIFE_MS = 30 * 60_000;
const DEAD_AFTER_MS = 7 * 86_400_000;
/** The rest wait for the next round, so that no round keeps the hub's clients waiting. */
const SET_ASIDE_AT_ONCE = 1000;
const UNREAD = `stage IN ('sent', 'delivered')`;

type Services = Pick<BusContext, 'bus' | 'registry'>;

/** Makes the changes that time alone calls for. Who is present is judged here, so that the records need not know. */
export function runHousekeeping({ bus, registry }: Services): void {
  const { sql } = bus;
  const now = bus.now();
  const claims = activeClaims(sql);
  const lastActive = (agent: string) =>
    claims.reduce(
      (last, claim) => (claim.agent === agent ? Math.max(last, claim.at) : last),
      registry.holderOf(agent)?.lastActiveAt ?? findAgent(sql, agent)?.last_seen ?? 0,
    );
  // It may have left while no hub was running to see it go.
  const hasEnded = (agent: string) => findAgent(sql, agent)?.named === 0 && !registry.holderOf(agent);
  const agents = [...new Set(claims.map(({ agent }) => agent))].filter(
    (agent) => Math.abs(now - lastActive(agent)) >= CLAIM_LIFE_MS || hasEnded(agent),
  );
  if (agents.length > 0) bus.commit('lapse', { agents });

  // An agent that chose its name is expected back until it is unregistered.
  const isGone = (name: string) => name !== HUMAN && !registry.holderOf(name) && !findAgent(sql, name)?.named;
  const overdue = `SELECT id FROM messages WHERE recipient = ? AND ${UNREAD} AND at <= ? LIMIT ${SET_ASIDE_AT_ONCE}`;
  const ids = sql
    .all<{ recipient: string }>(`SELECT DISTINCT recipient FROM stage_counts WHERE ${UNREAD} AND count > 0`)
    .filter(({ recipient }) => isGone(recipient))
    .flatMap(({ recipient }) => sql.all<{ id: string }>(overdue, recipient, now - DEAD_AFTER_MS))
    .slice(0, SET_ASIDE_AT_ONCE)
    .map(({ id }) => id);
  if (ids.length > 0) bus.commit('setAside', { ids });
}
