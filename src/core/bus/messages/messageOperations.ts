import * as z from 'zod';
import { orStringified, splitCommaList } from '../../base/operation';
import { timeSlicer } from '../../base/timeSlicer';
import { busOperation, type BusContext } from '../context';
import { agentAddress, recipientAddress } from '../nameSchemas';
import { MAX_ROOM_BODY_CHARS, MAX_ROOM_SUBJECT_CHARS } from '../recordVersions';
import { addressIn } from '../rooms/address';
import { isPersonsRequest, requestOf } from '../rooms/personsMail';
import { asRoomNote, idsIn, mailboxesOf, scopeOf, splitByScope } from '../rooms/routing';
import { hasWorkToOffer, offerWork } from '../tasks/offers';
import { waitAsRequested } from '../waiting';
import { wakeWarning } from './wakeWarning';
import { MAX_BODY_CHARS, MAX_SUBJECT_CHARS, MAX_WAIT_SECONDS } from './limits';
import { countUnread, interleave, mailFor, readerFor, refreshMail } from './mailboxes';
import { mailRows, mailSince, newestNumber, type Sent } from './messages';
import { recipientWarning } from './recipientWarning';

const ACKS_PER_RECORD = 250;

export const messageId = z.string().trim().min(1);

const sendInput = (bodyChars: number, subjectChars: number) =>
  z.object({
    to: recipientAddress,
    body: z
      .string()
      .min(1)
      .max(bodyChars)
      .refine((body) => body === '' || /\S/.test(body), 'must not be blank'),
    subject: z.string().max(subjectChars).optional(),
    replyTo: z.string().trim().optional(),
    from: agentAddress.optional(),
    ack: z.boolean().optional(),
  });

export const inboxInput = z.object({
  agent: agentAddress.optional(),
  unreadOnly: z.boolean().default(true),
  limit: z.int().min(1).max(200).default(50),
  wait: z.boolean().default(false),
  timeoutSeconds: z.number().min(1).max(MAX_WAIT_SECONDS).default(120),
});

async function send(
  context: BusContext,
  { from, room, subject, replyTo, ...draft }: z.output<ReturnType<typeof sendInput>> & { room?: string },
): Promise<Sent> {
  const request = requestOf(context);
  const mentions = { actor: from, names: [room && addressIn(room, ''), draft.to], ids: [replyTo] };
  const scope = scopeOf({ ...context, request }, mentions);
  const project = context.place?.project;
  const price = wakeWarning(context, scope, draft.to);
  const sent = await scope.send({ ...draft, subject: subject || undefined, replyTo: replyTo || undefined, project });
  return sent.queued
    ? { ...sent, ticket: isPersonsRequest(request) ? request : undefined }
    : { ...sent, warning: recipientWarning(context, scope, sent.from, sent.to) ?? sent.warning ?? price };
}

async function inbox(context: BusContext, input: z.output<typeof inboxInput>) {
  const agent = readerFor(context, input.agent);
  for (const { scope, name } of mailboxesOf(context, agent)) scope.markSeen(name);
  const hasMail = () => countUnread(context, agent) > 0;
  if (input.wait) {
    await waitAsRequested(context, () => hasMail() || hasWorkToOffer(context, agent), input.timeoutSeconds);
    if (!hasMail() && !context.signal.aborted) offerWork(context, agent);
  }
  const note = await refreshMail(context, agent, input.wait ? 'ifBehind' : undefined);
  const { messages, remaining } = mailFor(context, agent, input.unreadOnly ? 'unread' : 'all', input.limit);
  const waitTimedOut = input.wait ? !hasMail() : undefined;
  return { agent, count: messages.length, messages, remaining, waitTimedOut, ...note };
}

async function ack(context: BusContext, { agent, ids }: { agent?: string; ids: string[] }) {
  const parts = splitByScope(context, agent, ids);
  for (const { scope } of parts) scope.actor(); // So that a refusal comes before any of it is stored.
  const results = [];
  for (const part of parts) results.push(await part.scope.ack(part.ids));
  return { acked: results.flatMap(({ acked }) => acked), ...asRoomNote(results.map(({ note }) => note)) };
}

/** In several records if there is much, so that others are answered in between. */
async function ackAll(context: BusContext, agent: string) {
  const slicer = timeSlicer();
  const ids: string[] = [];
  for (const { scope, name } of mailboxesOf(context, agent)) {
    for (let after: number | undefined = 0; after !== undefined;) {
      const rows = mailRows(scope.bus.sql, name, 'unread', ACKS_PER_RECORD, after);
      ids.push(...rows.map(({ id }) => id));
      after = rows.at(-1)?.n;
      if (slicer.isDue()) await slicer.rest();
    }
  }
  const results = [];
  do {
    // The last record has the call's own id, so that a resend finishes what was begun.
    const part = ids.splice(0, ACKS_PER_RECORD);
    const request = ids.length > 0 ? `${context.request}-${ids.length}` : context.request;
    results.push(await ack({ ...context, request }, { agent, ids: part }));
    if (slicer.isDue()) await slicer.rest();
  } while (ids.length > 0);
  return { ...results.at(-1), acked: results.flatMap(({ acked }) => acked) };
}

export const messageOperations = {
  send: busOperation({ input: sendInput(MAX_BODY_CHARS, MAX_SUBJECT_CHARS), run: send }),
  inbox: busOperation({ input: inboxInput, run: inbox }),

  // The same two for `oracle team`, whose limits are higher.
  roomSend: busOperation({
    input: sendInput(MAX_ROOM_BODY_CHARS, MAX_ROOM_SUBJECT_CHARS).extend({ room: z.string().min(1) }),
    run: send,
  }),
  roomInbox: busOperation({ input: inboxInput.extend({ limit: z.int().min(1).max(500).default(50) }), run: inbox }),

  /** The client says this once it has passed the messages on, so that a reply that never arrived delivers nothing. */
  confirmDelivery: busOperation({
    input: z.object({ agent: agentAddress, ids: z.array(messageId), woke: z.boolean().optional() }),
    run(context, { agent, ids, woke }) {
      const { registry, caller, request } = context;
      for (const { scope, name } of mailboxesOf(context, readerFor(context, agent))) {
        const change = { agent: name, ids: idsIn(scope, ids), woke };
        const counts = woke ? !registry.refusalToActAs(caller, name) : scope.isRecipient(name);
        // Delivery is this machine's own business, so a room is not told.
        if (counts && change.ids.length > 0) scope.bus.commit('deliver', change, woke ? request : undefined);
      }
    },
  }),

  ack: busOperation({
    input: z.object({
      ids: orStringified(z.array(messageId).min(1).max(200), splitCommaList),
      agent: agentAddress.optional(),
    }),
    run: ack,
  }),

  ackAll: busOperation({
    input: z.object({ agent: agentAddress.optional() }),
    run: (context, { agent }) => ackAll(context, readerFor(context, agent)),
  }),

  /**
   * Waits for mail that is newer than `after` here, or than `roomsAfter` in a room. With no `after`, it only says where the
   * newest is, and so it does when the reader gains a room.
   */
  newMail: busOperation({
    input: z.object({
      agent: agentAddress.optional(),
      after: z.int().optional(),
      roomsAfter: z.record(z.string(), z.int()).optional(),
    }),
    async run(context, { after, roomsAfter, ...input }) {
      const agent = readerFor(context, input.agent);
      context.caller.watched = agent;
      if (after === undefined) await refreshMail(context, agent, 'full');
      const given = { ...(after !== undefined && { [agent]: after }), ...roomsAfter };
      const boxes = () => mailboxesOf(context, agent);
      // The history of a room that has just been joined is no news.
      const watched = () => boxes().filter(({ scope, name }) => !scope.isLoading || Object.hasOwn(given, name));
      const cursors = () => Object.fromEntries(watched().map(({ scope, name }) => [name, newestNumber(scope.bus.sql)]));
      const from = { ...cursors(), ...given };
      const arrived = () =>
        interleave(boxes().map(({ scope, name }) => mailSince(scope.bus.sql, name, from[name] ?? Infinity)));
      const hasNewRoom = () => watched().some(({ name }) => !Object.hasOwn(from, name));
      if (after !== undefined) await waitAsRequested(context, () => arrived().length > 0 || hasNewRoom());
      const { [agent]: cursor = 0, ...roomCursors } = cursors();
      return { agent, messages: arrived(), cursor, roomCursors };
    },
  }),
};
