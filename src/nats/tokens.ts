import { nkeys } from '@nats-io/nats-core';

// A token is a prefix and an NKey seed, which is 32 random bytes with a checksum. Its holder signs the server's challenge,
// so the token never crosses the network, and the host keeps only the public key.

const PREFIX = 'oracle_swarm_';

export const newToken = (): string => PREFIX + Buffer.from(nkeys.createUser().getSeed()).toString();

export const seedOf = (token: string): Uint8Array => Buffer.from(token.slice(PREFIX.length));

export function publicKeyOf(token: string): string | undefined {
  try {
    return token.startsWith(`${PREFIX}SU`) ? nkeys.fromSeed(seedOf(token)).getPublicKey() : undefined;
  } catch {
    return undefined;
  }
}
