import { describeError } from '../core/errors';

let last: string | undefined;

/** Standard output belongs to the protocol. The client keeps standard error in its own log. */
export function log(message: string): void {
  if (message !== last) process.stderr.write(`agent-oracle: ${message}\n`);
  last = message;
}

/** For work that no reply waits for. */
export function inBackground(work: Promise<unknown>): void {
  work.catch((error: unknown) => log(describeError(error)));
}
