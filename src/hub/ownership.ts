import { once } from 'node:events';
import * as fs from 'node:fs';
import type { Server } from 'node:net';
import { join } from 'node:path';
import { errorCode } from '../core/base/errors';
import { IS_WINDOWS } from '../core/base/platform';
import { makePrivateFolder } from '../core/base/replaceFile';
import { newSocketPath, randomName, removeSocket } from '../core/base/sockets';
import {
  HEARTBEAT_MS,
  ownerFilePath,
  ownerNumbers,
  reachOwner,
  readOwnerFile,
  thisMachine,
  type OwnerFile,
} from './owners';
import { newSecret } from './proof';

export interface Ownership {
  /** What clients must prove that they know, if the endpoint is open to other users. */
  secret?: string;
  isHeld: () => boolean;
  release: () => void;
}

const LEFT_OVER_MS = 60_000;

/**
 * Makes `server` listen and this process the one owner, unless a live one exists.
 * A stale claim is never deleted in order to be taken: that is the step at which two racers could both win.
 */
export async function takeOwnership(
  folder: string,
  server: Server,
  onLost: () => void,
): Promise<Ownership | undefined> {
  makePrivateFolder(folder);
  const endpoint = newSocketPath(folder);
  await once(server.listen(endpoint), 'listening');
  const secret = IS_WINDOWS ? newSecret() : undefined;
  const number = await claim(folder, { endpoint, pid: process.pid, ...thisMachine(), secret });
  if (number === undefined) {
    removeSocket(endpoint);
    return undefined;
  }

  const path = ownerFilePath(folder, number);
  const { ino } = fs.statSync(path);
  const isHeld = () =>
    fs.statSync(path, { throwIfNoEntry: false })?.ino === ino && !fs.existsSync(ownerFilePath(folder, number + 1));
  const touch = (time: Date) => {
    try {
      fs.utimesSync(path, time, time);
    } catch {
      // A read-only folder cannot be claimed by anyone else either.
    }
  };
  const heartbeat = setInterval(() => (isHeld() ? touch(new Date()) : onLost()), HEARTBEAT_MS).unref();
  const release = () => {
    clearInterval(heartbeat);
    if (isHeld()) touch(new Date(0));
    removeSocket(endpoint);
  };
  return { secret, isHeld, release };
}

async function claim(folder: string, content: OwnerFile): Promise<number | undefined> {
  const draft = join(folder, `draft.${randomName()}`);
  fs.writeFileSync(draft, JSON.stringify(content), { mode: 0o600 });
  try {
    for (;;) {
      const { number, socket } = await reachOwner(folder);
      if (socket) return void socket.destroy();
      try {
        fs.linkSync(draft, ownerFilePath(folder, number + 1));
      } catch (error) {
        if (errorCode(error) === 'EEXIST') continue;
        throw error;
      }
      const numbers = ownerNumbers(folder);
      if (numbers.at(-1) !== number + 1) continue;
      for (const stale of numbers.slice(0, -1)) {
        const staleEndpoint = readOwnerFile(folder, stale)?.endpoint;
        if (staleEndpoint && staleEndpoint !== content.endpoint) removeSocket(staleEndpoint);
        fs.rmSync(ownerFilePath(folder, stale), { force: true });
      }
      removeLeftOvers(folder, content.endpoint);
      return number + 1;
    }
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Those of hubs that were killed before they had won or lost. */
function removeLeftOvers(folder: string, own: string): void {
  for (const name of fs.readdirSync(folder).filter((name) => /^draft\.|\.sock$/.test(name))) {
    const path = join(folder, name);
    const madeAt = fs.statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (Date.now() - madeAt > LEFT_OVER_MS && path !== own) fs.rmSync(path, { force: true });
  }
}
