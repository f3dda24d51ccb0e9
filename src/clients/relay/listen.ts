import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { realPathOf } from '../../core/base/paths';
import { isProcessRunning } from '../../core/base/platform';
import { makePrivateFolder, replaceFile } from '../../core/base/replaceFile';
import { newSocketPath, removeSocket } from '../../core/base/sockets';
import { RELAY_TIMEOUT_MS, relaysIn, type Relay, type RelayedHook } from './relays';

interface HookListener {
  answer: (payload: unknown) => Promise<string>;
  /** For a hook that came too late to be answered. */
  onMissed: () => void;
  onError: (error: unknown) => void;
}

/** Takes the hooks of the client that started this process. `publish` says which folder it works in. */
export function listenForHooks(
  relaysFolder: string,
  client: Pick<Relay, 'client' | 'goesByFolder'>,
  { answer, onMissed, onError }: HookListener,
) {
  makePrivateFolder(relaysFolder);
  for (const [path, relay] of relaysIn(relaysFolder)) if (!isProcessRunning(relay.pid)) remove(path, relay);
  const path = join(relaysFolder, `${process.pid}.json`);
  const own = {
    ...client,
    pid: process.pid,
    parent: process.ppid,
    socket: newSocketPath(relaysFolder),
    secret: randomUUID(),
  };

  async function serve(connection: Socket, line: string): Promise<void> {
    const { secret, sentAt, payload } = JSON.parse(line) as RelayedHook;
    if (secret !== own.secret) return;
    if (Date.now() - sentAt > RELAY_TIMEOUT_MS / 3) return onMissed();
    connection.write(`${JSON.stringify(await answer(payload))}\n`);
  }

  const server = createServer((connection) => {
    const hangUp = () => connection.destroy();
    connection.on('error', hangUp).setTimeout(RELAY_TIMEOUT_MS, hangUp);
    createInterface({ input: connection })
      .on('error', hangUp)
      .once('line', (line) => void serve(connection, line).then(() => connection.end(), hangUp));
  });
  server.on('error', onError).listen(own.socket).unref();

  const publish = (folder: string) => replaceFile(path, JSON.stringify({ ...own, folder } satisfies Relay));
  publish(realPathOf(process.cwd()));
  return { publish, close: () => remove(path, own) };
}

function remove(path: string, { socket }: Pick<Relay, 'socket'>): void {
  removeSocket(socket);
  rmSync(path, { force: true });
}
