import { findAgent } from './agents/agents';
import { activeClaims } from './claims/claims';
import type { BusContext } from './context';
import { HUMAN } from './names';

const CLAIM_LIFE_MS = 30 * 60_000;
const DEAD_AFTER_MS = 7 * 86_400_000;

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
  const ids = sql
    .all<{ recipient: string }>(
      `SELECT DISTINCT recipient FROM stage_counts WHERE stage IN ('sent', 'delivered') AND count > 0`,
    )
    .filter(
      ({ recipient }) => recipient !== HUMAN && !registry.holderOf(recipient) && !findAgent(sql, recipient)?.named,
    )
    .flatMap(({ recipient }) =>
      sql.all<{ id: string }>(
        `SELECT id FROM messages WHERE recipient = ? AND stage IN ('sent', 'delivered') AND at <= ?`,
        recipient,
        now - DEAD_AFTER_MS,
      ),
    )
    .map(({ id }) => id);
  if (ids.length > 0) bus.commit('setAside', { ids });
}
