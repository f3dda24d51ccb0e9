import { dirname } from 'node:path';
import * as z from 'zod';
import { makePrivateFolder, replaceFile } from '../../core/base/replaceFile';
import { loadJsonOrDiscard } from '../../core/storage/savedValue';
import { log } from '../log';

const HOLDS_KEPT = 50;

// The latest pauses after which a prompt was held. They are on disk, because it may be sent again from another process.

const holdsIn = (path: string) => loadJsonOrDiscard(path, z.array(z.string()), log) ?? [];

export const wasHeld = (path: string, pause: string): boolean => holdsIn(path).includes(pause);

/** False if it could not be stored. The prompt must then go through, or it would be held every time. */
export function recordHold(path: string, pause: string): boolean {
  try {
    makePrivateFolder(dirname(path));
    replaceFile(path, JSON.stringify([...holdsIn(path), pause].slice(-HOLDS_KEPT)));
    return true;
  } catch {
    return false;
  }
}
