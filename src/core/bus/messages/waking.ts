import type { Sql } from '../../storage/sql';
import { findAgent } from '../agents/agents';
import { HUMAN, POSTMASTER } from '../names';
import type { MessageRow } from './messageRow';
import { toMessage, type Message } from './messages';
import { IS_OVERTAKEN, IS_QUIET } from './notices';

export const WAKE_WINDOW_MS = 3_600_000;

/** When the agent was made to take a turn for its mail, within the last hour. */
export function recentWakes(sql: Sql, agent: string, now: number): number[] {
  const query = 'SELECT at FROM wakes WHERE agent = ? AND at > ? AND at <= ?';
  return sql.all<{ at: number }>(query, agent, now - WAKE_WINDOW_MS, now).map(({ at }) => at);
}

export const isUnderWakeCap = (wakes: number[], now: number, cap: number): boolean =>
  wakes.filter((at) => at > now - WAKE_WINDOW_MS).length < cap;

/** Whose direct mail may cost the user a turn: the person's, and any agent's to one that chose its name. */
export const mayWakeFor = (sql: Sql, agent: string, sender?: string): boolean =>
  sender === HUMAN || findAgent(sql, agent)?.named !== 0;

/**
 * The undelivered mail for which an agent takes a turn. Broadcasts never count, and the bus's own notices only if they are about
 * a task. A notice that needs no action comes along only with other mail.
 */
export function wakingMail(sql: Sql, agent: string, limit: number): Message[] {
  const select = (isQuiet: boolean, most: number) =>
    sql.all<MessageRow>(
      `SELECT * FROM messages WHERE recipient = ? AND stage = 'sent' AND (sender != ? OR content ->> 'taskId' IS NOT NULL)
       AND (? OR sender = ?) AND NOT ${IS_OVERTAKEN} AND ${IS_QUIET} = ? ORDER BY n LIMIT ?`,
      agent,
      POSTMASTER,
      mayWakeFor(sql, agent),
      HUMAN,
      isQuiet,
      most,
    );
  const rows = select(false, limit);
  const quiet = rows.length > 0 ? select(true, limit - rows.length) : [];
  return [...rows, ...quiet].sort((a, b) => a.n - b.n).map((row) => toMessage(sql, row));
}
