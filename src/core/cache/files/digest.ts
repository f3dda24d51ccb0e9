import { createBLAKE3 } from 'hash-wasm';

/** The BLAKE3 digest, in hex. */
export type Digest = (data: Uint8Array | string) => string;

let loading: Promise<Digest> | undefined;

export function loadDigest(): Promise<Digest> {
  return (loading ??= createBLAKE3().then((hasher) => (data) => hasher.init().update(data).digest()));
}

const HASH_DIGITS = 16;

export const shortHash = (digest: string): string => digest.slice(0, HASH_DIGITS);

/** A caller's hash in lower case, if it is one that can prove anything. */
export const asProof = (hash: string | undefined): string | undefined =>
  hash && /^[0-9a-f]{16,64}$/i.test(hash) ? hash.toLowerCase() : undefined;
