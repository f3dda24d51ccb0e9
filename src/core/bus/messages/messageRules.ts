import { action } from '../../base/actions';
import { Refusal } from '../../base/errors';
import { groupBy } from '../../base/groupBy';
import { count } from '../../base/text';
import type { Transaction } from '../../storage/recordStore';
import type { RowRange } from '../../storage/rowRanges';
import { currentName, markSeen } from '../agents/agents';
import { EVERYONE, POSTMASTER } from '../names';
import type { MessageRow, Stage } from './messageRow';
import { findMessage, IS_DEAD, type MessageContent } from './messages';
import { WAKE_WINDOW_MS } from './waking';

const MAX_IDS_IN_A_NOTICE = 20;

export interface Draft extends MessageContent {
  from: string;
  to: string;
  replyTo?: string;
  project?: string;
}

export function requireMessage({ sql }: Pick<Transaction, 'sql'>, id: string, argument = 'id'): MessageRow {
  const row = findMessage(sql, id);
  if (row) return row;
  throw new Refusal('not_found', `${argument} "${id}" names no message.`, 'Take the id from the inbox or a search.');
}

export function addMessage(tx: Transaction, { from, to: given, replyTo, project, ...content }: Draft) {
  const { sql, at } = tx;
  const parent = replyTo === undefined ? undefined : requireMessage(tx, replyTo, 'replyTo');
  const to = currentName(sql, given);
  let id = tx.newId('m');
  while (findMessage(sql, id)) id = tx.newId('m'); // An imported message may have it.
  // No inbox shows its owner's own mail.
  const stage: Stage = to === EVERYONE ? 'broadcast' : to === from ? 'read' : 'sent';
  sql.insert('messages', [
    null,
    id,
    at,
    from,
    to,
    JSON.stringify(content),
    replyTo,
    parent?.thread ?? id,
    project,
    stage,
  ]);
  return { id, ts: new Date(at).toISOString(), to };
}

/** Moves a reader's messages on to `stage`. Gives the ids that this changed. */
function advance({ sql, at }: Transaction, agent: string, ids: string[], stage: 'delivered' | 'read'): string[] {
  return [...new Set(ids)].filter((id) => {
    const row = findMessage(sql, id);
    if (!row || row.stage === 'dead' || row.sender === agent || ![agent, EVERYONE].includes(row.recipient))
      return false;
    const changed = sql.run(
      `INSERT INTO receipts VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET read_at = ?4 WHERE read_at IS NULL AND ?4`,
      row.n,
      agent,
      at,
      stage === 'read' ? at : undefined,
    );
    if (changed && row.stage !== 'broadcast') sql.run('UPDATE messages SET stage = ? WHERE n = ?', stage, row.n);
    return changed > 0;
  });
}

export const messageRules = {
  send(tx: Transaction, { ack, ...draft }: Draft & { ack?: boolean }) {
    const sent = addMessage(tx, draft);
    if (ack && draft.replyTo) advance(tx, draft.from, [draft.replyTo], 'read');
    markSeen(tx, draft.from);
    return sent;
  },

  /** With `woke`, the delivery made the agent take a turn. */
  deliver(tx: Transaction, { agent, ids, woke }: { agent: string; ids: string[]; woke?: boolean }): void {
    advance(tx, agent, ids, 'delivered');
    if (!woke) return;
    tx.sql.run('DELETE FROM wakes WHERE at <= ?', tx.at - WAKE_WINDOW_MS);
    tx.sql.insert('wakes', [agent, tx.at]);
  },

  ack(tx: Transaction, { agent, ids }: { agent: string; ids: string[] }) {
    markSeen(tx, agent);
    return advance(tx, agent, ids, 'read');
  },

  setAside(tx: Transaction, { ids }: { ids: string[] }): void {
    const returned: MessageRow[] = [];
    for (const id of ids) {
      const row = findMessage(tx.sql, id);
      if (!row || row.stage === 'dead') continue;
      tx.sql.run(`UPDATE messages SET stage = 'dead' WHERE n = ?`, row.n);
      if (row.sender !== POSTMASTER) returned.push(row);
    }
    for (const [to, rows] of groupBy(returned, ({ sender }) => sender)) {
      const entries = rows.map(({ id, recipient }) => `${id} to ${recipient}`);
      const list = `${entries.slice(0, MAX_IDS_IN_A_NOTICE).join(', ')}${entries.length > MAX_IDS_IN_A_NOTICE ? ' and more' : ''}`;
      const body = `Unread for 7 days, and addressed to a name that is unknown or gone: ${list}.`;
      const subject = `${count(entries.length, 'message')} set aside`;
      addMessage(tx, { from: POSTMASTER, to, code: 'set_aside', subject, body, actions: [action('showDeadLetters')] });
    }
  },

  /** With no ids, every dead letter. */
  purgeDead: ({ sql }: Transaction, { ids }: { ids?: string[] }): number =>
    ids
      ? sql.run(
          `DELETE FROM messages WHERE stage = 'dead' AND id IN (SELECT value FROM json_each(?))`,
          JSON.stringify(ids),
        )
      : sql.run(`DELETE FROM messages WHERE ${IS_DEAD}`),

  /** With `range`, only among the messages that have those numbers. */
  prune: ({ sql }: Transaction, { before, range = [0, Infinity] }: { before: number; range?: RowRange }): number =>
    sql.run('DELETE FROM messages WHERE at < ? AND n BETWEEN ? AND ?', before, ...range),
};
