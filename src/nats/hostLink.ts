import { AckPolicy, DeliverPolicy, DiscardPolicy, jetstreamManager, StorageType } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/nats-core';
import { POSTMASTER } from '../core/bus/names';
import { API_PREFIX, newsOf, STREAM_KINDS, streamOf, subjectOf } from '../core/bus/rooms/subjects';
import type { HostLink } from '../core/bus/rooms/transport';
import { roomLink } from './roomLink';

const MAX_PRESENCE_BYTES = 1024;
/** Dropping a million entries takes the server a while. */
const TIMEOUT_MS = 120_000;
const NO_LIMITS = { max_msg_size: -1, max_msgs: -1 };

export async function hostLink(connection: NatsConnection): Promise<HostLink> {
  const { streams, consumers } = await jetstreamManager(connection);
  const patient = await jetstreamManager(connection, { checkAPI: false, timeout: TIMEOUT_MS });
  return {
    async createRoom(room) {
      const existing = new Set<string>();
      for await (const name of streams.names()) existing.add(name);
      for (const kind of STREAM_KINDS) {
        const name = streamOf(room, kind);
        if (!existing.has(name)) {
          await streams.add({
            name,
            subjects: [subjectOf(room, kind, '*')],
            storage: StorageType.File,
            deny_delete: true,
            deny_purge: true,
            ...(kind === 'presence' && { max_msgs_per_subject: 1, max_msg_size: MAX_PRESENCE_BYTES }),
          });
        }
        if ((await consumers.list(name).next()).some((consumer) => consumer.name === 'news')) continue;
        await consumers.add(name, {
          durable_name: 'news',
          deliver_subject: newsOf(room, kind),
          deliver_policy: DeliverPolicy.New,
          ack_policy: AckPolicy.None,
        });
      }
    },
    roomLink: (room) => roomLink(connection, room, POSTMASTER, API_PREFIX),
    async sizeOf(room) {
      const { state } = await streams.info(streamOf(room, 'log'));
      return { records: state.messages, bytes: state.bytes };
    },
    // A log can never be purged, and a limit on its length is the one way to shorten it. An entry that came in under that limit
    // would push out one more, so the log is closed first.
    async dropEntriesBefore(room, position) {
      const name = streamOf(room, 'log');
      await streams.update(name, { max_msg_size: 1 });
      const { state } = await streams.info(name);
      await patient.streams.update(name, { max_msgs: state.last_seq - position + 1, discard: DiscardPolicy.New });
      await streams.update(name, NO_LIMITS);
    },
    async reopenRoom(room) {
      const name = streamOf(room, 'log');
      if ((await streams.info(name)).config.max_msg_size > 0) await streams.update(name, NO_LIMITS);
    },
    serverVersion: connection.info?.version ?? '',
    close: () => connection.close(),
  };
}
