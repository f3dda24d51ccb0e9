import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect as connectSocket, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { jetstream } from '@nats-io/jetstream';
import { connect, nkeyAuthenticator } from '@nats-io/transport-node';

// Below the ports that the system hands out, and apart for each worker: a host keeps its port while it is down.
let nextPort = 20_000 + 500 * (Number(process.env.VITEST_POOL_ID ?? 0) % 20);

export async function freePort() {
  for (;;) {
    const port = nextPort++;
    const server = createServer().listen(port, '127.0.0.1');
    const isFree = await once(server, 'listening').catch(() => false);
    if (isFree) return once(server.close(), 'close').then(() => port);
  }
}

/** For 127.0.0.1, saved as a Windows editor might: with a BOM, CRLF and no final newline. */
export function selfSignedCertificate(box) {
  const [cert, key] = [box.path('cert.pem'), box.path('key.pem')];
  const subject = ['-subj', '/CN=room', '-addext', 'subjectAltName=IP:127.0.0.1', '-days', '1'];
  const args = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-out', cert, '-keyout', key, ...subject];
  execFileSync('openssl', args, { stdio: 'pipe' });
  for (const path of [cert, key])
    writeFileSync(path, `\uFEFF${readFileSync(path, 'utf8').replaceAll('\n', '\r\n').trim()}`);
  return { cert, key };
}

const isListening = (port) =>
  new Promise((resolve) => {
    const socket = connectSocket(port, '127.0.0.1', () => resolve(!!socket.destroy())).on('error', () =>
      resolve(false),
    );
  });

/** A real nats-server, started by `oracle daemon` in a sandbox of its own. Each member gets another sandbox. */
export async function roomHost(newSandbox, { args = () => [], room = 'shop' } = {}) {
  const box = newSandbox();
  const port = await freePort();
  const flags = await args(box);
  let pid;
  const signal = (name) => pid && process.kill(pid, name);
  const host = {
    box,
    port,
    signal,
    async start() {
      const started = await box.json(['daemon', 'start', '--port', String(port), ...flags]);
      pid = started.pid;
      return Object.assign(host, started);
    },
    async kill() {
      signal('SIGKILL');
      pid = undefined;
      while (await isListening(port)) await sleep(10);
    },
    async stop() {
      pid = undefined;
      await box.ok(['daemon', 'stop']);
    },

    issue: (agent, project = room) => box.json(['team', 'token', '--project', project, '--agent', agent]),

    async member(agent, { url = host.url, into = newSandbox(), more = [] } = {}) {
      const { id, token } = await host.issue(agent);
      await into.ok(['connect', url, '--project', room, '--agent', agent, ...more], {
        env: { ORACLE_SWARM_TOKEN: token },
      });
      return Object.assign(into, { token, tokenId: id, team: (...words) => into.json(['team', ...words]) });
    },

    /** The official client and a token, with nothing of ours. */
    async bareClient(token) {
      const authenticator = nkeyAuthenticator(Buffer.from(token.replace('oracle_swarm_', '')));
      const connection = await connect({ servers: `127.0.0.1:${port}`, authenticator, reconnect: false });
      box.onClose(() => connection.close());
      return connection;
    },

    /** With the host's own key. */
    asAdministrator: () => host.bareClient(JSON.parse(readFileSync(join(box.state, 'host', 'host.json'))).ownToken),

    /** Writes `count` messages to the log, as quickly as the server takes them. */
    async fill(from, to, count, body) {
      const stream = jetstream(await host.bareClient((await host.issue(from)).token));
      const publish = (index) => {
        const change = { to: `${to}@${room}`, body: `${index} ${body}` };
        return stream.publish(
          `room.${room}.log.${from}`,
          JSON.stringify({ v: 1, request: `fill${index}`, type: 'send', change }),
        );
      };
      for (let done = 0; done < count; done += 500)
        await Promise.all(Array.from({ length: Math.min(500, count - done) }, (_, at) => publish(done + at)));
    },
  };
  box.onClose(() => host.kill());
  return host.start();
}

export async function twoMembers(newSandbox) {
  const host = await roomHost(newSandbox);
  return { host, lead: await host.member('lead'), coder: await host.member('coder') };
}
