import { Refusal } from '../../base/errors';
import type { Step } from '../../storage/recordStore';
import { currentName, markSeen } from '../agents/agents';
import { EVERYONE } from '../names';
import { findMessage, type MessageContent, type MessageRow, type Stage } from './messages';
import { WAKE_WINDOW_MS } from './waking';

export interface Draft extends MessageContent {
  from: string;
  to: string;
  replyTo?: string;
  project?: string;
}

export function requireMessage({ sql }: Pick<Step, 'sql'>, id: string, argument = 'id'): MessageRow {
  const row = findMessage(sql, id);
  if (row) return row;
  throw new Refusal('not_found', `${argument} "${id}" names no message.`, 'Take the id from the inbox or a search.');
}

export function addMessage(step: Step, { from, to: given, replyTo, project, ...content }: Draft) {
  const { sql, at } = step;
  const parent = replyTo === undefined ? undefined : requireMessage(step, replyTo, 'replyTo');
  const to = currentName(sql, given);
  let id = step.newId('m');
  while (findMessage(sql, id)) id = step.newId('m'); // An imported message may have it.
  // No inbox shows its owner's own mail.
  const stage: Stage = to === EVERYONE ? 'broadcast' : to === from ? 'read' : 'sent';
  sql.run(
    'INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
    ...[id, at, from, to, JSON.stringify(content), replyTo, parent?.thread ?? id, project, stage],
  );
  return { id, ts: new Date(at).toISOString(), to };
}

/** Moves a reader's messages on to `stage`. Gives the ids that this changed. */
function advance({ sql, at }: Step, agent: string, ids: string[], stage: 'delivered' | 'read'): string[] {
  return [...new Set(ids)].filter((id) => {
    const row = findMessage(sql, id);
    if (!row || row.stage === 'dead' || row.sender === agent || ![agent, EVERYONE].includes(row.recipient))
      return false;
    const changed = sql.run(
      `INSERT INTO receipts VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET read_at = ?4 WHERE read_at IS NULL AND ?4`,
      ...[row.n, agent, at, stage === 'read' ? at : undefined],
    );
    if (changed && row.stage !== 'broadcast') sql.run('UPDATE messages SET stage = ? WHERE n = ?', stage, row.n);
    return changed > 0;
  });
}

export const messageRules = {
  send(step: Step, { ack, ...draft }: Draft & { ack?: boolean }) {
    const sent = addMessage(step, draft);
    if (ack && draft.replyTo) advance(step, draft.from, [draft.replyTo], 'read');
    markSeen(step, draft.from);
    return sent;
  },

  /** With `woke`, the delivery made the agent take a turn. */
  deliver(step: Step, { agent, ids, woke }: { agent: string; ids: string[]; woke?: boolean }): void {
    advance(step, agent, ids, 'delivered');
    if (!woke) return;
    step.sql.run('DELETE FROM wakes WHERE at <= ?', step.at - WAKE_WINDOW_MS);
    step.sql.run('INSERT INTO wakes VALUES (?, ?)', agent, step.at);
  },

  ack(step: Step, { agent, ids }: { agent: string; ids: string[] }) {
    markSeen(step, agent);
    return advance(step, agent, ids, 'read');
  },
};
