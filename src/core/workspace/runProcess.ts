import spawn from 'cross-spawn';
import type { Environment } from '../base/environment';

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
const SIGNAL_NUMBERS: Record<string, number> = {
  SIGHUP: 1,
  SIGINT: 2,
  SIGABRT: 6,
  SIGKILL: 9,
  SIGSEGV: 11,
  SIGTERM: 15,
};

/** Runs a program in a process group of its own that never outlives the call or this process. */
export function runProcess(
  command: string,
  args: string[],
  { cwd, env, timeoutMs, signal, input, shell, isGuarded, onOutput }: ProcessOptions,
): Promise<ProcessEnd> {
  const isWindows = process.platform === 'win32';
  const child = spawn(command, args, {
    cwd,
    env,
    shell,
    detached: !isWindows,
    windowsHide: true,
    stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
  });
  const signalGroup = (name: NodeJS.Signals) => {
    try {
      if (child.pid && isWindows) spawn.sync('taskkill', ['/pid', String(child.pid), '/t', '/f']);
      else if (child.pid) process.kill(-child.pid, name);
    } catch {
      // It has gone already.
    }
  };
  const kill = () => signalGroup('SIGKILL');
  const guard = isGuarded && !isWindows && child.pid ? guardGroup(child.pid) : undefined;

  return new Promise<ProcessEnd>((resolve, reject) => {
    let stoppedBy: ProcessEnd['stoppedBy'];
    const timers = [setTimeout(() => stop('timeout'), Math.min(timeoutMs, 2 ** 31 - 1))];
    const finish = () => {
      timers.forEach(clearTimeout);
      signal?.removeEventListener('abort', cancel);
      process.off('exit', kill);
      if (stoppedBy ?? !isWindows) kill();
      guard?.kill('SIGKILL');
      for (const stream of [child.stdout, child.stderr]) stream?.destroy();
      resolve({ exitCode: child.exitCode ?? 128 + (SIGNAL_NUMBERS[child.signalCode ?? 'SIGKILL'] ?? 0), stoppedBy });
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
    child.stdin?.on('error', () => undefined).end(input);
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
  return { ...end, stdout: Buffer.concat(chunks.stdout).toString(), stderr: Buffer.concat(chunks.stderr).toString() };
}
