import * as z from 'zod';
import { parseTime } from '../../base/parseTime';
import { foldText } from '../../base/text';
import { flatMapInSlices } from '../../base/timeSlicer';
import { rowRanges } from '../../storage/rowRanges';
import { busOperation, type BusContext } from '../context';
import { HUMAN } from '../names';
import { agentAddress, recipientAddress } from '../nameSchemas';
import { storedName } from '../rooms/address';
import { readById, refreshAll, scopesInView } from '../rooms/routing';
import type { BusScope } from '../scope';
import { interleave } from './mailboxes';
import { messageId } from './messageOperations';
import { requireMessage } from './messageRules';
import type { MessageRow } from './messageRow';
import { inOrderOfSending, toMessage, withReceipts, type Message } from './messages';

const BEYOND_ASCII = 'length(content) < octet_length(content)';
const PLAIN_ASCII = /^[ !#-[\]-~]+$/;
/** The original is found in its room. */
const IS_NO_COPY = `(recipient != '${HUMAN}' OR content -> '$.copyOf' IS NULL)`;

type Filters = Partial<Record<'from' | 'to' | 'since' | 'until', string>> & {
  /** Each of these must be in the subject or the body. */
  texts: string[];
  withDead?: boolean;
};

/** Newest first. */
async function search(scope: BusScope, given: Filters, limit: number, signal: AbortSignal) {
  const { now } = scope.bus;
  const { texts, withDead, from, to, since, until } = given;
  const folded = texts.map(foldText).filter(Boolean);
  const filters = [
    ['stage != ?', withDead ? undefined : 'dead'],
    ['sender = ?', from],
    ['+recipient = ?', storedName(scope.room?.id, to)],
    ['at >= ?', since ? parseTime('since', since, now()) : undefined],
    ['at <= ?', until ? parseTime('until', until, now(), 'end') : undefined],
    // SQLite's own search is many times quicker, but knows only ASCII and sees the text as JSON.
    ...folded.map((text) => [`(content LIKE ? OR ${BEYOND_ASCII})`, PLAIN_ASCII.test(text) ? `%${text}%` : undefined]),
    ...folded.map((text) => ['mentions(content, ?)', text]),
  ].filter(([, value]) => value !== undefined);
  const where = [...filters.map(([condition]) => condition), IS_NO_COPY].join(' AND ');
  const values = filters.map(([, value]) => value);
  const query = `SELECT * FROM messages WHERE ${where} AND n BETWEEN ? AND ? ORDER BY n DESC LIMIT ?`;
  const found: Message[] = [];
  for await (const range of rowRanges(scope.bus.sql, 'messages', signal)) {
    const { sql } = scope.bus;
    found.push(
      ...sql.all<MessageRow>(query, ...values, ...range, limit - found.length).map((row) => toMessage(sql, row)),
    );
    if (found.length >= limit) break;
  }
  return found;
}

async function searchInView(context: BusContext, filters: Filters, limit: number) {
  const scopes = scopesInView(context, context.caller.role === 'person' ? 'all' : undefined);
  const note = await refreshAll(scopes);
  const found = await Promise.all(
    scopes.map(async (scope) => (await search(scope, filters, limit, context.signal)).reverse()),
  );
  return { messages: interleave(found).reverse().slice(0, limit), ...note };
}

export const historyOperations = {
  searchMessages: busOperation({
    input: z.object({
      query: z.string().max(200).optional(),
      from: agentAddress.optional(),
      to: recipientAddress.optional(),
      since: z.string().optional(),
      until: z.string().optional(),
      limit: z.int().min(1).max(50).default(20),
    }),
    async run(context, { limit, query = '', ...filters }) {
      const found = await searchInView(context, { ...filters, texts: [query] }, limit);
      return { count: found.messages.length, ...found };
    },
  }),

  /** For the editor: the messages that have all of `words`, in any order. Dead letters are among them. */
  findMessages: busOperation({
    input: z.object({ words: z.array(z.string().max(200)).min(1).max(20), limit: z.int().min(1) }),
    async run(context, { words, limit }) {
      const { messages, roomNote } = await searchInView(context, { texts: words, withDead: true }, limit + 1);
      return { messages: messages.slice(0, limit), hasMore: messages.length > limit, roomNote };
    },
  }),

  thread: busOperation({
    input: z.object({ id: messageId }),
    async run(context, { id }) {
      const { scope, thread, ...note } = await readById(context, id, (scope) => ({
        scope,
        thread: requireMessage(scope.bus, id).thread,
      }));
      const numbers = scope.bus.sql.all<{ n: number }>('SELECT n FROM messages WHERE thread = ?', thread);
      const rows = await flatMapInSlices(numbers, ({ n }) =>
        scope.bus.sql.all<MessageRow>(`SELECT * FROM messages WHERE n = ? AND stage != 'dead'`, n),
      );
      const messages = await flatMapInSlices(rows.sort(inOrderOfSending), (row) => [toMessage(scope.bus.sql, row)]);
      return { count: messages.length, messages, ...note };
    },
  }),

  messageStatus: busOperation({
    input: z.object({ id: messageId }),
    run: (context, { id }) => readById(context, id, ({ bus }) => withReceipts(bus.sql, requireMessage(bus, id))),
  }),
};
