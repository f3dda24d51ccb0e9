import * as fs from 'node:fs';
import { connect, type Socket } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { errorCode, ignoreMissing, Refusal } from '../core/base/errors';
import { listFolder } from '../core/base/paths';
import { systemId } from '../core/base/platform';

/** What an `owner.N` file says. The highest N is the owner, if it lives. */
export interface OwnerFile {
  endpoint: string;
  pid: number;
  /** For people. It has the host name, which a network may change. */
  machine: string;
  machineId?: string;
  /** For an endpoint that other users can open. See `proof.ts`. */
  secret?: string;
}

/** The owner touches its claim this often, for those who share the folder but cannot reach its socket. */
export const HEARTBEAT_MS = 15_000;

export const ownerFilePath = (folder: string, number: number): string => join(folder, `owner.${number}`);

export function ownerNumbers(folder: string): number[] {
  const names = listFolder(folder);
  return names.flatMap((name) => (/^owner\.\d+$/.test(name) ? [Number(name.slice(6))] : [])).sort((a, b) => a - b);
}

/** Tells this system from a container, WSL or another computer that shares the folder. */
export function thisMachine(): Pick<OwnerFile, 'machine' | 'machineId'> {
  const namespace = process.platform === 'linux' ? ignoreMissing(() => fs.readlinkSync('/proc/self/ns/pid')) : '';
  const named = (name: string) => `${process.platform}/${name}/${namespace ?? ''}`;
  const id = systemId();
  return { machine: named(hostname()), machineId: id && named(id) };
}

/** Either will do: the id outlasts a change of name, and the name a restart. */
function isOfThisMachine(claim: OwnerFile): boolean {
  const { machine, machineId } = thisMachine();
  return claim.machine === machine || (machineId !== undefined && claim.machineId === machineId);
}

export function readOwnerFile(folder: string, number: number): (OwnerFile & { touchedAt: number }) | undefined {
  try {
    const path = ownerFilePath(folder, number);
    return { ...(JSON.parse(fs.readFileSync(path, 'utf8')) as OwnerFile), touchedAt: fs.statSync(path).mtimeMs };
  } catch (error) {
    // A claim is written whole before it gets its name, so only a power cut can leave one unreadable.
    if (error instanceof SyntaxError || errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** The highest claim's number, and a connection to its owner if that lives. Throws if it lives out of our reach. */
export async function reachOwner(
  folder: string,
): Promise<{ number: number; socket?: Socket; pid?: number; secret?: string }> {
  const number = ownerNumbers(folder).at(-1) ?? 0;
  const claim = readOwnerFile(folder, number);
  if (!claim) return { number };
  try {
    const socket = await new Promise<Socket>((resolve, reject) => {
      const attempt = connect(claim.endpoint, () => resolve(attempt)).on('error', reject);
    });
    return { number, socket, pid: claim.pid, secret: claim.secret };
  } catch (error) {
    const code = errorCode(error) ?? '';
    if (code === 'ECONNRESET') return reachOwner(folder);
    if (code !== 'ECONNREFUSED' && code !== 'ENOENT') {
      const message = `The hub (process ${claim.pid}) cannot be reached at ${claim.endpoint} (${code}).`;
      throw new Refusal('hub_unreachable', message, 'If this runs in a sandbox, allow that socket.');
    }
  }
  if (!isOfThisMachine(claim) && Math.abs(Date.now() - claim.touchedAt) < 3 * HEARTBEAT_MS) {
    throw new Refusal(
      'hub_elsewhere',
      `A hub on another system (${claim.machine}) owns ${folder}, and cannot be reached from here.`,
      'Give this system its own ORACLE_HOME_DIR, and use a remote room to share a bus between the two.',
    );
  }
  return { number };
}
