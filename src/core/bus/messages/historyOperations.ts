import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { parseTime } from '../../base/parseTime';
import { foldText } from '../../base/text';
import { flatMapInSlices, timeSlicer } from '../../base/timeSlicer';
import { rowRanges } from '../../storage/rowRanges';
import type { Sql } from '../../storage/sql';
import type { AgentRow } from '../agents/agents';
import { describeAgent } from '../agents/roster';
import type { Bus } from '../bus';
import { activeClaims } from '../claims/claims';
import { busOperation, type BusContext } from '../context';
import { runHousekeeping } from '../housekeeping';
import { HUMAN } from '../names';
import { agentAddress, recipientAddress } from '../nameSchemas';
import { storedName } from '../rooms/address';
import { readById, refreshAll, scopesInView } from '../rooms/routing';
import type { BusScope } from '../scope';
import { STATUSES } from '../tasks/task';
import { latestTaskRows } from '../tasks/taskSearch';
import { allWorkflows, taskInRow } from '../tasks/taskStore';
import { workOf } from '../tasks/work';
import { interleave } from './mailboxes';
import { messageId } from './messageOperations';
import { requireMessage } from './messageRules';
import { countDead, inOrderOfSending, IS_DEAD, toMessage, type Message, type MessageRow } from './messages';

const EXPORT_PAGE = 500;
const PURGED_PER_RECORD = 500;
const BEYOND_ASCII = 'length(content) < octet_length(content)';
const PLAIN_ASCII = /^[ !#-[\]-~]+$/;
/** The original is found in its room. */
const IS_NO_COPY = `(recipient != '${HUMAN}' OR content -> '$.copyOf' IS NULL)`;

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

async function purgeAllDead(bus: Bus): Promise<number> {
  const slicer = timeSlicer();
  let purged = 0;
  while (countDead(bus.sql) > 0) {
    const rows = bus.sql.all<{ id: string }>(`SELECT id FROM messages WHERE ${IS_DEAD} LIMIT ?`, PURGED_PER_RECORD);
    purged += bus.commit('purgeDead', { ids: rows.map(({ id }) => id) });
    if (slicer.isDue()) await slicer.rest();
  }
  return purged;
}

const exportTasks = (sql: Sql, rows: number[]) =>
  flatMapInSlices(rows, (row) => {
    const task = taskInRow(sql, row);
    return task ? [{ type: 'task', ...task, work: workOf(sql, task) }] : [];
  });

async function exportAllButMail(context: BusContext, taskRows: number[]): Promise<{ type: string }[]> {
  const { sql } = context.bus;
  const agents = await flatMapInSlices(sql.all<AgentRow>('SELECT * FROM agents'), (row) => [
    { type: 'agent', ...describeAgent(context, row), renamedTo: row.renamed_to },
  ]);
  return [
    ...agents,
    ...(await exportTasks(sql, taskRows)),
    ...allWorkflows(sql).map((workflow) => ({ type: 'workflow', ...workflow })),
    ...activeClaims(sql).map((claim) => ({ type: 'claim', ...claim })),
  ];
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

  deadLetters: busOperation({
    input: z.object({ limit: z.int().min(1).max(1000).default(200) }),
    run(context, { limit }) {
      const { sql } = context.bus;
      runHousekeeping(context);
      const query = `SELECT * FROM messages WHERE ${IS_DEAD} ORDER BY n LIMIT ?`;
      const messages = sql.all<MessageRow>(query, limit).map((row) => toMessage(sql, row));
      return { total: countDead(sql), count: messages.length, messages };
    },
  }),

  purgeDead: busOperation({
    input: z.object({ ids: z.array(messageId).optional() }),
    async run({ bus, request }, { ids }) {
      const purged = ids ? bus.commit('purgeDead', { ids }, request) : await purgeAllDead(bus);
      if (ids && purged === 0) throw new Refusal('not_found', `No dead letter has the id ${ids.join(' or ')}.`);
      return { purged };
    },
  }),

  prune: busOperation({
    input: z.object({ before: z.string(), dryRun: z.boolean().default(false) }),
    async run({ bus }, input) {
      const before = parseTime('before', input.before, bus.now());
      let pruned = 0;
      for await (const range of rowRanges(bus.sql, 'messages')) {
        const old = bus.sql.number(
          'SELECT count(*) FROM messages WHERE at < ? AND n BETWEEN ? AND ?',
          before,
          ...range,
        );
        if (old > 0 && !input.dryRun) bus.commit('prune', { before, range });
        pruned += old;
      }
      return { pruned, before: new Date(before).toISOString() };
    },
  }),

  exportTasks: busOperation({
    input: z.object({ rows: z.array(z.int()) }),
    run: ({ bus }, { rows }) => exportTasks(bus.sql, rows),
  }),

  /**
   * One page of the whole bus. Pass `next` back as `after` until there is none. The first page has all that is not mail. With
   * `tasksApart` it has the `taskRows` to give to `exportTasks` in place of the tasks, which may be too many for one reply.
   */
  exportBus: busOperation({
    input: z.object({ after: z.int().default(0), tasksApart: z.boolean().default(false) }),
    async run(context, { after, tasksApart }) {
      const { sql } = context.bus;
      const taskRows = after === 0 ? latestTaskRows(sql, { statuses: STATUSES }).rows : [];
      const others = after === 0 ? await exportAllButMail(context, tasksApart ? [] : taskRows) : [];
      const rows = sql.all<MessageRow>('SELECT * FROM messages WHERE n > ? ORDER BY n LIMIT ?', after, EXPORT_PAGE);
      const messages = rows.map((row) => ({ type: 'message', ...withReceipts(sql, row) }));
      return { entries: [...others, ...messages], next: rows.at(-1)?.n, taskRows: tasksApart ? taskRows : undefined };
    },
  }),
};
