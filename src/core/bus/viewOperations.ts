import * as z from 'zod';
import { Refusal } from '../base/errors';
import { abbreviate } from '../base/text';
import { activeClaims } from './claims/claims';
import { busOperation } from './context';
import { conversation, projectOf } from './messages/conversation';
import { countDead, countMail, mailOf, toMessage, type MessageRow } from './messages/messages';
import { HUMAN } from './names';

/** How many of the latest messages are looked at for each thread that is wanted. */
const MESSAGES_PER_THREAD = 10;

const IN_PROJECTS = 'project IN (SELECT value FROM json_each(?2))';
/** A message is stored with its sender's project, and concerns its recipient's too. */
const CONCERNS_PROJECTS = `?2 IS NULL OR project IS NULL OR ${IN_PROJECTS} OR +recipient IN (SELECT name FROM agents WHERE ${IN_PROJECTS})`;

export const withBodyCut = <Whole extends { body: string }>(message: Whole, length: number): Whole => ({
  ...message,
  body: abbreviate(message.body, length),
});

/** What the editor's views ask. Each reads a bounded part, however much is stored. */
export const viewOperations = {
  /** The latest threads: the person's own, or else the agents' in some projects. */
  threads: busOperation({
    input: z.object({ own: z.boolean(), projects: z.array(z.string()).optional(), limit: z.int().min(1) }),
    run(context, { own, projects, limit }) {
      const { sql } = context.bus;
      const sources = own
        ? [
            `sender = '${HUMAN}'`,
            ...['sent', 'delivered', 'read'].map((stage) => `recipient = '${HUMAN}' AND stage = '${stage}'`),
          ]
        : [`+sender != '${HUMAN}' AND +recipient != '${HUMAN}' AND (${CONCERNS_PROJECTS})`];
      const recent = sources.map(
        (where) =>
          `SELECT * FROM (SELECT n, thread FROM messages WHERE ${where} AND stage != 'dead' ORDER BY n DESC LIMIT ?1)`,
      );
      const found = sql.all<{ thread: string; latest: number; seen: number }>(
        `SELECT thread, max(n) latest, sum(count(*)) OVER () seen FROM (${recent.join(' UNION ')}) GROUP BY thread ORDER BY latest DESC LIMIT ?3`,
        ...[limit * MESSAGES_PER_THREAD, projects && JSON.stringify(projects), limit + 1],
      );
      const threads = found.slice(0, limit).flatMap(({ thread }) => {
        const edge = (order: string) =>
          sql.get<MessageRow>(`SELECT * FROM messages WHERE thread = ? ORDER BY n ${order} LIMIT 1`, thread);
        const [firstRow, lastRow] = [edge('ASC'), edge('DESC')];
        const counts = sql.get<{ size: number; unread: number }>(
          `SELECT count(*) size, sum(+recipient = '${HUMAN}' AND stage IN ('sent', 'delivered')) unread FROM messages WHERE thread = ?`,
          thread,
        );
        if (!firstRow || !lastRow || !counts) return [];
        const [first, last] = [toMessage(sql, firstRow), { ...toMessage(sql, lastRow), stage: lastRow.stage }];
        const title = abbreviate(first.subject ?? first.body, 200);
        return { id: first.id, title, project: projectOf(context, firstRow), last: withBodyCut(last, 600), ...counts };
      });
      return { threads, hasMore: found.length > limit || (found[0]?.seen ?? 0) >= limit * MESSAGES_PER_THREAD };
    },
  }),

  conversation,

  inboxSummary: busOperation({
    input: z.object({}),
    run: ({ bus: { sql } }) => ({
      unread: countMail(sql, HUMAN, 'unread'),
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
