import { randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreMissing } from '../../base/errors';
import { syncFolder, syncPath } from '../../base/replaceFile';
import type { Sql } from '../../storage/sql';
import { POSTMASTER } from '../names';
import { MAX_PRUNED_RANGES } from '../recordVersions';
import { addressIn } from '../rooms/address';
import { checkpointParts } from '../rooms/checkpoint';
import { outcomeOf } from '../rooms/logRules';
import { prunableTasks, type Pruning } from '../rooms/pruneRules';
import { writeRecord } from '../rooms/records';
import type { Replica } from '../rooms/replica';
import type { HostLink } from '../rooms/transport';

export interface PruneOptions {
  before: number;
  /** Whether old mail goes though it has not been acknowledged. */
  unread?: boolean;
  dryRun?: boolean;
}

export interface HostedRoom {
  /** The host's own copy, which has caught up. */
  replica: Replica;
  /** The addresses that have a token. */
  members: string[];
  /** Where the server keeps the log. */
  logFolder: string;
}

/**
 * Has every member delete what is old, and then replaces the log so far with a checkpoint of the rest. Only the last step
 * removes entries, so whenever this is killed the log still gives every member the same.
 */
export async function pruneLog(host: HostLink, { replica, members, logFolder }: HostedRoom, options: PruneOptions) {
  const { room } = replica;
  const { before, dryRun } = options;
  const { ranges, ...found } = prunableMail(replica.bus.sql, members, options);
  if (dryRun) return { ...found, tasks: prunableTasks(replica.bus.sql, before).length };

  const link = host.roomLink(room);
  let tasks = 0;
  do {
    const change = { before, messages: ranges.splice(0, MAX_PRUNED_RANGES) };
    const record = replica.format.make('pruneRoom', change, randomUUID());
    await replica.readUpTo(link, await link.append('log', writeRecord(record)));
    const outcome = outcomeOf(replica.bus.sql, addressIn(room, POSTMASTER), record.request);
    tasks += (outcome?.result as { tasks: number }).tasks;
  } while (ranges.length > 0);

  for (const part of checkpointParts(replica.bus.sql, room, replica.position)) await link.append('log', part);
  syncFiles(logFolder);
  await host.dropEntriesBefore(room, replica.position);
  return { ...found, tasks };
}

/** A broadcast is unread while a member who had joined by then has not acknowledged it. */
function prunableMail(sql: Sql, members: string[], { before, unread }: PruneOptions) {
  const rows = sql.all<{ n: number; isOld: number; isUnread: number }>(
    `SELECT n, at < ?1 AS isOld, stage = 'sent' OR stage = 'broadcast' AND EXISTS (
       SELECT 1 FROM agents WHERE name IN (SELECT value FROM json_each(?2)) AND name != sender AND joined_after < n
       AND NOT EXISTS (SELECT 1 FROM receipts WHERE message = n AND agent = name)
     ) AS isUnread FROM messages ORDER BY n`,
    before,
    JSON.stringify(members),
  );
  const found = { ranges: [] as Pruning['messages'], messages: 0, keptUnread: 0 };
  let range: [number, number] | undefined;
  for (const { n, isOld, isUnread } of rows) {
    if (isOld && (unread || !isUnread)) {
      if (!range) found.ranges.push((range = [n, n]));
      range[1] = n;
      found.messages++;
    } else {
      range = undefined;
      found.keptUnread += isOld;
    }
  }
  return found;
}

/** The server syncs every two minutes. A power cut must not take the checkpoint once the entries before it are gone. */
function syncFiles(folder: string): void {
  for (const name of readdirSync(folder)) ignoreMissing(() => syncPath(join(folder, name), 'r+'));
  syncFolder(folder);
}
