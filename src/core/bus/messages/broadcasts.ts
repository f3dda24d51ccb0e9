// A broadcast is stored once, and is pending for each reader who has no receipt for it. No query here looks at all of them twice.

import { LRUCache } from 'lru-cache';
import type { Sql } from '../../storage/sql';
import { findAgent } from '../agents/agents';
import { EVERYONE, HUMAN } from '../names';
import type { MessageRow, Selection } from './messageRow';

const IS_BROADCAST = `recipient = '${EVERYONE}' AND stage = 'broadcast'`;
const FORMER_NAMES = 'SELECT name FROM agents WHERE renamed_to = ?1';
const IS_FROM_OTHERS = `sender != ?1 AND sender NOT IN (${FORMER_NAMES})`;

const NOT_YET: Record<Selection, string> = {
  undelivered: 'NOT EXISTS (SELECT 1 FROM receipts WHERE message = n AND agent = ?1)',
  unread: 'NOT EXISTS (SELECT 1 FROM receipts WHERE message = n AND agent = ?1 AND read_at IS NOT NULL)',
  all: 'true',
};

const countRead = (receipt: 'old' | 'new', amount: number) => `
  INSERT INTO broadcasts_read SELECT ${receipt}.agent, sender, ${amount} FROM messages
    WHERE n = ${receipt}.message AND ${IS_BROADCAST} AND ${receipt}.read_at IS NOT NULL
    ON CONFLICT DO UPDATE SET count = count + excluded.count;`;

/** How many each sender has sent, and how many of those each reader has read. They are worked out at each start. */
export const BROADCAST_COUNTS = `
  CREATE TEMP TABLE broadcasts_sent (sender TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TEMP TABLE broadcasts_read (reader TEXT, sender TEXT, count INTEGER NOT NULL, PRIMARY KEY (reader, sender)) WITHOUT ROWID;
  INSERT INTO broadcasts_sent SELECT sender, count(*) FROM messages WHERE ${IS_BROADCAST} GROUP BY +sender;
  INSERT INTO broadcasts_read SELECT agent, sender, count(*) FROM messages CROSS JOIN receipts ON message = n
    WHERE ${IS_BROADCAST} AND read_at IS NOT NULL GROUP BY agent, sender;

  CREATE TEMP TRIGGER broadcast_added AFTER INSERT ON messages WHEN new.stage = 'broadcast' BEGIN
    INSERT INTO broadcasts_sent VALUES (new.sender, 1) ON CONFLICT DO UPDATE SET count = count + 1;
  END;
  CREATE TEMP TRIGGER broadcast_removed BEFORE DELETE ON messages WHEN old.stage = 'broadcast' BEGIN
    UPDATE broadcasts_sent SET count = count - 1 WHERE sender = old.sender;
    UPDATE broadcasts_read SET count = count - 1
      WHERE sender = old.sender AND reader IN (SELECT agent FROM receipts WHERE message = old.n AND read_at IS NOT NULL);
  END;
  CREATE TEMP TRIGGER receipt_added AFTER INSERT ON receipts BEGIN ${countRead('new', 1)} END;
  CREATE TEMP TRIGGER receipt_changed AFTER UPDATE ON receipts BEGIN ${countRead('old', -1)} ${countRead('new', 1)} END;`;

/** The oldest `limit` of a reader's broadcasts after number `after`. With a `limit` of -1, all. */
export function broadcastsOf(sql: Sql, reader: string, selection: Selection, limit: number, after = 0): MessageRow[] {
  if (reader === HUMAN) return [];
  const audience = audienceOf(sql, reader, selection);
  const start = Math.max(after, lastSettled(sql, audience));
  return sql.all(`SELECT * ${audience.from} ORDER BY n LIMIT ?4`, reader, start, audience.project, limit);
}

export function countBroadcasts(sql: Sql, reader: string, selection: Selection): number {
  if (reader === HUMAN) return 0;
  const audience = audienceOf(sql, reader, selection);
  if (selection === 'undelivered' || audience.project !== undefined)
    return sql.number(`SELECT count(*) ${audience.from}`, reader, lastSettled(sql, audience), audience.project);
  const sent = sql.number(`SELECT sum(count) FROM broadcasts_sent WHERE ${IS_FROM_OTHERS}`, reader);
  const read = `SELECT sum(count) FROM broadcasts_read WHERE reader = ?1 AND ${IS_FROM_OTHERS}`;
  return selection === 'all' ? sent : sent - sql.number(read, reader);
}

/** Broadcasts are for agents. One that joined by itself gets only its project's, and no one has old ones pushed at it. */
function audienceOf(sql: Sql, reader: string, selection: Selection) {
  const agent = findAgent(sql, reader);
  const selfJoined = agent && !agent.named;
  return {
    reader,
    after: selfJoined || selection === 'undelivered' ? (agent?.joined_after ?? 0) : 0,
    project: selfJoined ? (agent.project ?? '') : undefined,
    from: `FROM messages WHERE ${IS_BROADCAST} AND n > ?2 AND ${IS_FROM_OTHERS} AND (?3 IS NULL OR project = ?3)
           AND ${NOT_YET[selection]}`,
  };
}

const settled = new WeakMap<Sql, LRUCache<string, number>>();

/** The number up to which none is pending. A receipt is never taken back, so each look goes on from the one before. */
function lastSettled(sql: Sql, audience: ReturnType<typeof audienceOf>): number {
  const { reader, after, project, from } = audience;
  const known = settled.get(sql) ?? new LRUCache<string, number>({ max: 1000 });
  // What was passed over as the reader's own is pending again if that name becomes another agent's.
  const ownSenders = sql.all(`SELECT sender FROM broadcasts_sent WHERE sender IN (${FORMER_NAMES})`, reader);
  const key = JSON.stringify([audience, ownSenders]);
  const firstPending = sql.number(`SELECT n ${from} ORDER BY n LIMIT 1`, reader, known.get(key) ?? after, project);
  const last = firstPending ? firstPending - 1 : sql.number('SELECT max(n) FROM messages');
  settled.set(sql, known.set(key, last));
  return last;
}
