// The hub outlives the process that started it, so it takes the user's time zone from each caller.
import type { Introduction } from '../core/bus/agents/caller';

/** For an agent whose client keeps `TZ` from its servers. Undefined is the system's zone. */
let usersZone = process.env.TZ;

/** Gives a function that puts this process in the caller's zone, until another caller's is entered. */
export function zoneOf(role: Introduction['role'], given: string | undefined): () => void {
  if (role === 'person' || (given && (role === 'agent' || !usersZone))) usersZone = given;
  return () => {
    const zone = given ?? (role === 'agent' ? usersZone : undefined);
    if (zone === process.env.TZ) return;
    if (zone === undefined) delete process.env.TZ;
    else process.env.TZ = zone;
  };
}
