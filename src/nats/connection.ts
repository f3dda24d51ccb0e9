import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { nkeyAuthenticator, wsconnect, type NatsConnection } from '@nats-io/nats-core';
import { connect } from '@nats-io/transport-node';
import WebSocket from 'ws';
import type { Access } from '../core/bus/rooms/transport';
import { seedOf } from './tokens';

const CONNECT_TIMEOUT_MS = 5000;
const PING_INTERVAL_MS = 15_000;

/** For what fails while the server loads a change of tokens. */
export const RELOAD_PAUSE_MS = 50;
export const MAX_REPEATS = 3;

interface Trust {
  rejectUnauthorized?: boolean;
}

/** The client keeps its choice of TCP or WebSocket in a global, which it reads in the turn in which it starts to dial. */
let dialling: Promise<unknown> = Promise.resolve();

/** A server that loads a change of tokens cuts off whoever is just connecting, or calls their token unknown. */
export async function connectTo(access: Access, trust: Trust = {}): Promise<NatsConnection> {
  const startedAt = performance.now();
  for (let repeats = 0; ; repeats++) {
    try {
      return await dial(access, trust);
    } catch (error) {
      if (repeats === MAX_REPEATS || performance.now() - startedAt > CONNECT_TIMEOUT_MS / 2) throw error;
      await sleep(RELOAD_PAUSE_MS);
    }
  }
}

function dial(access: Access, trust: Trust): Promise<NatsConnection> {
  const attempt = dialling.then(() => open(access, trust));
  dialling = dialling.then(() => setImmediate());
  return attempt;
}

function open({ url, token, ca }: Access, trust: Trust): Promise<NatsConnection> {
  const { protocol, host, hostname } = new URL(url);
  const options = {
    name: 'agent-oracle',
    authenticator: nkeyAuthenticator(seedOf(token)),
    reconnect: false,
    resolve: false, // Node looks the name up, once the dialling has started.
    timeout: CONNECT_TIMEOUT_MS,
    pingInterval: PING_INTERVAL_MS,
    noAsyncTraces: true,
  };
  if (protocol.startsWith('ws')) {
    // The client reports every failure of a WebSocket as "connection refused".
    let cause: unknown;
    const wsFactory = () => {
      const socket = new WebSocket(url, { ca, handshakeTimeout: CONNECT_TIMEOUT_MS }).on(
        'error',
        (error) => (cause = error),
      );
      return Promise.resolve({ socket: socket as never, encrypted: protocol === 'wss:' });
    };
    return wsconnect({ ...options, servers: url, wsFactory }).catch((error: unknown) => {
      throw cause ?? error;
    });
  }
  // Without `host`, Node would check the certificate of an IP address against the name "localhost".
  const tls = { ca, host: hostname.replace(/^\[|\]$/g, ''), ...trust };
  return connect({ ...options, servers: host, ...((protocol === 'tls:' || ca !== undefined) && { tls }) });
}
