// A socket lies in a folder that only its user can enter. A named pipe lies in none: any user can open it, or take its name once
// the hub has gone. So its owner's claim holds a secret, and each end signs a challenge from the other to show that it can read it.
import { Refusal } from '../core/base/errors';

type Side = 'hub' | 'client';

/** The hub's answer to `prove`. */
export interface HubProof {
  proof: string;
  challenge: string;
}

/** A command that uses a socket never loads node:crypto, which would take a tenth of its time. */
const crypto = () => process.getBuiltinModule('node:crypto');

export const newSecret = (): string => crypto().randomBytes(32).toString('hex');

/** The side is signed too, or the hub could be asked for the answer to its own challenge. */
export const sign = (secret: string, side: Side, challenge: string): string =>
  crypto().createHmac('sha256', secret).update(`${side} ${challenge}`).digest('hex');

export function isSigned(proof: unknown, secret: string, side: Side, challenge: string): boolean {
  const given = Buffer.from(String(proof));
  const expected = Buffer.from(sign(secret, side, challenge));
  return given.length === expected.length && crypto().timingSafeEqual(given, expected);
}

export const unprovenClient = (): Refusal =>
  new Refusal(
    'unproven_client',
    "This client did not prove that it can read the hub's state folder. It may be from before an update of Agent Oracle.",
    'Run setup again for this client, then restart its session or reload its window.',
  );

export const unprovenHub = (owners: string): Refusal =>
  new Refusal(
    'unproven_hub',
    "Another program has taken the hub's pipe, and was told nothing.",
    `Delete ${owners}, and a new hub starts on a new pipe.`,
  );
