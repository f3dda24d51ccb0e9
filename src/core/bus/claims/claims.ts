import type { Transaction } from '../../storage/recordStore';
import type { Sql } from '../../storage/sql';

/** A notice that an agent is working on some files. It binds nobody. */
export interface Claim {
  agent: string;
  project: string;
  worktree: string;
  /** A file, folder or glob, relative to the worktree. */
  pattern: string;
  note?: string;
  at: number;
}

const COLUMNS = 'agent, project, worktree, pattern, note, at';

export const activeClaims = (sql: Sql): Claim[] =>
  sql.all<Claim>(`SELECT ${COLUMNS} FROM claims WHERE NOT lapsed ORDER BY at, pattern`);

/** The patterns that an agent has lost and has not been told of. */
export const lapsedClaims = (sql: Sql, agent: string): string[] =>
  sql.all<Claim>('SELECT pattern FROM claims WHERE lapsed AND agent = ?', agent).map(({ pattern }) => pattern);

export const claimRules = {
  claim(
    { sql, at }: Transaction,
    { agent, project, worktree, patterns, note }: Omit<Claim, 'pattern' | 'at'> & { patterns: string[] },
  ): void {
    const insert = `INSERT OR REPLACE INTO claims (${COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)`;
    for (const pattern of patterns) sql.run(insert, agent, project, worktree, pattern, note, at);
  },

  /** With no patterns, all of the agent's. */
  release(
    { sql }: Transaction,
    { agent, project, patterns }: { agent: string; project?: string; patterns?: string[] },
  ): string[] {
    const rows = sql.all<Claim>(
      `DELETE FROM claims WHERE agent = ?1 AND (?3 IS NULL OR project = ?2 AND pattern IN (SELECT value FROM json_each(?3))) RETURNING pattern`,
      agent,
      project,
      patterns && JSON.stringify(patterns),
    );
    return rows.map(({ pattern }) => pattern);
  },

  lapse({ sql }: Transaction, { agents }: { agents: string[] }): void {
    for (const agent of agents) sql.run('UPDATE claims SET lapsed = 1 WHERE agent = ?', agent);
  },

  revokeClaim({ sql }: Transaction, { agent, project, pattern }: Pick<Claim, 'agent' | 'project' | 'pattern'>): void {
    sql.run('UPDATE claims SET lapsed = 1 WHERE agent = ? AND project = ? AND pattern = ?', agent, project, pattern);
  },

  lapseTold({ sql }: Transaction, { agent }: { agent: string }): void {
    sql.run('DELETE FROM claims WHERE lapsed AND agent = ?', agent);
  },
};
