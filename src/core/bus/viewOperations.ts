import * as z from 'zod';
import { Refusal } from '../base/errors';
import { abbreviate } from '../base/text';
import { flatMapInSlices } from '../base/timeSlicer';
import { rowRanges } from '../storage/rowRanges';
import type { Sql } from '../storage/sql';
import { activeClaims } from './claims/claims';
import { busOperation, type BusContext } from './context';
import { conversation, projectOf } from './messages/conversation';
import type { MessageRow } from './messages/messageRow';
import { countDead, countMail, mailOf, toMessage } from './messages/messages';
import { HUMAN } from './names';

/** How many of the latest messages are looked at for each thread that is wanted. */
const MESSAGES_PER_THREAD = 10;

/** What a task needs is on the board, and goes when its cause does. A note on one is something that someone said. */
const IS_SAID = `(content ->> 'taskId' IS NULL OR coalesce(content ->> 'code', 'noted') = 'noted')`;
const UNREAD_NOTICES = `SELECT count(*) FROM messages WHERE recipient = '${HUMAN}' AND stage IN ('sent', 'delivered') AND NOT ${IS_SAID}`;

const IN_PROJECTS = 'project IN (SELECT value FROM json_each(?1))';
/** A message is stored with its sender's project, and concerns its recipient's too. */
const CONCERNS_PROJECTS = `?1 IS NULL OR project IS NULL OR ${IN_PROJECTS} OR +recipient IN (SELECT name FROM agents WHERE ${IN_PROJECTS})`;

export const withBodyCut = <Whole extends { body: string }>(message: Whole, length: number): Whole => ({
  ...message,
  body: abbreviate(message.body, length),
});

type InThread = Pick<MessageRow, 'thread'>;

/** Newest first: up to `limit` that the person sent, and as many in each stage that they got. */
function latestOfPerson(sql: Sql, limit: number): InThread[] {
  const sources = [
    `sender = '${HUMAN}' AND ${IS_SAID}`,
    ...['sent', 'delivered', 'read'].map((stage) => `recipient = '${HUMAN}' AND stage = '${stage}' AND ${IS_SAID}`),
  ].map(
    (where) =>
      `SELECT * FROM (SELECT n, thread FROM messages WHERE ${where} AND stage != 'dead' ORDER BY n DESC LIMIT ?1)`,
  );
  return sql.all(`${sources.join(' UNION ')} ORDER BY n DESC`, limit);
}

/** Newest first. Those of a quiet project may lie far back. */
async function latestOfAgents({ bus: { sql }, signal }: BusContext, projects: string[] | undefined, limit: number) {
  const query = `SELECT thread FROM messages WHERE sender != '${HUMAN}' AND recipient != '${HUMAN}' AND stage != 'dead'
    AND (${CONCERNS_PROJECTS}) AND n BETWEEN ?2 AND ?3 ORDER BY n DESC LIMIT ?4`;
  const found: InThread[] = [];
  for await (const range of rowRanges(sql, 'messages', signal)) {
    found.push(...sql.all<InThread>(query, projects && JSON.stringify(projects), ...range, limit - found.length));
    if (found.length >= limit) break;
  }
  return found;
}

/** What the editor's views ask. Each answer is bounded, however much is stored. */
export const viewOperations = {
  /** The latest threads: the person's own, or else the agents' in some projects. */
  threads: busOperation({
    input: z.object({ own: z.boolean(), projects: z.array(z.string()).optional(), limit: z.int().min(1) }),
    async run(context, { own, projects, limit }) {
      const { sql } = context.bus;
      const wanted = limit * MESSAGES_PER_THREAD;
      const recent = own ? latestOfPerson(sql, wanted) : await latestOfAgents(context, projects, wanted);
      const found = [...new Set(recent.map(({ thread }) => thread))];
      const threads = await flatMapInSlices(found.slice(0, limit), (thread) => {
        const edge = (order: string) =>
          sql.get<MessageRow>(`SELECT * FROM messages WHERE thread = ? ORDER BY n ${order} LIMIT 1`, thread);
        const firstRow = edge('ASC');
        const lastRow = edge('DESC');
        const counts = sql.get<{ size: number; unread: number }>(
          `SELECT count(*) size, sum(+recipient = '${HUMAN}' AND stage IN ('sent', 'delivered')) unread FROM messages WHERE thread = ?`,
          thread,
        );
        if (!firstRow || !lastRow || !counts) return [];
        const first = toMessage(sql, firstRow);
        const last = { ...toMessage(sql, lastRow), stage: lastRow.stage };
        const title = abbreviate(first.subject ?? first.body, 200);
        return [
          { id: first.id, title, project: projectOf(context, firstRow), last: withBodyCut(last, 600), ...counts },
        ];
      });
      return { threads, hasMore: found.length > limit || recent.length >= wanted };
    },
  }),

  conversation,

  inboxSummary: busOperation({
    input: z.object({}),
    run: ({ bus: { sql } }) => ({
      unread: countMail(sql, HUMAN, 'unread') - sql.number(UNREAD_NOTICES),
      undelivered: mailOf(sql, HUMAN, 'undelivered', 200).messages.map((message) => withBodyCut(message, 200)),
      dead: countDead(sql),
    }),
  }),

  allClaims: busOperation({ input: z.object({}), run: ({ bus }) => activeClaims(bus.sql) }),

  /** The person takes a claim away. Its holder is told, as of one that lapsed. */
  revokeClaim: busOperation({
    input: z.object({ agent: z.string(), project: z.string(), pattern: z.string() }),
    run({ bus, caller }, claim) {
      if (caller.role !== 'person') throw new Refusal('not_permitted', "Only the person may release another's claim.");
      bus.commit('revokeClaim', claim);
    },
  }),
};
