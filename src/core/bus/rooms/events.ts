import type { Sql } from '../../storage/sql';
import { findAgent } from '../agents/agents';
import { findMessage, toMessage } from '../messages/messages';
import { findTask } from '../tasks/taskStore';
import { requireProposal } from '../tasks/voteRules';
import type { EntryRow } from './logRules';

const PAGE = 100;

export interface RoomEvent {
  /** Its position in the room's log. */
  id: number;
  type: string;
  projectId: string;
  agent: string;
  createdAt: string;
  payload: object;
}

/** The first of the records that a room accepted after position `after`. A message or task in one is as it is now. */
export function eventsAfter(sql: Sql, room: string, after: number): RoomEvent[] {
  return sql
    .all<Required<EntryRow>>(
      'SELECT * FROM entries WHERE position > ? AND event IS NOT NULL ORDER BY position LIMIT ?',
      after,
      PAGE,
    )
    .map(({ position, at, sender, event, about }) => ({
      id: position,
      type: `swarm.${event}`,
      projectId: room,
      agent: sender,
      createdAt: new Date(at).toISOString(),
      payload: payloadOf(sql, event, JSON.parse(about) as string | string[]),
    }));
}

function payloadOf(sql: Sql, event: string, about: string | string[]): object {
  if (Array.isArray(about)) return { ids: about };
  if (event === 'token.created') return { name: about, role: findAgent(sql, about)?.role };
  const message = findMessage(sql, about);
  if (message) return { message: toMessage(sql, message) };
  return { task: findTask(sql, about) ?? requireProposal(sql, about).task };
}
