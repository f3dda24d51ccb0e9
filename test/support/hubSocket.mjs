import { connect } from 'node:net';
import { join } from 'node:path';
import { createMessageConnection, SocketMessageReader, SocketMessageWriter } from 'vscode-jsonrpc/node';

let calls = 0;

/** Speaks to a running hub directly, by default as an editor window does. */
export async function connectToHub(box, hello = {}) {
  const socket = connect(box.hubClaim().endpoint).on('error', () => {});
  box.onClose(() => socket.destroy());
  const rpc = createMessageConnection(new SocketMessageReader(socket), new SocketMessageWriter(socket));
  socket.on('close', () => rpc.dispose());
  rpc.listen();
  const call = (name, input = {}, place = undefined) =>
    rpc.sendRequest(name, { request: `direct${++calls}`, input, place });
  await call('hello', {
    role: 'person',
    instance: `direct${++calls}`,
    version: '0',
    cacheFolder: join(box.state, 'caches'),
    place: { project: box.project, worktree: box.project },
    ...hello,
  });
  return { call, rpc, socket };
}
