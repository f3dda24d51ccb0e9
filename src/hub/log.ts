import { appendFileSync, copyFileSync, mkdirSync, renameSync, statSync, truncateSync } from 'node:fs';
import { dirname } from 'node:path';

const MAX_LOG_BYTES = 2 ** 20;

const isFull = (path: string) => (statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES;

/** For the log of another program, which keeps the file open. */
export function rotateOpenLog(path: string): void {
  if (!isFull(path)) return;
  copyFileSync(path, `${path}.old`);
  truncateSync(path);
}

export function fileLog(
  path: string,
  stamp = () => `${new Date().toISOString()} [${process.pid}]`,
): (message: string) => void {
  return (message) => {
    try {
      if (isFull(path)) renameSync(path, `${path}.old`);
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      appendFileSync(path, `${stamp()} ${message}\n`, { mode: 0o600 });
    } catch {
      // There is nowhere left to say so.
    }
  };
}
