import { API_PREFIX, newsOf, READ_PREFIX, readCallOf, STREAM_KINDS, streamOf, subjectOf } from '../rooms/subjects';
import { hostPaths, type Host, type IssuedToken, type Listener } from './hostFile';

/**
 * The configuration of nats-server. Each token has an account of its own that imports only what it may use. Permissions
 * alone would not do: the server does not check a request's reply subject, and so could be made to publish anywhere.
 */
export function serverConfig(folder: string, host: Host, listener: Listener, ownKey: string): string {
  const { certificate, pid } = hostPaths(folder);
  const tls = listener.tls && { cert_file: certificate, key_file: certificate };
  const members = host.tokens.filter(({ revokedAt }) => !revokedAt);
  const config = {
    host: listener.host,
    port: listener.port,
    tls,
    websocket: listener.wsPort && { host: listener.host, port: listener.wsPort, ...(tls ? { tls } : { no_tls: true }) },
    pid_file: pid,
    // A member that is catching up asks for 256 records at once, and each may be 1 MB.
    max_pending: 512 * 2 ** 20,
    jetstream: { store_dir: folder },
    accounts: {
      [host.account]: {
        jetstream: 'enabled',
        users: [{ nkey: ownKey }],
        exports: [{ service: 'room.>' }, { service: readCallOf(API_PREFIX, '*') }, { stream: 'news.>' }],
      },
      ...Object.fromEntries(members.map((token) => [token.id, memberAccount(host.account, token)])),
    },
  };
  return `${JSON.stringify(config, null, 2)}\n`;
}

function memberAccount(account: string, { projectId, agentName, publicKey }: IssuedToken) {
  const writes = STREAM_KINDS.map((kind) => subjectOf(projectId, kind, agentName));
  const streams = STREAM_KINDS.map((kind) => streamOf(projectId, kind));
  const reads = streams.map((stream) => readCallOf(READ_PREFIX, stream));
  return {
    users: [{ nkey: publicKey, permissions: { publish: { allow: [...writes, ...reads] } } }],
    imports: [
      ...writes.map((subject) => ({ service: { account, subject } })),
      ...streams.map((stream, at) => ({
        service: { account, subject: readCallOf(API_PREFIX, stream) },
        to: reads[at],
      })),
      // Only through a wildcard does an entry keep the subject that names its sender.
      { stream: { account, subject: newsOf(projectId, '*') } },
    ],
  };
}
