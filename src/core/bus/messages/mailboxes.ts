import type { BusContext } from '../context';
import { HUMAN } from '../names';
import { mailboxesOf, refreshAll, scopeOf } from '../rooms/routing';
import type { RefreshMode } from '../rooms/room';
import type { Selection } from './messageRow';
import { countMail, mailOf, type Message } from './messages';

// A reader's mail, from all of its mailboxes together.

/** Anyone may look into another's inbox, as a search would. Only an agent that asks for the person's is stopped. */
export function readerFor(context: BusContext, name = context.registry.defaultName(context.caller)): string {
  const scope = scopeOf(context, { actor: name });
  return name === HUMAN && context.caller.role !== 'script' ? scope.actor() : name;
}

export function refreshMail(context: BusContext, reader: string, mode?: RefreshMode) {
  const scopes = mailboxesOf(context, reader).map(({ scope }) => scope);
  return refreshAll(scopes, mode);
}

/** The oldest `limit` of a reader's messages, and how many more there are. */
export function mailFor(context: BusContext, reader: string, selection: Selection, limit: number) {
  const parts = mailboxesOf(context, reader).map(({ scope, name }) => mailOf(scope.bus.sql, name, selection, limit));
  const messages = interleave(parts.map((part) => part.messages)).slice(0, limit);
  const total = parts.reduce((sum, part) => sum + part.messages.length + part.remaining, 0);
  return { messages, remaining: total - messages.length };
}

export const countUnread = (context: BusContext, reader: string): number =>
  mailboxesOf(context, reader).reduce((sum, { scope, name }) => sum + countMail(scope.bus.sql, name, 'unread'), 0);

/** Oldest first, except that each list keeps its own order, whatever its clock did. */
export function interleave(lists: Message[][]): Message[] {
  const timed = lists.flatMap((list) => {
    let latest = '';
    return list.map((message) => {
      if (message.ts > latest) latest = message.ts;
      return { message, ts: latest };
    });
  });
  return timed.sort((a, b) => Number(a.ts > b.ts) - Number(a.ts < b.ts)).map(({ message }) => message);
}
