import { AckPolicy, DeliverPolicy, jetstreamManager, StorageType } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/nats-core';
import { POSTMASTER } from '../core/bus/names';
import { API_PREFIX, newsOf, STREAM_KINDS, streamOf, subjectOf } from '../core/bus/rooms/subjects';
import type { HostLink } from '../core/bus/rooms/transport';
import { roomLink } from './roomLink';

const MAX_PRESENCE_BYTES = 1024;

export async function hostLink(connection: NatsConnection): Promise<HostLink> {
  const { streams, consumers } = await jetstreamManager(connection);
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
    serverVersion: connection.info?.version ?? '',
    close: () => connection.close(),
  };
}
