import { action } from '../../base/actions';
import type { Transaction } from '../../storage/recordStore';
import { addMessage } from '../messages/messageRules';
import type { Stage } from '../messages/messageRow';
import { findMessage } from '../messages/messages';
import { EVERYONE, HUMAN, POSTMASTER } from '../names';
import type { Task, Workflow } from '../tasks/task';
import { findTask, findWorkflow, storeTask, storeWorkflow } from '../tasks/taskStore';
import type { OldAgent, OldMessage } from './shapes';

export interface ImportReport {
  source: string;
  imported: number;
  skipped: { origin: string; problem: string }[];
}

/** Each gives the number that were new. What the bus already has wins. */
export const importRules = {
  importMessages({ sql }: Transaction, { items }: { items: OldMessage[] }): number {
    return items.filter(({ id, ts, from, to, replyTo, readBy, deadLetteredAt, ...content }) => {
      if (findMessage(sql, id)) return false;
      // A reply whose parent is missing waits under the parent's id, in case that is imported later.
      const thread = replyTo ? (findMessage(sql, replyTo)?.thread ?? replyTo) : id;
      if (thread !== id) sql.run('UPDATE messages SET thread = ? WHERE thread = ?', thread, id);
      const direct: Stage = readBy.includes(to) || from === to ? 'read' : 'sent';
      const stage: Stage = deadLetteredAt ? 'dead' : to === EVERYONE ? 'broadcast' : direct;
      sql.insert('messages', [null, id, ts, from, to, JSON.stringify(content), replyTo, thread, null, stage]);
      const n = findMessage(sql, id)?.n;
      for (const reader of new Set(readBy)) sql.insert('receipts', [n, reader, ts, ts]);
      return true;
    }).length;
  },

  importAgents({ sql }: Transaction, { items }: { items: OldAgent[] }): number {
    const insert = `INSERT OR IGNORE INTO agents VALUES (?, ?, 1, NULL, NULL, ?, (SELECT coalesce(max(n), 0) FROM messages), ?, NULL)`;
    return items.filter(
      ({ name, role, registeredAt, lastSeen }) =>
        name !== HUMAN && sql.run(insert, name, role, registeredAt, lastSeen) > 0,
    ).length;
  },

  importTasks({ sql }: Transaction, { items }: { items: Task[] }): number {
    const fresh = items.filter(({ id }) => !findTask(sql, id));
    for (const task of fresh) storeTask(sql, task);
    return fresh.length;
  },

  importWorkflows({ sql }: Transaction, { items }: { items: Workflow[] }): number {
    const fresh = items.filter(({ id }) => !findWorkflow(sql, id));
    for (const workflow of fresh) storeWorkflow(sql, workflow);
    return fresh.length;
  },

  /** Marks sources as done, and tells the person if anything was left out. */
  importFinished(tx: Transaction, { reports, notice }: { reports: ImportReport[]; notice?: string }): void {
    for (const report of reports)
      tx.sql.run('INSERT OR REPLACE INTO imports VALUES (?, ?)', report.source, JSON.stringify(report));
    const about = { code: 'not_imported', subject: 'Some old data was not imported', actions: [action('importAgain')] };
    if (notice) addMessage(tx, { from: POSTMASTER, to: HUMAN, ...about, body: notice });
  },
};
