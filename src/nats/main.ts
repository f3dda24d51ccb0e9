// dist/nats.js: all that knows the NATS client.
import { AuthorizationError, PermissionViolationError } from '@nats-io/nats-core';
import { READ_PREFIX } from '../core/bus/rooms/subjects';
import type { Transport } from '../core/bus/rooms/transport';
import { connectTo } from './connection';
import { hostLink } from './hostLink';
import { roomLink } from './roomLink';
import { newToken, publicKeyOf } from './tokens';

const isDenial = (error: unknown): boolean =>
  error instanceof AuthorizationError ||
  error instanceof PermissionViolationError ||
  (error instanceof Error && isDenial(error.cause));

export const transport: Transport = {
  newToken,
  publicKeyOf,
  isDenial,
  openRoom: async (access, room, member) => roomLink(await connectTo(access), room, member, READ_PREFIX),
  // The certificate is for the name that others know this machine by, and a key proves itself without being sent.
  openHost: async (access) => hostLink(await connectTo(access, { rejectUnauthorized: false })),
};
