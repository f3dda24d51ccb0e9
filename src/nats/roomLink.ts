import { setTimeout as sleep } from 'node:timers/promises';
import { jetstream, JetStreamApiError } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/nats-core';
import { withTimeout } from '../core/base/timeout';
import { newsOf, readCallOf, senderOf, streamOf, subjectOf } from '../core/bus/rooms/subjects';
import type { LogEntry, RoomLink } from '../core/bus/rooms/transport';
import { MAX_REPEATS, RELOAD_PAUSE_MS } from './connection';
import { fetchEntries, NoResponders } from './storedEntries';

const APPEND_TIMEOUT_MS = 4000;
const LOST_AFTER_MS = 500;
const CLOSED_WAIT_MS = 2000;
const MESSAGE_TOO_LARGE = 10_054;

/** While it loads a change of tokens, the server drops some requests and has nobody to answer others. */
async function withRetries<Answer extends object>(connection: NatsConnection, ask: () => Promise<Answer>) {
  for (let repeats = 0; repeats < MAX_REPEATS; repeats++) {
    const asked = ask().catch((error: unknown) => {
      if (error instanceof NoResponders || (error instanceof Error && error.name === 'JetStreamNotEnabled'))
        return sleep(RELOAD_PAUSE_MS, undefined);
      throw error;
    });
    // On a line that is only slow, the answer comes before the one to a ping.
    const answer =
      (await withTimeout(LOST_AFTER_MS * 2 ** repeats, asked)) ?? (await Promise.race([asked, connection.flush()]));
    if (answer) return answer;
  }
  return ask();
}

/** While the host drops old entries, a log takes any new one for too large. */
async function onceOpen<Answer>(publish: () => Promise<Answer>): Promise<Answer> {
  for (
    const startedAt = performance.now();
    performance.now() - startedAt < CLOSED_WAIT_MS;
    await sleep(RELOAD_PAUSE_MS)
  ) {
    try {
      return await publish();
    } catch (error) {
      if (!(error instanceof JetStreamApiError && error.code === MESSAGE_TOO_LARGE)) throw error;
    }
  }
  throw new Error('its host is pruning it, or was interrupted at that');
}

/**
 * A member catches up by position, and not through a consumer of its own: whoever may create one of those can have the server
 * publish on any subject. This call also gives the subject and time apart from the headers, which their sender chooses.
 */
export function roomLink(connection: NatsConnection, room: string, member: string, apiPrefix: string): RoomLink {
  const writer = jetstream(connection, { timeout: APPEND_TIMEOUT_MS });

  return {
    async append(kind, data) {
      const publish = () => writer.publish(subjectOf(room, kind, member), data);
      return (await onceOpen(() => withRetries(connection, publish))).seq;
    },

    async read(kind, position, count, sender) {
      const subject = sender ? subjectOf(room, kind, sender) : '>';
      const call = readCallOf(apiPrefix, streamOf(room, kind));
      const answers = await withRetries(connection, () => fetchEntries(connection, call, { position, count, subject }));
      const entries: LogEntry[] = [];
      for (const entry of answers) {
        // What follows an empty answer was stored in the meantime, and so was something before it.
        if (!entry) break;
        if (entry.position > (entries.at(-1)?.position ?? position)) entries.push(entry);
      }
      return entries;
    },

    onAppended(kind, listener) {
      connection.subscribe(newsOf(room, kind), {
        callback(error, news) {
          // The server's own words, where headers would be the sender's: …sequence.consumer's sequence.nanoseconds.pending
          const [, position, milliseconds] =
            /^\$JS\.ACK\..*\.(\d+)\.\d+\.(\d{13})\d{6}\.\d+$/.exec(error ? '' : (news.reply ?? '')) ?? [];
          if (!position) return;
          const sender = senderOf(news.subject);
          // A server that gives it another subject has lost the sender, and the entry is left to be fetched.
          if (news.subject === subjectOf(room, kind, sender))
            listener({ position: Number(position), at: Number(milliseconds), sender, data: news.string() });
        },
      });
    },

    closed: connection.closed(),
    close: () => void connection.close().catch(() => undefined),
  };
}
