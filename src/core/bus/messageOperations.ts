import { closest, distance } from 'fastest-levenshtein';
import * as z from 'zod';
import { alsoAsString, commaList } from '../operation';
import { isKnownName } from './agents';
import { busOperation, type BusContext } from './context';
import { countMail, mailOf, toMessage, type MessageRow } from './messages';
import { EVERYONE, HUMAN } from './names';
import { agentName, recipientName } from './nameSchemas';
import { roster } from './roster';

export const messageId = z.string().trim().min(1);

export const messageOperations = {
  send: busOperation({
    input: z.object({
      to: recipientName,
      body: z
        .string()
        .min(1)
        .max(20_000)
        .refine((body) => body === '' || /\S/.test(body), 'must not be blank'),
      subject: z.string().max(200).optional(),
      replyTo: z.string().trim().optional(),
      from: agentName.optional(),
      ack: z.boolean().optional(),
    }),
    run(context, { subject, replyTo, ...draft }) {
      const { bus, directory, caller, request } = context;
      const from = directory.actAs(caller, draft.from);
      const change = {
        ...draft,
        from,
        subject: subject || undefined,
        replyTo: replyTo || undefined,
        project: caller.place?.project,
      };
      const sent = bus.commit('send', change, request);
      return { ...sent, from, warning: warningAbout(context, from, sent.to) };
    },
  }),

  inbox: busOperation({
    input: z.object({
      agent: agentName.optional(),
      unreadOnly: z.boolean().default(true),
      limit: z.int().min(1).max(200).default(50),
      wait: z.boolean().default(false),
      timeoutSeconds: z.number().min(1).max(600).default(120),
    }),
    async run(context, { unreadOnly, limit, wait, timeoutSeconds, ...input }) {
      const { bus, directory, caller } = context;
      const agent = input.agent ?? directory.defaultName(caller);
      // Anyone may look into another's inbox, as a search would. Only an agent that asks for the person's is stopped.
      if (agent === HUMAN && caller.role !== 'script') directory.actAs(caller, agent);
      const hasMail = () => countMail(bus.sql, agent, 'unread') > 0;
      if (wait) await untilBusChanges(context, hasMail, timeoutSeconds * 1000);
      const { messages, remaining } = mailOf(bus.sql, agent, unreadOnly ? 'unread' : 'all', limit);
      return { agent, count: messages.length, messages, remaining, waitTimedOut: wait ? !hasMail() : undefined };
    },
  }),

  /** The client says this once it has passed the messages on, so that a reply that never arrived delivers nothing. */
  confirmDelivery: busOperation({
    input: z.object({ agent: agentName, ids: z.array(messageId) }),
    run({ bus, directory, caller }, { agent, ids }) {
      const isBystander = directory.objection(caller, agent) ?? (caller.role !== 'agent' && directory.holderOf(agent));
      if (!isBystander) bus.commit('deliver', { agent, ids });
    },
  }),

  ack: busOperation({
    input: z.object({ ids: alsoAsString(z.array(messageId).min(1).max(200), commaList), agent: agentName.optional() }),
    run({ bus, directory, caller, request }, { ids, agent }) {
      return { acked: bus.commit('ack', { agent: directory.actAs(caller, agent), ids }, request) };
    },
  }),

  ackAll: busOperation({
    input: z.object({ agent: agentName.optional() }),
    run({ bus, directory, caller, request }, input) {
      const agent = directory.actAs(caller, input.agent);
      const ids = mailOf(bus.sql, agent, 'unread', Number.MAX_SAFE_INTEGER).messages.map(({ id }) => id);
      return { acked: bus.commit('ack', { agent, ids }, request) };
    },
  }),

  /** For the editor: everyone's latest messages, newest first. */
  recentMessages: busOperation({
    input: z.object({ limit: z.int().min(1).max(1000) }),
    run({ bus: { sql } }, { limit }) {
      const rows = sql.all<MessageRow>(`SELECT * FROM messages WHERE stage != 'dead' ORDER BY n DESC LIMIT ?`, limit);
      return { messages: rows.map((row) => toMessage(sql, row)), unreadForHuman: countMail(sql, HUMAN, 'unread') };
    },
  }),
};

/** Resolves when `isMet` holds, the time is up or the caller has gone. */
export function untilBusChanges({ bus, signal }: BusContext, isMet: () => boolean, timeoutMs: number): Promise<void> {
  return new Promise((resolve) => {
    const finish = () => {
      clearTimeout(timer);
      listener.dispose();
      resolve();
    };
    const timer = setTimeout(finish, timeoutMs);
    const listener = bus.changed.on(() => {
      if (isMet()) finish();
    });
    signal().addEventListener('abort', finish);
    if (signal().aborted || isMet()) finish();
  });
}

function warningAbout(context: BusContext, from: string, to: string): string | undefined {
  if (to === from) return 'It is addressed to you, and no inbox shows its owner their own mail.';
  if (to === EVERYONE || isKnownName(context.bus.sql, to)) return undefined;
  const nearest = closest(to, [HUMAN, ...roster(context).map(({ name }) => name)]);
  const hint = distance(to, nearest) < Math.max(to.length, nearest.length) * 0.7 ? ` Did you mean "${nearest}"?` : '';
  return `Nobody is called "${to}" yet; the message is kept for that name.${hint}`;
}
