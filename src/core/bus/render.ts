import { basename } from 'node:path';
import { abbreviate, count, formatAge, oneLine } from '../wording';
import type { Message } from './messages';
import { HUMAN } from './names';
import type { Agent } from './roster';

export const ageOf = (time: string): string => `${formatAge(Date.now() - Date.parse(time))} ago`;

/**
 * One message for a model or a terminal. Every line of the body is quoted, so that a body cannot pass itself
 * off as another message's heading, and above all not as the person's.
 */
export function renderMessage({ id, ts, from, to, subject, body, replyTo }: Message, mostChars = Infinity): string {
  const sender = from === HUMAN ? `${HUMAN} (the user)` : `peer agent ${from}`;
  const heading = `[${id}] ${sender} to ${to}, ${ageOf(ts)}${replyTo ? `, re ${replyTo}` : ''}`;
  const title = subject ? `: ${JSON.stringify(oneLine(subject))}` : '';
  const rest = body.length > mostChars ? `\n(cut; ${count(body.length, 'character')} in all)` : '';
  return `${heading}${title}\n${abbreviate(body, mostChars).replace(/^/gm, '> ')}${rest}`;
}

export const renderMessages = (messages: Message[], mostChars?: number): string =>
  messages.map((message) => renderMessage(message, mostChars)).join('\n');

export function renderSent({ id, to, warning }: { id: string; to: string; warning?: string }): string {
  return `Sent ${id} to ${to}.${warning ? ` Warning: ${warning}` : ''}`;
}

export function renderInbox(inbox: {
  agent: string;
  messages: Message[];
  remaining: number;
  waitTimedOut?: boolean;
}): string {
  const { agent, messages, remaining, waitTimedOut } = inbox;
  if (messages.length === 0) return `No mail for ${agent}${waitTimedOut ? ' before the wait timed out' : ''}.`;
  return renderMessages(messages) + (remaining ? `\n${count(remaining, 'newer message')} not shown.` : '');
}

export function renderAcked({ acked }: { acked: string[] }): string {
  if (acked.length === 0) return 'Nothing new to acknowledge.';
  return `Acknowledged ${acked.length > 20 ? count(acked.length, 'message') : acked.join(', ')}.`;
}

export function renderAgent({ name, role, state, lastSeen, project, branch, unreadCount }: Agent): string {
  const facts = [
    state === 'waiting' ? 'waiting for the user' : state === 'offline' ? `offline, seen ${ageOf(lastSeen)}` : state,
    project && `${basename(project)}${branch ? `@${branch}` : ''}`,
    unreadCount > 0 && `${unreadCount} unread`,
    role && `role ${JSON.stringify(oneLine(role))}`,
  ];
  return `${name}: ${facts.filter(Boolean).join(', ')}`;
}

export const renderAgents = (agents: Agent[]): string => agents.map(renderAgent).join('\n') || 'No agents.';
