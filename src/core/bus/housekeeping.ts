import { count } from '../base/text';
import type { Step } from '../storage/recordStore';
import { findAgent } from './agents/agents';
import { activeClaims } from './claims/claims';
import type { BusContext } from './context';
import { addMessage } from './messages/messageRules';
import { findMessage } from './messages/messages';
import { HUMAN, POSTMASTER } from './names';

const CLAIM_LIFE_MS = 30 * 60_000;
const DEAD_AFTER_MS = 7 * 86_400_000;
const MAX_IDS_IN_A_NOTICE = 20;

type Services = Pick<BusContext, 'bus' | 'directory'>;

/** Makes the changes that time alone calls for. Who is present is judged here, so that the records need not know. */
export function runHousekeeping({ bus, directory }: Services): void {
  const { sql } = bus;
  const now = bus.now();
  const claims = activeClaims(sql);
  const lastActive = (agent: string) =>
    claims.reduce(
      (last, claim) => (claim.agent === agent ? Math.max(last, claim.at) : last),
      directory.holderOf(agent)?.lastActiveAt ?? findAgent(sql, agent)?.last_seen ?? 0,
    );
  // It may have left while no hub was running to see it go.
  const hasEnded = (agent: string) => findAgent(sql, agent)?.named === 0 && !directory.holderOf(agent);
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
      ({ recipient }) => recipient !== HUMAN && !directory.holderOf(recipient) && !findAgent(sql, recipient)?.named,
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

export const housekeepingRules = {
  setAside(step: Step, { ids }: { ids: string[] }): void {
    const bySender = new Map<string, string[]>();
    for (const id of ids) {
      const row = findMessage(step.sql, id);
      if (!row || row.stage === 'dead') continue;
      step.sql.run(`UPDATE messages SET stage = 'dead' WHERE n = ?`, row.n);
      const entry = `${id} to ${row.recipient}`;
      if (row.sender !== POSTMASTER && !bySender.get(row.sender)?.push(entry)) bySender.set(row.sender, [entry]);
    }
    for (const [to, entries] of bySender) {
      const list = `${entries.slice(0, MAX_IDS_IN_A_NOTICE).join(', ')}${entries.length > MAX_IDS_IN_A_NOTICE ? ' and more' : ''}`;
      const body = `Unread for 7 days, and addressed to a name that is unknown or gone: ${list}. See: oracle msg dead`;
      addMessage(step, { from: POSTMASTER, to, subject: `${count(entries.length, 'message')} set aside`, body });
    }
  },

  /** With no ids, every dead letter. */
  purgeDead: ({ sql }: Step, { ids }: { ids?: string[] }): number =>
    sql.run(
      `DELETE FROM messages WHERE stage = 'dead' AND (?1 IS NULL OR id IN (SELECT value FROM json_each(?1)))`,
      ids && JSON.stringify(ids),
    ),

  prune: ({ sql }: Step, { before }: { before: number }): number =>
    sql.run('DELETE FROM messages WHERE at < ?', before),
};
