import { createRequire } from 'node:module';
import { join } from 'node:path';

// What rooms need of NATS. src/nats provides it, as a bundle that is loaded only by those who have a room.

/** One entry of a stream. Only `data` is its sender's own say. */
export interface LogEntry {
  position: number;
  at: number;
  sender: string;
  data: string;
}

/** A room is its log. Beside it the server keeps each member's latest sign of life, and no history of those. */
export type StreamKind = 'log' | 'presence';

export interface Access {
  url: string;
  token: string;
  /** The certificate to trust, in PEM. */
  ca?: string;
}

/** One member's connection to one room. It does not reconnect, and so never sends anything late. */
export interface RoomLink {
  /** Resolves, with its position, once the server has stored it. It may be stored more than once. */
  append: (kind: StreamKind, data: string) => Promise<number>;
  /** Up to `count` entries after `position`, in order. With `sender`, only those that it wrote. */
  read: (kind: StreamKind, position: number, count: number, sender?: string) => Promise<LogEntry[]>;
  /** Entries may be missed or repeated. */
  onAppended: (kind: StreamKind, listener: (entry: LogEntry) => void) => void;
  closed: Promise<unknown>;
  close: () => void;
}

/** The host's own connection to its server. */
export interface HostLink {
  createRoom: (room: string) => Promise<void>;
  /** Writes as the postmaster. */
  roomLink: (room: string) => RoomLink;
  sizeOf: (room: string) => Promise<{ records: number; bytes: number }>;
  /** Members cannot write meanwhile. If it is interrupted, they cannot until `reopenRoom`. */
  dropEntriesBefore: (room: string, position: number) => Promise<void>;
  reopenRoom: (room: string) => Promise<void>;
  serverVersion: string;
  close: () => Promise<void>;
}

export interface Transport {
  newToken: () => string;
  /** What the server knows a token by. It cannot be turned back into one. Undefined if it is no token. */
  publicKeyOf: (token: string) => string | undefined;
  openRoom: (access: Access, room: string, member: string) => Promise<RoomLink>;
  openHost: (access: Access) => Promise<HostLink>;
  /** Whether the server answered, and said no. */
  isDenial: (error: unknown) => boolean;
}

export const loadTransport = (runtimeFolder: string): Transport =>
  (createRequire(join(runtimeFolder, 'hub.js'))('./nats.js') as { transport: Transport }).transport;
