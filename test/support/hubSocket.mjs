import { createHmac } from 'node:crypto';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createMessageConnection, SocketMessageReader, SocketMessageWriter } from 'vscode-jsonrpc/node';

/** As in src/hub/protocol.ts, which a script that loads this file could not import. */
const PROTOCOL = 3;

let calls = 0;

/** Speaks to a running hub directly, by default as an editor window does. */
export async function connectToHub(box, hello = {}) {
  const { endpoint, secret } = box.hubClaim();
  const socket = connect(endpoint).on('error', () => {});
  box.onClose(() => socket.destroy());
  const rpc = createMessageConnection(new SocketMessageReader(socket), new SocketMessageWriter(socket));
  socket.on('close', () => rpc.dispose());
  rpc.listen();
  const call = (name, input = {}, place = undefined) =>
    rpc.sendRequest(name, { request: `direct${++calls}`, input, place });
  const challenge = secret && (await call('prove', { challenge: '' })).challenge;
  await call('hello', {
    proof: secret && createHmac('sha256', secret).update(`client ${challenge}`).digest('hex'),
    role: 'person',
    instance: `direct${++calls}`,
    version: '0',
    protocol: PROTOCOL,
    cacheFolder: join(box.state, 'caches'),
    place: { project: box.project, worktree: box.project },
    ...hello,
  });
  return { call, rpc, socket };
}
