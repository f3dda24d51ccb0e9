import { createInbox, type Msg, type NatsConnection } from '@nats-io/nats-core';
import { withTimeout } from '../core/base/timeout';
import { senderOf } from '../core/bus/rooms/subjects';
import type { LogEntry } from '../core/bus/rooms/transport';

const READ_TIMEOUT_MS = 20_000;
const NO_RESPONDERS = 503;
const NO_MESSAGE_FOUND = 10_037;
const NOT_ENABLED_FOR_ACCOUNT = 10_039;

const utf8 = new TextDecoder();

interface Answer {
  message?: { seq: number; time: string; subject: string; data?: string };
  error?: { err_code: number; description: string };
}

/** Nobody was there to answer, as while the server loads a change of tokens. */
export class NoResponders extends Error {}

/** For each of `count` positions after `position`, the first entry on `subject` from there on, if there is one. */
export async function fetchEntries(
  connection: NatsConnection,
  call: string,
  { position, count, subject }: { position: number; count: number; subject: string },
) {
  const questions = Array.from({ length: count }, (_, at) =>
    JSON.stringify({ seq: position + 1 + at, next_by_subj: subject }),
  );
  return (await requestAll(connection, call, questions)).map((reply): LogEntry | undefined => {
    if (reply.headers?.code === NO_RESPONDERS) throw new NoResponders('the server does not answer for this room');
    const { message, error } = reply.json<Answer>();
    if (error?.err_code === NOT_ENABLED_FOR_ACCOUNT) throw new NoResponders(error.description);
    if (error && error.err_code !== NO_MESSAGE_FOUND) throw new Error(error.description);
    if (!message) return undefined;
    const data = utf8.decode(Buffer.from(message.data ?? '', 'base64'));
    return { position: message.seq, at: Date.parse(message.time), sender: senderOf(message.subject), data };
  });
}

/** The client's own `request` makes a timer and an Error for each, which took most of the time of a read. */
async function requestAll(connection: NatsConnection, subject: string, payloads: string[]): Promise<Msg[]> {
  const inbox = createInbox();
  const replies: Msg[] = [];
  const subscription = connection.subscribe(`${inbox}.*`, {
    max: payloads.length,
    callback(error, reply) {
      if (!error) replies[Number(reply.subject.slice(inbox.length + 1))] = reply;
    },
  });
  payloads.forEach((payload, at) => connection.publish(subject, payload, { reply: `${inbox}.${at}` }));
  await withTimeout(READ_TIMEOUT_MS, subscription.closed);
  subscription.unsubscribe();
  if (Object.keys(replies).length === payloads.length) return replies;
  throw new Error(connection.isClosed() ? 'the connection was closed' : 'timeout');
}
