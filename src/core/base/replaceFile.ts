import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { realPathOf } from './paths';
import { IS_WINDOWS, retryWhileBusy } from './platform';

export interface ReplaceOptions {
  /** For a new file. An existing one keeps its mode and owner. */
  mode?: number;
  /** Whether the new content must survive a power cut. */
  durable?: boolean;
  /** For a caller that must know the temporary file, and act around the moment of replacement. */
  temporary?: string;
  rename?: (action: () => void) => void;
}

/** Puts `data` at `path`, through a symlink, so that a reader finds the old content or the new and never a part. */
export function replaceFile(path: string, data: string | Uint8Array, options: ReplaceOptions = {}): void {
  const target = realPathOf(path);
  const existing = fs.statSync(target, { throwIfNoEntry: false });
  const { mode, durable, temporary = temporaryBeside(target), rename = retryWhileBusy } = options;
  try {
    const descriptor = fs.openSync(temporary, 'wx', 0o600);
    try {
      fs.writeFileSync(descriptor, data);
      if (existing) keepOwner(descriptor, existing);
      fs.fchmodSync(descriptor, existing?.mode ?? mode ?? 0o600);
      if (durable) fs.fsyncSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
    rename(() => fs.renameSync(temporary, target));
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw error;
  }
  if (durable) syncFolder(dirname(target));
}

export const temporaryBeside = (path: string): string =>
  join(dirname(path), `.oracle-${randomBytes(6).toString('hex')}.tmp`);

function keepOwner(descriptor: number, { uid, gid }: fs.Stats): void {
  try {
    fs.fchownSync(descriptor, process.getuid?.() === 0 ? uid : -1, gid);
  } catch {
    // Only root may give a file away, and only a member to a group.
  }
}

export const isLeftOverTemporary = (name: string): boolean => /^\.oracle-[0-9a-f]{12}\.tmp$/.test(name);

/** Makes new names in `folder` durable. Windows has no such call. */
export function syncFolder(folder: string): void {
  if (!IS_WINDOWS) syncPath(folder, 'r');
}

export function syncPath(path: string, flags: string): void {
  const descriptor = fs.openSync(path, flags);
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

export function makePrivateFolder(folder: string): void {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
}
