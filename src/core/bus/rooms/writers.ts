import type { Transaction } from '../../storage/recordStore';
import type { Sql } from '../../storage/sql';

export const lastWriter = (sql: Sql, member: string): string | undefined =>
  sql.get<{ agent: string }>('SELECT agent FROM writers WHERE member = ?', member)?.agent;

export const writerRules = {
  /** It replaces both the member's earlier writer, and the member that this agent wrote as before. */
  wrote({ sql }: Transaction, { room, member, agent }: { room: string; member: string; agent: string }): void {
    sql.run('INSERT OR REPLACE INTO writers VALUES (?, ?, ?)', room, member, agent);
  },
};
