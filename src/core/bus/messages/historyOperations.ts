import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { parseTime } from '../../base/parseTime';
import { foldText } from '../../base/text';
import type { Sql } from '../../storage/sql';
import type { AgentRow } from '../agents/agents';
import { describeAgent } from '../agents/roster';
import { activeClaims } from '../claims/claims';
import { busOperation, type BusContext } from '../context';
import { runHousekeeping } from '../housekeeping';
import { HUMAN } from '../names';
import { agentAddress, recipientAddress } from '../nameSchemas';
import { storedName } from '../rooms/address';
import { readById, refreshAll, scopesInView } from '../rooms/routing';
import type { BusScope } from '../scope';
import { allWorkflows, selectTasks } from '../tasks/taskStore';
import { workOf } from '../tasks/work';
import { interleave } from './mailboxes';
import { messageId } from './messageOperations';
import { requireMessage } from './messageRules';
import { countDead, inOrderOfSending, toMessage, type MessageRow } from './messages';

const EXPORT_PAGE = 500;
const BEYOND_ASCII = 'length(content) < octet_length(content)';
const PLAIN_ASCII = /^[ !#-[\]-~]+$/;
/** The original is found in its room. */
const IS_NO_COPY = `(recipient != '${HUMAN}' OR content -> '$.copyOf' IS NULL)`;

function listed(sql: Sql, rows: MessageRow[]) {
  return { count: rows.length, messages: rows.map((row) => toMessage(sql, row)) };
}

/** A message with what has become of it. */
function withReceipts(sql: Sql, row: MessageRow) {
  const iso = (time?: number) => (time === undefined ? undefined : new Date(time).toISOString());
  const receipts = sql
    .all<{ agent: string; delivered_at: number; read_at?: number }>('SELECT * FROM receipts WHERE message = ?', row.n)
    .map(({ agent, delivered_at, read_at }) => ({ agent, deliveredAt: iso(delivered_at), readAt: iso(read_at) }));
  return { ...toMessage(sql, row), project: row.project, deadLettered: row.stage === 'dead', receipts };
}

type Filters = Partial<Record<'from' | 'to' | 'since' | 'until', string>> & {
  /** Each of these must be in the subject or the body. */
  texts: string[];
  withDead?: boolean;
};

/** Newest first. */
function search({ bus: { sql, now }, room }: BusScope, given: Filters, limit: number) {
  const { texts, withDead, from, to, since, until } = given;
  const folded = texts.map(foldText).filter(Boolean);
  const filters = [
    ['stage != ?', withDead ? undefined : 'dead'],
    ['sender = ?', from],
    ['recipient = ?', storedName(room?.id, to)],
    ['at >= ?', since ? parseTime('since', since, now()) : undefined],
    ['at <= ?', until ? parseTime('until', until, now(), 'end') : undefined],
    // SQLite's own search is many times quicker, but knows only ASCII and sees the text as JSON.
    ...folded.map((text) => [`(content LIKE ? OR ${BEYOND_ASCII})`, PLAIN_ASCII.test(text) ? `%${text}%` : undefined]),
    ...folded.map((text) => ['mentions(content, ?)', text]),
  ].filter(([, value]) => value !== undefined);
  const where = [...filters.map(([condition]) => condition), IS_NO_COPY].join(' AND ');
  const values = filters.map(([, value]) => value);
  const rows = sql.all<MessageRow>(`SELECT * FROM messages WHERE ${where} ORDER BY n DESC LIMIT ?`, ...values, limit);
  return rows.map((row) => toMessage(sql, row));
}

async function searchInView(context: BusContext, filters: Filters, limit: number) {
  const scopes = scopesInView(context, context.caller.role === 'person' ? 'all' : undefined);
  const note = await refreshAll(scopes);
  const found = scopes.map((scope) => search(scope, filters, limit).reverse());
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
    run: (context, { id }) =>
      readById(context, id, ({ bus: { sql } }) => {
        const { thread } = requireMessage({ sql }, id);
        const rows = sql.all<MessageRow>(`SELECT * FROM messages WHERE thread = ? AND stage != 'dead'`, thread);
        return listed(sql, rows.sort(inOrderOfSending));
      }),
  }),

  messageStatus: busOperation({
    input: z.object({ id: messageId }),
    run: (context, { id }) => readById(context, id, ({ bus }) => withReceipts(bus.sql, requireMessage(bus, id))),
  }),

  deadLetters: busOperation({
    input: z.object({ limit: z.int().min(1).max(1000).default(200) }),
    run(context, { limit }) {
      const { sql } = context.bus;
      runHousekeeping(context);
      const recipients = `SELECT recipient FROM stage_counts WHERE stage = 'dead'`;
      const query = `SELECT * FROM messages WHERE recipient IN (${recipients}) AND stage = 'dead' ORDER BY n LIMIT ?`;
      return { total: countDead(sql), ...listed(sql, sql.all(query, limit)) };
    },
  }),

  purgeDead: busOperation({
    input: z.object({ ids: z.array(messageId).optional() }),
    run({ bus, request }, { ids }) {
      const purged = bus.commit('purgeDead', { ids }, request);
      if (ids && purged === 0) throw new Refusal('not_found', `No dead letter has the id ${ids.join(' or ')}.`);
      return { purged };
    },
  }),

  prune: busOperation({
    input: z.object({ before: z.string(), dryRun: z.boolean().default(false) }),
    run({ bus, request }, input) {
      const before = parseTime('before', input.before, bus.now());
      const pruned = input.dryRun
        ? bus.sql.number('SELECT count(*) FROM messages WHERE at < ?', before)
        : bus.commit('prune', { before }, request);
      return { pruned, before: new Date(before).toISOString() };
    },
  }),

  /** One page of the whole bus. Pass `next` back as `after` until there is none. */
  exportBus: busOperation({
    input: z.object({ after: z.int().default(0) }),
    run(context, { after }): { entries: object[]; next?: number } {
      const { sql } = context.bus;
      const others = () => [
        ...sql
          .all<AgentRow>('SELECT * FROM agents')
          .map((row) => ({ type: 'agent', ...describeAgent(context, row), renamedTo: row.renamed_to })),
        ...selectTasks(sql, 'true').map((task) => ({ type: 'task', ...task, work: workOf(sql, task) })),
        ...allWorkflows(sql).map((workflow) => ({ type: 'workflow', ...workflow })),
        ...activeClaims(sql).map((claim) => ({ type: 'claim', ...claim })),
      ];
      const rows = sql.all<MessageRow>('SELECT * FROM messages WHERE n > ? ORDER BY n LIMIT ?', after, EXPORT_PAGE);
      const messages = rows.map((row) => ({ type: 'message', ...withReceipts(sql, row) }));
      return { entries: [...(after === 0 ? others() : []), ...messages], next: rows.at(-1)?.n };
    },
  }),
};
