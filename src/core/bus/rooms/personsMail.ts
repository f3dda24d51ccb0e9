// In a room where the person has no seat of their own, they write under an agent's address, whose mail is the agent's. So that
// neither takes mail from the other, an answer to the person is copied to their own inbox, where it is acknowledged by itself.
import type { Sql } from '../../storage/sql';
import type { BusContext } from '../context';
import type { MessageRow } from '../messages/messageRow';
import { mailRows, toMessage } from '../messages/messages';
import { HUMAN } from '../names';
import type { Room } from './room';

const PERSON_PREFIX = 'person.';
/** An older answer is no news, and its copy may have been pruned. */
const MAX_ANSWER_AGE_MS = 7 * 86_400_000;
const MAX_UNREAD_MARKED = 1000;

const SENT_BY_PERSON = `SELECT about ->> '$' FROM entries
  WHERE sender = ?1 AND request > '${PERSON_PREFIX}' AND request < '${PERSON_PREFIX}~' AND event = 'message.created'`;

/** A room's log keeps the request of each record, which so tells whose words a message is. */
export const requestOf = ({ caller, request }: BusContext): string =>
  caller.role === 'person' ? PERSON_PREFIX + request : request;

export const isPersonsRequest = (request: string): boolean => request.startsWith(PERSON_PREFIX);

export const idsSentByPerson = ({ bus, address }: Room): Set<string> =>
  new Set(
    bus.sql.all<{ id: string }>(`SELECT id FROM messages WHERE id IN (${SENT_BY_PERSON})`, address).map(({ id }) => id),
  );

/** What waits for the person in their own seat. */
export const unreadInSeat = (room: Room): MessageRow[] =>
  room.isPersons ? mailRows(room.bus.sql, room.address, 'unread', MAX_UNREAD_MARKED) : [];

/** The person's copy of a room's message. A room that was reset uses its ids again, so the time is part of the name. */
export const findCopy = (local: Sql, { id, at, sender }: MessageRow) =>
  local.get<MessageRow>(
    `SELECT * FROM messages INDEXED BY messages_by_sender
     WHERE sender = ? AND content ->> '$.copyOf.id' = ? AND content ->> '$.copyOf.at' = ?`,
    sender,
    id,
    at,
  );

export function copyAnswersToPerson({ bus, rooms }: BusContext): void {
  for (const room of rooms.all.filter(({ isPersons }) => !isPersons)) {
    const answers = room.bus.sql.all<MessageRow>(
      `SELECT answer.* FROM messages question CROSS JOIN messages answer INDEXED BY messages_by_thread
       WHERE question.id IN (${SENT_BY_PERSON}) AND answer.thread = question.thread AND answer.reply_to = question.id
       AND answer.sender != ?1 AND answer.recipient IN (?1, '*') AND answer.at > ?2 ORDER BY answer.n`,
      room.address,
      bus.now() - MAX_ANSWER_AGE_MS,
    );
    for (const row of answers.filter((answer) => !findCopy(bus.sql, answer))) {
      const { from, subject, body } = toMessage(room.bus.sql, row);
      const copyOf = { id: row.id, at: row.at };
      bus.commit('send', { from, to: HUMAN, subject, body, project: room.membership.folder, copyOf });
    }
  }
}
