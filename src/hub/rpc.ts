import type { Socket } from 'node:net';
import {
  AbstractMessageReader,
  AbstractMessageWriter,
  createMessageConnection,
  Message,
  type DataCallback,
  type MessageConnection,
} from 'vscode-jsonrpc/node';
import { formatBytes } from '../core/base/text';
import { REFUSED } from './protocol';

// The framing is the library's, but not its reader and writer. They take a message of any size, queue without end and make two
// system calls of each message, so that one client could exhaust the hub.

/** Above the largest file that may be written, with every byte escaped. */
const MAX_REQUEST_BYTES = 64 * 2 ** 20;
/** A client that has left this much of what was pushed unread is cut off. It is told everything afresh when it is back. */
const MAX_UNREAD_BYTES = 32 * 2 ** 20;
const MAX_HEADER_LENGTH = 'Content-Length: 9999999999\r\n\r\n'.length;

/** JSON-RPC on `socket`, which is closed if the other end sends anything else. */
export function rpcOver(socket: Socket, side: 'hub' | 'client'): MessageConnection {
  const reader = new FrameReader(socket, side === 'hub');
  const rpc = createMessageConnection(reader, new FrameWriter(socket, reader));
  rpc.onError(() => socket.destroy());
  return rpc;
}

class FrameReader extends AbstractMessageReader {
  deliver: DataCallback = () => undefined;
  private chunks: Buffer[] = [];
  private size = 0;
  /** The bytes that must be there before it is worth looking again. */
  private needed = 1;
  private isResting = false;

  constructor(
    private readonly socket: Socket,
    private readonly isHub: boolean,
  ) {
    super();
  }

  listen(callback: DataCallback) {
    this.deliver = callback;
    this.socket.on('close', () => this.fireClose());
    this.socket.on('data', (chunk: Buffer) => {
      this.chunks.push(chunk);
      this.size += chunk.length;
      this.advance();
    });
    return { dispose: () => undefined };
  }

  /** The hub takes one message a turn from each client, and none from one that does not read its answers. */
  private advance(): void {
    const { socket } = this;
    try {
      while (!this.isResting && !socket.destroyed && this.size >= this.needed) {
        if (this.isHub && socket.writableNeedDrain) return this.rest((resume) => socket.once('drain', resume));
        if (this.deliverOne() && this.isHub && this.size > 0) this.rest(setImmediate);
      }
    } catch (error) {
      this.fireError(error);
    }
  }

  private rest(until: (resume: () => void) => unknown): void {
    this.isResting = true;
    this.socket.pause();
    until(() => {
      this.isResting = false;
      this.socket.resume();
      this.advance();
    });
  }

  private deliverOne(): boolean {
    const [only] = this.chunks;
    const bytes = only && this.chunks.length === 1 ? only : Buffer.concat(this.chunks);
    this.chunks = [bytes];
    const [header, length] =
      /^Content-Length: (\d{1,10})\r\n\r\n/.exec(bytes.toString('latin1', 0, MAX_HEADER_LENGTH)) ?? [];
    if (!header && (bytes.length >= MAX_HEADER_LENGTH || bytes.includes('\r\n\r\n'))) throw new Error('No header.');
    if (this.isHub && Number(length) > MAX_REQUEST_BYTES) throw new Error('The message is too large.');
    const end = header ? header.length + Number(length) : bytes.length + 1;
    this.needed = end;
    if (bytes.length < end) return false;
    this.chunks = end < bytes.length ? [bytes.subarray(end)] : [];
    this.size -= end;
    this.needed = 1;
    this.deliver(JSON.parse(bytes.toString('utf8', header?.length, end)) as Message);
    return true;
  }
}

class FrameWriter extends AbstractMessageWriter {
  private unreadBytes = 0;

  constructor(
    private readonly socket: Socket,
    private readonly reader: FrameReader,
  ) {
    super();
  }

  write(message: Message): Promise<void> {
    const { socket } = this;
    const json = JSON.stringify(message);
    const bytes = Buffer.byteLength(json);
    if (Message.isNotification(message)) this.unreadBytes = socket.writableNeedDrain ? this.unreadBytes + bytes : 0;
    if (this.unreadBytes > MAX_UNREAD_BYTES) socket.destroy();
    else if (Message.isRequest(message) && bytes > MAX_REQUEST_BYTES) this.refuse(message.id, bytes);
    else if (socket.writable) socket.write(`Content-Length: ${bytes}\r\n\r\n${json}`);
    return Promise.resolve();
  }

  end(): void {
    this.socket.end();
  }

  /** The hub would only hang up, and the call would be sent again and again. */
  private refuse(id: unknown, bytes: number): void {
    const message = `The call is ${formatBytes(bytes)}, over the limit of ${formatBytes(MAX_REQUEST_BYTES)}.`;
    const response = { jsonrpc: '2.0', id, error: { code: REFUSED, message, data: { code: 'too_large' } } };
    this.reader.deliver(response);
  }
}
