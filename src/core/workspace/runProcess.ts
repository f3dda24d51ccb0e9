import spawn from 'cross-spawn';
import { spawnSync, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { constants } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { Writable } from 'node:stream';
import type { Environment } from '../base/environment';
import { Refusal } from '../base/errors';
import { IS_WINDOWS, systemShell, windowsProgram } from '../base/platform';
import { findProgram } from './programs';

export interface ProcessOptions {
  cwd: string;
  env: Environment;
  timeoutMs: number;
  signal?: AbortSignal;
  input?: string;
  /** The command is a line that the user wrote for a shell. */
  shell?: boolean;
  /** For a program that may never end by itself: it is ended even if this process is killed outright. */
  isGuarded?: boolean;
  /** For a program that is spoken to as it runs, in place of `input`. */
  onStarted?: (input: Writable) => void;
  /** Return true to end the process early. */
  onOutput: (chunk: Buffer, stream: 'stdout' | 'stderr') => unknown;
}

export interface ProcessEnd {
  /** For a process that a signal ended, 128 plus the signal's number, as a shell gives it. */
  exitCode: number;
  stoppedBy?: 'timeout' | 'cancellation' | 'caller';
}

/** How long a group has to end by itself once asked, and to close its output once its leader has gone. */
const GRACE_MS = 1000;

/** As Node's `spawn`, for a program's absolute path. It also runs Windows's batch files, with their arguments escaped. */
export function startProgram(program: string, args: string[], options: SpawnOptions): ChildProcess {
  // With no such variable, the shell for a batch file would be looked for in the current folder.
  if (IS_WINDOWS) process.env.ComSpec = systemShell();
  return spawn(program, args, options);
}

/** Runs a program in a process group of its own that never outlives the call or this process. */
export async function runProcess(
  command: string,
  args: string[],
  { cwd, env, timeoutMs, signal, input, shell, isGuarded, onStarted, onOutput }: ProcessOptions,
): Promise<ProcessEnd> {
  const program = shell || isAbsolute(command) ? command : findProgram(command, env);
  if (!program) throw new Refusal('not_found', `${command} is not on PATH.`);
  const isRelayed = isGuarded && IS_WINDOWS;
  const child = isRelayed
    ? startGuard({ program, args, cwd, env, input, shell })
    : startProgram(program, args, {
        cwd,
        env,
        shell,
        detached: !IS_WINDOWS,
        windowsHide: true,
        stdio: [(input ?? onStarted) === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
      });
  const signalGroup = (name: NodeJS.Signals) => {
    try {
      if (IS_WINDOWS) killTree(child);
      else if (child.pid) process.kill(-child.pid, name);
    } catch {
      // It has gone already.
    }
  };
  const kill = () => signalGroup('SIGKILL');
  const guard = isGuarded && !IS_WINDOWS && child.pid ? guardGroup(child.pid) : undefined;

  return new Promise<ProcessEnd>((resolve, reject) => {
    let stoppedBy: ProcessEnd['stoppedBy'];
    const timers = [setTimeout(() => stop('timeout'), Math.min(timeoutMs, 2 ** 31 - 1))];
    const finish = () => {
      timers.forEach(clearTimeout);
      signal?.removeEventListener('abort', cancel);
      process.off('exit', kill);
      if (stoppedBy ?? !IS_WINDOWS) kill();
      guard?.kill('SIGKILL');
      for (const stream of [child.stdout, child.stderr]) stream?.destroy();
      resolve({ exitCode: child.exitCode ?? 128 + constants.signals[child.signalCode ?? 'SIGKILL'], stoppedBy });
    };
    const stop = (reason: ProcessEnd['stoppedBy']) => {
      if (stoppedBy) return;
      stoppedBy = reason;
      signalGroup('SIGTERM');
      timers.push(setTimeout(finish, GRACE_MS));
    };
    const cancel = () => stop('cancellation');

    process.on('exit', kill);
    signal?.addEventListener('abort', cancel);
    if (signal?.aborted) cancel();
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream]?.on('data', (chunk: Buffer) => {
        if (stoppedBy !== 'caller' && onOutput(chunk, stream) === true) stop('caller');
      });
    }
    child.stdin?.on('error', () => undefined);
    if (onStarted && child.stdin) onStarted(child.stdin);
    else if (!isRelayed) child.stdin?.end(input);
    child.on('error', reject).on('error', finish).on('close', finish);
    // Something that it left running may hold its output open.
    child.on('exit', () => timers.push(setTimeout(finish, GRACE_MS)));
  });
}

/** A shell that waits on a pipe from us, which the system closes however we end. */
const guardGroup = (leader: number) =>
  spawn('/bin/sh', ['-c', 'read _; kill -9 -"$0"', String(leader)], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  }).on('error', () => undefined);

/** Windows has no process groups. It gives an id out again soon, so that of a process that has ended is left alone. */
function killTree({ pid, exitCode }: ChildProcess): void {
  if (pid && exitCode === null)
    spawnSync(windowsProgram('taskkill.exe'), ['/pid', String(pid), '/t', '/f'], {
      windowsHide: true,
      stdio: 'ignore',
    });
}

export type GuardedJob = Pick<ProcessOptions, 'cwd' | 'env' | 'input' | 'shell'> & { program: string; args: string[] };

/** On Windows a tree can be ended only while its root lives, and our own children end with us. So `guard.ts` is its parent. */
function startGuard(job: GuardedJob): ChildProcess {
  const guard = startProgram(process.execPath, [join(__dirname, 'guard.js')], {
    env: { ELECTRON_RUN_AS_NODE: '1', SystemRoot: process.env.SystemRoot, ComSpec: systemShell() },
    detached: true,
    windowsHide: true,
  });
  guard.stdin?.write(`${JSON.stringify(job)}\n`);
  return guard;
}

/** As `runProcess`, with the output as text. Past `maxBytes` the process is ended. */
export async function captureProcess(
  command: string,
  args: string[],
  options: Omit<ProcessOptions, 'onOutput'>,
  maxBytes = 64 * 2 ** 20,
) {
  const chunks = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  let size = 0;
  const onOutput: ProcessOptions['onOutput'] = (chunk, stream) => {
    chunks[stream].push(chunk);
    return (size += chunk.length) > maxBytes;
  };
  const end = await runProcess(command, args, { ...options, onOutput });
  const bytes = Buffer.concat(chunks.stdout);
  return { ...end, bytes, stdout: bytes.toString(), stderr: Buffer.concat(chunks.stderr).toString() };
}
