// The hub's account of a thread, in the words that its page shows.
import { basename } from 'node:path';
import { abbreviate, count, oneLine } from '../../core/base/text';
import type { Agent } from '../../core/bus/agents/roster';
import type { ConversationEntry } from '../../core/bus/messages/conversation';
import { EVERYONE, HUMAN, POSTMASTER } from '../../core/bus/names';
import { addressIn } from '../../core/bus/rooms/address';
import type { ResultOf } from '../../hub/protocol';
import type { Recipient, ShownMessage, Thread } from '../../webview/pages/conversation/contract';
import { adviceOf, buttonsFor } from '../buttons';
import { displayName } from '../text';

type Conversation = ResultOf<'conversation'>;

const OUTAGE_NOTE = 'The room is out of reach, so the message will be queued.';

export const recipientFor = ({ name, state, role, room }: Agent): Recipient => ({
  address: name,
  name,
  facts: [state, role && abbreviate(oneLine(role), 40), room && `room ${room}`].filter(Boolean).join(' · '),
  note: state === 'offline' ? `${name} is offline, so the message will be queued.` : undefined,
});

export const everyoneIn = (room?: string): Recipient =>
  room === undefined
    ? { address: EVERYONE, name: 'all agents', facts: 'on this machine', note: 'This wakes no idle agent.' }
    : { address: addressIn(room, EVERYONE), name: `all in ${room}`, facts: 'every member of the room' };

export function threadModel(conversation: Conversation, span: number): Thread {
  const { first, entries, earlier, later, project, room, agents, givenId, toAcknowledge } = conversation;
  const recipients = [...agents.map(recipientFor), everyoneIn(room?.id)];
  const facts = [
    count(earlier + entries.length + later, 'message'),
    project && basename(project),
    room && `room ${room.id}, where you write as ${room.address} and every member can read it`,
  ];
  return {
    kind: 'thread',
    key: `${first?.id ?? ''} ${first?.ts ?? ''}`,
    title: first?.subject ?? abbreviate(first?.body.trim().split('\n')[0] ?? '', 200),
    facts: facts.filter(Boolean).join(' · '),
    project,
    warning: room?.problem
      ? adviceOf(room.problem, 'This is the copy on this machine.', ...(room.actions ?? []))
      : undefined,
    messages: entries.map((entry) => shownMessage(entry, conversation)),
    givenId,
    span,
    earlier,
    later,
    toAcknowledge,
    recipients: room?.problem ? recipients.map((recipient) => ({ ...recipient, note: OUTAGE_NOTE })) : recipients,
  };
}

const isToPerson = (to: string, room: Conversation['room']) => to === HUMAN || (room?.isPersons && to === room.address);

function shownMessage(entry: ConversationEntry, conversation: Conversation): ShownMessage {
  const { id, ts, from, to, subject, replyTo, taskId, stage, isPersons, toAcknowledge } = entry;
  return {
    id,
    ts,
    subject,
    body: entry.body,
    evidence: entry.evidence,
    buttons: buttonsFor(entry.actions),
    replyTo,
    taskId,
    toAcknowledge,
    from: isPersons ? 'You' : from,
    to: displayName(isToPerson(to, conversation.room) ? HUMAN : to),
    isOwn: isPersons,
    isDead: stage === 'dead',
    status: statusOf(entry, conversation),
    answeredTo: answeredTo(entry, conversation),
  };
}

function answeredTo({ from, to, stage }: ConversationEntry, { room }: Conversation): string | undefined {
  if (stage === 'queued' || stage === 'dead' || from === POSTMASTER) return undefined;
  if (from !== (room?.address ?? HUMAN)) return from;
  return to === EVERYONE ? everyoneIn(room?.id).address : to;
}

function statusOf(entry: ConversationEntry, { agents, room }: Conversation): ShownMessage['status'] {
  const { to, stage, readBy, isAnswered, toAcknowledge } = entry;
  if (toAcknowledge.length > 0) return { icon: 'info', text: 'Waiting for you' };
  if (isToPerson(to, room)) return undefined;
  if (stage === 'queued') return { icon: 'watch', text: 'Queued. It goes out when the room is back.' };
  if (stage === 'dead') return { icon: 'warning', text: `A dead letter: ${to} is unknown or gone, and never read it.` };
  if (readBy.length > 0) return { icon: 'check-all', text: `Acknowledged by ${readBy.join(', ')}` };
  if (room && isAnswered) return { icon: 'check-all', text: `Answered by ${to}` };
  if (stage === 'broadcast') return { icon: 'check', text: 'Sent' };
  if (stage === 'delivered') return { icon: 'check', text: `Delivered to ${to}` };
  if (room?.reader && to === room.address) return { icon: 'watch', text: `In the inbox of ${room.reader}` };
  const state = agents.find(({ name }) => name === to)?.state ?? 'offline';
  // A room is not told of deliveries, and in an outage nothing is known of its members.
  if (room) return { icon: 'check', text: state === 'offline' && !room.problem ? `Sent. ${to} is offline.` : 'Sent' };
  if (state === 'offline') return { icon: 'watch', text: `Queued until ${to} is online` };
  return { icon: 'watch', text: `Sent. ${to} gets it with its next step.` };
}
