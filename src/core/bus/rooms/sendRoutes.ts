import * as z from 'zod';
import { findAgent } from '../agents/agents';
import { busOperation, type BusContext } from '../context';
import { messageBody, messageOperations as local, warningAbout } from '../messages/messageOperations';
import { requireMessage } from '../messages/messageRules';
import type { Sent } from '../messages/messages';
import { EVERYONE } from '../names';
import { addressIn } from './address';
import { MAX_ROOM_BODY_CHARS, MAX_ROOM_SUBJECT_CHARS } from './records';
import { inRoom, roomNamed } from './routing';

// Sending, for a machine that may have rooms.

function send(context: BusContext, input: z.output<typeof local.send.input>): Sent | Promise<Sent> {
  const id = roomNamed([input.to, input.from], [input.replyTo]);
  if (id !== undefined) return sendInRoom(context, id, input);
  const sent = local.send.run(context, input);
  const rooms = context.rooms.members.inView(context.caller);
  if (rooms.length === 0) return sent;
  const namesake = rooms.find((room) => findAgent(room.bus.sql, addressIn(room.id, sent.to)));
  const hint = namesake && sent.warning && `For ${sent.to} in the room, write to ${addressIn(namesake.id, sent.to)}.`;
  return { ...sent, local: true, warning: hint ? `${sent.warning ?? ''} ${hint}` : sent.warning };
}

async function sendInRoom(context: BusContext, id: string, input: z.output<typeof local.send.input>): Promise<Sent> {
  const { rooms, caller, registry, request } = context;
  const isBroadcast = input.to === addressIn(id, EVERYONE);
  const replyTo = input.replyTo || undefined;
  // A bare * is this machine's agents, and must not pass for the room's.
  const to = isBroadcast ? EVERYONE : input.to === EVERYONE ? '' : input.to;
  const change = { ...input, to, replyTo, subject: input.subject || undefined };
  const { room, sent } = await rooms.members.write(caller, id, input.from, async (room) => {
    const beforeQueuing = () => replyTo && requireMessage(room.bus, replyTo, 'replyTo');
    return { room, sent: await room.post('send', change, request, beforeQueuing) };
  });
  const route = { from: room.address, to: input.to, room: id };
  if (sent === 'queued') return { ...route, queued: true, warning: room.unavailableError().message };
  const session = registry.connectionOf(caller);
  const isStandIn = session && session !== rooms.members.holderOf(room);
  const repliesNote = isStandIn ? `Replies go to ${room.membership.agentName}, and not to you.` : undefined;
  return { ...sent, ...route, warning: warningAbout(inRoom(context, room), room.address, to) ?? repliesNote };
}

export const sendRoutes = {
  send: busOperation({ input: local.send.input, run: send }),

  /** For `oracle team`, whose limits are higher. */
  roomSend: busOperation({
    input: local.send.input.extend({
      body: messageBody(MAX_ROOM_BODY_CHARS),
      subject: z.string().max(MAX_ROOM_SUBJECT_CHARS).optional(),
      room: z.string(),
    }),
    run: (context, { room, ...input }) => sendInRoom(context, room, input),
  }),
};
