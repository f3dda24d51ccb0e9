import { readFileSync, statSync } from 'node:fs';
import { win32 } from 'node:path';
import { errorCode, Refusal } from './errors';

const DEVICE_NAME = /^(con|prn|aux|nul|(com|lpt)[1-9¹²³]|conin\$|conout\$) *(\.|$)/i;
const same = (text: string): string => text;

/** How a system spells paths, globs and commands. These look at no disk, so each system's can be tested on any. */
const LINUX = {
  /** A path as someone gave it, in the form that `node:path` understands. */
  nativePath: same,
  /** An absolute path as a POSIX shell on this system writes it. */
  posixPath: same,
  /** A glob with `/` between its names. */
  slashGlob: same,
  /** The same for all spellings that the system's usual file system takes for one name. */
  foldName: same,
  /** Throws if a file at this absolute path would be one that other programs cannot open or delete. */
  assertUsablePath: (() => undefined) as (path: string) => void,
  backslashIsSeparator: false,
};

const MAC: typeof LINUX = { ...LINUX, foldName: (name) => name.normalize().toLowerCase() };

const WINDOWS: typeof LINUX = {
  nativePath: (given) =>
    given
      .replace(/^\\\\\?\\(?=[a-z]:)/i, '')
      .replace(/^\/([a-z])(?:\/|$)/i, '$1:/')
      .replace(/^[a-z]:/, (drive) => drive.toUpperCase()),
  posixPath: (path) =>
    path.replace(/^([a-z]):/i, (_, drive: string) => `/${drive.toLowerCase()}`).replaceAll('\\', '/'),
  slashGlob: (glob) => WINDOWS.nativePath(glob).replaceAll('\\', '/'),
  foldName: (name) => name.toLowerCase(),
  assertUsablePath(path) {
    const names = path.slice(win32.parse(path).root.length).split(/[\\/]/);
    const name = names.find((part) => DEVICE_NAME.test(part) || /[<>:"|?*]|[. ]$/.test(part));
    if (name === undefined) return;
    const rule = 'It must not be a device such as NUL, end in a dot or a space, or hold any of < > : " | ? *';
    throw new Refusal('invalid_argument', `${JSON.stringify(name)} cannot be a file's name on Windows.`, rule);
  },
  backslashIsSeparator: true,
};

export const spellingOn = (platform: NodeJS.Platform): typeof LINUX =>
  platform === 'win32' ? WINDOWS : platform === 'darwin' ? MAC : LINUX;

export const spelling = spellingOn(process.platform);

export const IS_WINDOWS = process.platform === 'win32';

/** One of Windows's own programs. By its name alone it would first be looked for in the current folder. */
export const windowsProgram = (name: string): string =>
  win32.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', name);

/** What runs a line that the user wrote for a shell. */
export const systemShell = (): string => (IS_WINDOWS ? (process.env.ComSpec ?? windowsProgram('cmd.exe')) : '/bin/sh');

/** Windows refuses to replace or move a file that is open, as a scanner has each new one for a moment. */
export const isFileBusy = (error: unknown): boolean =>
  IS_WINDOWS && /^E(PERM|BUSY|ACCES)$/.test(errorCode(error) ?? '');

const BUSY_WAITS_MS = [10, 20, 40, 80, 160, 320];

/** Tries `action` again while its file is busy. The waits block, since callers rely on nothing else running meanwhile. */
export function retryWhileBusy<Result>(action: () => Result): Result {
  for (const waitMs of BUSY_WAITS_MS) {
    try {
      return action();
    } catch (error) {
      if (!isFileBusy(error)) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs);
    }
  }
  return action();
}

/** Another user's process counts too. */
export function isProcessRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== 'ESRCH';
  }
}

/** Elsewhere an orphan gets a new parent. On Windows it keeps the id of the one that has gone. */
export const hasParentGone = (parent: number): boolean =>
  IS_WINDOWS ? !isProcessRunning(parent) : process.ppid !== parent;

/** Tells this computer from others, at least until it restarts. Windows needs none: only a restart changes its name. */
export function systemId(): string | undefined {
  try {
    if (process.platform === 'linux') return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
    return process.platform === 'darwin' ? String(statSync('/private/var').birthtimeMs) : undefined;
  } catch {
    return undefined;
  }
}
