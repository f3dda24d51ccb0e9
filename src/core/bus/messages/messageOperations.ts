import { closest, distance } from 'fastest-levenshtein';
import * as z from 'zod';
import { orStringified, splitCommaList } from '../../base/operation';
import { findAgent, isKnownName } from '../agents/agents';
import { roster } from '../agents/roster';
import { busOperation, type BusContext } from '../context';
import { EVERYONE, HUMAN } from '../names';
import { agentAddress, recipientAddress } from '../nameSchemas';
import { MAX_BODY_CHARS, MAX_WAIT_SECONDS } from './limits';
import { mailOf } from './messages';

export const messageId = z.string().trim().min(1);

export const messageBody = (characters: number) =>
  z
    .string()
    .min(1)
    .max(characters)
    .refine((body) => body === '' || /\S/.test(body), 'must not be blank');

export const inboxInput = z.object({
  agent: agentAddress.optional(),
  unreadOnly: z.boolean().default(true),
  limit: z.int().min(1).max(200).default(50),
  wait: z.boolean().default(false),
  timeoutSeconds: z.number().min(1).max(MAX_WAIT_SECONDS).default(120),
});

export const messageOperations = {
  send: busOperation({
    input: z.object({
      to: recipientAddress,
      body: messageBody(MAX_BODY_CHARS),
      subject: z.string().max(200).optional(),
      replyTo: z.string().trim().optional(),
      from: agentAddress.optional(),
      ack: z.boolean().optional(),
    }),
    run(context, { subject, replyTo, ...draft }) {
      const { bus, registry, caller, request } = context;
      const from = registry.actAs(caller, draft.from);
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

  /** The client says this once it has passed the messages on, so that a reply that never arrived delivers nothing. */
  confirmDelivery: busOperation({
    input: z.object({ agent: agentAddress, ids: z.array(messageId), woke: z.boolean().optional() }),
    run({ bus, registry, caller, request }, { agent, ids, woke }) {
      if (woke ? !registry.refusalToActAs(caller, agent) : registry.isRecipient(caller, agent))
        bus.commit('deliver', { agent, ids, woke }, woke ? request : undefined);
    },
  }),

  ack: busOperation({
    input: z.object({
      ids: orStringified(z.array(messageId).min(1).max(200), splitCommaList),
      agent: agentAddress.optional(),
    }),
    run({ bus, registry, caller, request }, { ids, agent }) {
      return { acked: bus.commit('ack', { agent: registry.actAs(caller, agent), ids }, request) };
    },
  }),

  ackAll: busOperation({
    input: z.object({ agent: agentAddress.optional() }),
    run({ bus, registry, caller, request }, input) {
      const agent = registry.actAs(caller, input.agent);
      const ids = mailOf(bus.sql, agent, 'unread', Number.MAX_SAFE_INTEGER).messages.map(({ id }) => id);
      return { acked: bus.commit('ack', { agent, ids }, request) };
    },
  }),
};

/** Anyone may look into another's inbox, as a search would. Only an agent that asks for the person's is stopped. */
export function readerFor({ registry, caller }: BusContext, name = registry.defaultName(caller)): string {
  return name === HUMAN && caller.role !== 'script' ? registry.actAs(caller, name) : name;
}

export function warningAbout(context: BusContext, from: string, to: string): string | undefined {
  if (to === from) return 'It is addressed to you, and no inbox shows its owner their own mail.';
  if (findAgent(context.bus.sql, to)?.named === 0 && !context.registry.holderOf(to)) {
    return `The session of "${to}" has ended; it gets this only if it is resumed.`;
  }
  if (to === EVERYONE || isKnownName(context.bus.sql, to)) return undefined;
  const nearest = closest(to, [HUMAN, ...roster(context).map(({ name }) => name)]);
  const hint = distance(to, nearest) < Math.max(to.length, nearest.length) * 0.7 ? ` Did you mean "${nearest}"?` : '';
  return `Nobody is called "${to}" yet; the message is kept for that name.${hint}`;
}
