import type { Socket } from 'node:net';
import {
  createMessageConnection,
  SocketMessageReader,
  SocketMessageWriter,
  type MessageConnection,
} from 'vscode-jsonrpc/node';

/** JSON-RPC on `socket`, which is closed if the other end sends anything else. */
export function rpcOver(socket: Socket): MessageConnection {
  const reader = new SocketMessageReader(socket);
  // Its timer for half a message would otherwise run for ever after the other end dies.
  reader.partialMessageTimeout = 0;
  const rpc = createMessageConnection(reader, new SocketMessageWriter(socket));
  rpc.onError(() => socket.destroy());
  return rpc;
}
