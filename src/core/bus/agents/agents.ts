import type { Transaction } from '../../storage/recordStore';
import type { Sql } from '../../storage/sql';
import { EVERYONE, HUMAN } from '../names';

export interface AgentRow {
  name: string;
  role?: string;
  named: number;
  project?: string;
  branch?: string;
  joined_at: number;
  joined_after: number;
  last_seen: number;
  renamed_to?: string;
}

export const findAgent = (sql: Sql, name: string) => sql.get<AgentRow>('SELECT * FROM agents WHERE name = ?', name);

export const currentName = (sql: Sql, name: string): string => findAgent(sql, name)?.renamed_to ?? name;

export const nameOfSession = (sql: Sql, session: string): string | undefined =>
  sql.get<{ name: string }>('SELECT name FROM sessions WHERE id = ?', session)?.name;

export const hasSession = (sql: Sql, name: string): boolean =>
  Boolean(sql.get('SELECT 1 FROM sessions WHERE name = ? LIMIT 1', name));

export const sessionsOf = (sql: Sql, name: string): string[] =>
  sql.all<{ id: string }>('SELECT id FROM sessions WHERE name = ?', name).map(({ id }) => id);

/** A script that has sent mail is known, though it never registered. */
export const isKnownName = (sql: Sql, name: string): boolean =>
  name === HUMAN || Boolean(findAgent(sql, name) ?? sql.get('SELECT 1 FROM messages WHERE sender = ? LIMIT 1', name));

export function markSeen({ sql, at }: Transaction, name: string): void {
  sql.run('UPDATE agents SET last_seen = max(last_seen, ?) WHERE name = ?', at, name);
}

export interface Registration {
  name: string;
  named: boolean;
  role?: string;
  project?: string;
  branch?: string;
  /** The session that goes by this name from now on. */
  session?: string;
  /** The self-joined name that this one replaces. */
  replaces?: string;
}

export const agentRules = {
  register({ sql, at }: Transaction, { name, named, role, project, branch, session, replaces }: Registration): void {
    sql.run(
      `INSERT INTO agents VALUES (?1, ?2, ?3, ?4, ?5, ?6, (SELECT coalesce(max(n), 0) FROM messages), ?6, NULL)
       ON CONFLICT DO UPDATE SET role = coalesce(?2, role), named = max(named, ?3), project = coalesce(?4, project),
         branch = iif(?4 IS NULL, branch, ?5), last_seen = ?6, renamed_to = NULL`,
      name,
      role,
      named,
      project,
      branch,
      at,
    );
    if (session) sql.run('INSERT OR REPLACE INTO sessions VALUES (?, ?)', session, name);
    if (!replaces) return;
    sql.run('UPDATE agents SET renamed_to = ?1 WHERE name = ?2', name, replaces);
    sql.run('UPDATE sessions SET name = ?1 WHERE name = ?2', name, replaces);
    const itsMail = `SELECT n FROM messages WHERE recipient IN (?2, '${EVERYONE}')`;
    sql.run(`UPDATE OR IGNORE receipts SET agent = ?1 WHERE agent = ?2 AND message IN (${itsMail})`, name, replaces);
    sql.run('UPDATE messages SET recipient = ?1 WHERE recipient = ?2', name, replaces);
    sql.run('UPDATE OR REPLACE claims SET agent = ?1 WHERE agent = ?2', name, replaces);
  },

  seen(tx: Transaction, { names }: { names: string[] }): void {
    for (const name of names) markSeen(tx, name);
  },

  unregister({ sql }: Transaction, { name }: { name: string }): boolean {
    sql.run('DELETE FROM sessions WHERE name = ?', name);
    sql.run('DELETE FROM claims WHERE agent = ?', name);
    return sql.run('DELETE FROM agents WHERE name = ?', name) > 0;
  },

  forgetAgents(tx: Transaction, { names }: { names: string[] }): void {
    for (const name of names) {
      agentRules.unregister(tx, { name });
      tx.sql.run('DELETE FROM stage_counts WHERE recipient = ? AND count = 0', name);
    }
  },
};
