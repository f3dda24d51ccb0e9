import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import type { Environment } from '../../core/base/environment';
import { isInside, realPathOf } from '../../core/base/paths';
import { isProcessRunning } from '../../core/base/platform';
import { findStateFolder } from '../../core/storage/stateFolder';
import { RELAY_TIMEOUT_MS, relaysIn, type Relay, type RelayedHook } from './relays';

/** What a hook knows of the server that it is for. */
export interface HookSender {
  client: string;
  /** The client's process. */
  parent: number;
  folder: string;
}

/** Our server's answer. It is empty if there is no such server, or if anything goes wrong. */
export async function relayHook(env: Environment, sender: HookSender, payload: unknown): Promise<string> {
  try {
    const relay = findRelay(findStateFolder(env).relays, sender);
    return relay ? (JSON.parse(await ask(relay, payload)) as string) : '';
  } catch {
    return '';
  }
}

/** In doubt none, since another session's server would hand over that session's mail. */
function findRelay(relaysFolder: string, { client, parent, folder }: HookSender): Relay | undefined {
  const running = relaysIn(relaysFolder).flatMap(([, relay]) =>
    relay.client === client && isProcessRunning(relay.pid) ? [relay] : [],
  );
  const own = running.filter((relay) => relay.parent === parent);
  const around = (own.length > 0 ? own : running.filter((relay) => relay.goesByFolder)).filter((relay) =>
    isInside(realPathOf(folder), relay.folder),
  );
  const nearest = around.filter((relay) => around.every((other) => isInside(relay.folder, other.folder)));
  return [nearest, own].find((found) => found.length === 1)?.[0];
}

function ask({ socket, secret }: Relay, payload: unknown): Promise<string> {
  return new Promise((resolve, reject) => {
    const connection = connect(socket);
    connection.setTimeout(RELAY_TIMEOUT_MS, () => connection.destroy());
    connection.on('error', reject).on('close', () => reject(new Error('The server gave no answer.')));
    createInterface({ input: connection }).on('error', reject).once('line', resolve);
    connection.write(`${JSON.stringify({ secret, sentAt: Date.now(), payload } satisfies RelayedHook)}\n`);
  });
}
