// Some clients' hooks are commands or a plugin, and cannot call our MCP server. So the server listens on a socket, and says
// where in a file of the state folder. A hook finds the server that the same client process has started.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreFailure } from '../../core/base/errors';
import { listFolder } from '../../core/base/paths';

export interface Relay {
  client: string;
  /** The server's process, and the client's. */
  pid: number;
  parent: number;
  folder: string;
  /** The only one in a hook's folder will do, whatever its parent. */
  goesByFolder?: boolean;
  socket: string;
  /** A named pipe is not protected by our folder's mode. */
  secret: string;
}

/** One line of JSON. The answer is a line too: the hook's output, as a JSON string. */
export interface RelayedHook {
  secret: string;
  sentAt: number;
  payload: unknown;
}

/** A hook gives up after this long. The server starts on none that is a third as old, so an answer is not lost on its way. */
export const RELAY_TIMEOUT_MS = 4500;

/** By their files. */
export function relaysIn(folder: string): [string, Relay][] {
  return listFolder(folder).flatMap((name): [string, Relay][] => {
    const path = join(folder, name);
    // It cannot be read if its server has just left.
    const relay = name.endsWith('.json') && ignoreFailure(() => JSON.parse(readFileSync(path, 'utf8')) as Relay);
    return relay ? [[path, relay]] : [];
  });
}
