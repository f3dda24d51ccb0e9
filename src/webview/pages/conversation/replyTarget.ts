// Which message a reply answers. Mail that arrives never takes the reply away from a question that is still open.
import { useRef } from 'preact/hooks';
import { abbreviate, oneLine } from '../../../core/base/text';
import type { ReplyTarget, ShownMessage } from './contract';

export const isWaiting = ({ toAcknowledge }: ShownMessage): boolean => toAcknowledge.length > 0;

/** Without its code blocks and the marks of its formatting. */
export const excerptOf = ({ body }: ShownMessage): string =>
  abbreviate(oneLine(body.replace(/```.*?```/gs, '…').replace(/`|\*\*/g, '')), 120);

export const targetFor = (message: ShownMessage | undefined): ReplyTarget | undefined =>
  message?.answeredTo === undefined
    ? undefined
    : { id: message.id, to: message.answeredTo, excerpt: excerptOf(message) };

/** Of each agent that waits for the person, its latest message. */
export const openQuestions = (messages: ShownMessage[]): ShownMessage[] => [
  ...new Map(
    messages.filter((message) => isWaiting(message) && message.answeredTo).map((message) => [message.from, message]),
  ).values(),
];

/** None if several agents wait, since only the person knows which they mean. */
function likelyMessage(messages: ShownMessage[]): ShownMessage | undefined {
  const questions = openQuestions(messages);
  if (questions.length > 0) return questions.length === 1 ? questions[0] : undefined;
  const answerable = messages.filter(({ answeredTo }) => answeredTo);
  return answerable.findLast(({ isOwn }) => !isOwn) ?? answerable.at(-1);
}

/** The target until the person chooses one or starts to write. `openedAt` is the message that they came for, if any. */
export function useSuggestedTarget(messages: ShownMessage[], openedAt: string | undefined): ReplyTarget | undefined {
  const suggested = useRef(openedAt);
  const kept = messages.find(({ id, answeredTo }) => id === suggested.current && answeredTo);
  const message = kept && (isWaiting(kept) || kept.id === openedAt) ? kept : likelyMessage(messages);
  suggested.current = message?.id;
  return targetFor(message);
}

/** A reply deals with its target, and with what the same agent wrote before it. */
export function dealtWith(messages: ShownMessage[], target: ReplyTarget | undefined): string[] {
  const upToTarget = messages.slice(0, messages.findIndex(({ id }) => id === target?.id) + 1);
  return upToTarget.flatMap(({ answeredTo, toAcknowledge }) => (answeredTo === target?.to ? toAcknowledge : []));
}
