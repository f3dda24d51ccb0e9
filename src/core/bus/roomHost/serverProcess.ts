import { spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { closeSync, openSync, readFileSync, rmSync } from 'node:fs';
import { connect, isIPv6 } from 'node:net';
import { hostname } from 'node:os';
import { delimiter } from 'node:path';
import { satisfies } from 'compare-versions';
import type { Environment } from '../../base/environment';
import { ignoreFailure, ignoreMissing, Refusal } from '../../base/errors';
import { findProgram } from '../../workspace/programs';
import { hostPaths, type Listener } from './hostFile';

const MIN_VERSION = '2.9.0';
const HOW_TO_GET =
  'Install it: apt install nats-server (Debian, Ubuntu), brew install nats-server (macOS), or see https://nats.io/download.';

const WILDCARDS: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

export const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|::1)$/.test(host);

/** For members. With `isOwn`, the address by which this machine reaches itself. */
export function urlsOf({ host, port, wsPort, tls }: Listener, isOwn = false): { url: string; wsUrl?: string } {
  const name = Object.hasOwn(WILDCARDS, host) ? (isOwn ? (WILDCARDS[host] ?? host) : hostname()) : host;
  const at = isIPv6(name) ? `[${name}]` : name;
  return {
    url: `${tls ? 'tls' : 'nats'}://${at}:${port}`,
    wsUrl: wsPort === undefined ? undefined : `${tls ? 'wss' : 'ws'}://${at}:${wsPort}`,
  };
}

export function findServer(env: Environment): string {
  // Debian puts it where only root's PATH looks.
  const path = findProgram('nats-server', { PATH: `${env.PATH ?? env.Path ?? ''}${delimiter}/usr/sbin` });
  if (!path) throw new Refusal('no_server', 'Hosting a room needs nats-server, which is not on PATH.', HOW_TO_GET);
  const version = /\d+\.\d+\.\d+/.exec(String(spawnSync(path, ['--version']).stdout))?.[0];
  if (version && satisfies(version, `>=${MIN_VERSION}`)) return path;
  const message = `${path} is version ${version ?? 'unknown'}, and rooms need ${MIN_VERSION} or later.`;
  throw new Refusal('no_server', message, HOW_TO_GET);
}

/** In the background it writes to a log of its own, and outlives this process. */
export function spawnServer(program: string, folder: string, inBackground: boolean): ChildProcess {
  const { config, log } = hostPaths(folder);
  if (inBackground) rmSync(log, { force: true });
  // It appends, so that upkeep can empty the file while it runs.
  const output = inBackground ? openSync(log, 'a', 0o600) : 'inherit';
  const child = spawn(program, ['--config', config], {
    cwd: folder,
    env: { SystemRoot: process.env.SystemRoot },
    detached: inBackground,
    windowsHide: true,
    stdio: ['ignore', output, output],
  });
  if (typeof output === 'number') closeSync(output);
  if (inBackground) child.unref();
  return child;
}

/** A pid alone may have passed to another process since, so the port must answer too. */
export async function runningPid(folder: string, listener: Listener | undefined): Promise<number | undefined> {
  const pid = Number(ignoreMissing(() => readFileSync(hostPaths(folder).pid, 'utf8')));
  if (!listener || !(pid > 0) || !ignoreFailure(() => process.kill(pid, 0))) return undefined;
  return (await isListening(listener)) ? pid : undefined;
}

export function isListening({ host, port }: Pick<Listener, 'host' | 'port'>): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect({ host: WILDCARDS[host] ?? host, port, timeout: 2000 });
    const answer = (isOpen: boolean) => () => {
      socket.destroy();
      resolve(isOpen);
    };
    socket.on('connect', answer(true)).on('error', answer(false)).on('timeout', answer(false));
  });
}
