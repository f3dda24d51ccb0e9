// Runs a client that speaks lines of JSON, for one turn.
import type { Writable } from 'node:stream';
import { Refusal } from '../core/base/errors';
import { IS_WINDOWS } from '../core/base/platform';
import { formatBytes } from '../core/base/text';
import type { Turn } from '../core/queue/worker';
import { runProcess } from '../core/workspace/runProcess';

/** A line may carry a whole file or picture. */
const MAX_LINE_BYTES = 64 * 2 ** 20;
const MAX_OUTPUT_BYTES = 512 * 2 ** 20;
const KEPT_ERROR_CHARS = 2000;
/** How long it gets to write its logs and leave, once its turn is over. */
const LEAVING_MS = 3000;

export interface HeadlessTurn extends Turn {
  program: string;
  title: string;
  model?: string;
  effort?: string;
  isSandboxed: boolean;
  /** Whether to leave out of its context what nobody unattended needs, for this turn alone. */
  isLean: boolean;
  /** Asked between two steps, by a client that `pausesItself`. */
  goesOn: () => boolean;
  /** The user's own, which go to the client as they are. */
  args: string[];
}

/** How a client takes a turn for the queue. */
export interface Headless {
  /** What a worker may really do in it, for the user. */
  describePermissions: (isSandboxed: boolean) => string;
  /** Undefined if it has a sandbox that can be used here. */
  whyNoSandbox: (env: Turn['env']) => string | undefined;
  takesEffort?: boolean;
  /** It can be stopped just before its next request. Any other is ended once a tool has. */
  pausesItself?: boolean;
  /** With one of these set, it pays by the token though the user has a plan. */
  keyVariables?: string[];
  takeTurn: (turn: HeadlessTurn) => Promise<string>;
}

export interface Conversation {
  send: (message: object) => void;
  /** Sends this text, and closes its input. */
  close: (text?: string) => void;
  finish: (outcome: string | Error) => void;
}

/** `begin` gives what takes each message. Gives the outcome that it finishes with. */
export async function converse(
  turn: HeadlessTurn,
  args: string[],
  begin: (conversation: Conversation) => (message: unknown) => void,
): Promise<string> {
  const { program, title, folder: cwd, env, tell } = turn;
  const leave = new AbortController();
  const abort = () => leave.abort();
  let outcome: string | Error | undefined;
  let take: (message: unknown) => void;
  let [line, lineBytes, allBytes, errors] = [[] as Buffer[], 0, 0, ''];

  const onStarted = (input: Writable) => {
    take = begin({
      send: (message) => input.writable && input.write(`${JSON.stringify(message)}\n`),
      close: (text) => input.end(text),
      finish(given) {
        outcome ??= given;
        input.end();
        setTimeout(abort, LEAVING_MS).unref();
      },
    });
  };
  const takeLine = (text: string) => {
    let message: unknown;
    try {
      message = JSON.parse(text);
    } catch {
      return void (errors = `${errors}${text.slice(-KEPT_ERROR_CHARS)}\n`.slice(-KEPT_ERROR_CHARS));
    }
    tell({ type: 'alive' });
    if (outcome === undefined) take(message);
  };
  const onOutput = (chunk: Buffer, stream: string) => {
    if ((allBytes += chunk.length) > MAX_OUTPUT_BYTES || lineBytes > MAX_LINE_BYTES) return true;
    if (stream === 'stderr') return void (errors = (errors + chunk.toString()).slice(-KEPT_ERROR_CHARS));
    line.push(chunk);
    lineBytes += chunk.length;
    const end = chunk.lastIndexOf(10) + 1;
    if (end === 0) return false;
    const whole = Buffer.concat(line, lineBytes - chunk.length + end).toString();
    [line, lineBytes] = [[chunk.subarray(end)], chunk.length - end];
    for (const text of whole.split('\n')) if (text.startsWith('{')) takeLine(text);
    return false;
  };

  turn.signal.addEventListener('abort', abort);
  if (turn.signal.aborted) abort();
  // On Windows our children end with us anyway, and its guard passes on no input.
  const options = { cwd, env, timeoutMs: Infinity, signal: leave.signal, isGuarded: !IS_WINDOWS, onStarted, onOutput };
  const { exitCode, stoppedBy } = await runProcess(program, args, options).finally(() =>
    turn.signal.removeEventListener('abort', abort),
  );
  if (typeof outcome === 'string') return outcome;
  if (outcome) throw new Refusal('client_failed', `${title} failed: ${outcome.message}`);
  if (stoppedBy === 'caller')
    throw new Refusal('too_large', `${title} was stopped, after it had printed ${formatBytes(allBytes)}.`);
  throw new Refusal('client_failed', `${title} ended in the middle of its turn, with exit ${exitCode}.`).showing(
    errors.trim(),
  );
}
