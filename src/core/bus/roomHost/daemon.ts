import type { ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { action } from '../../base/actions';
import type { Environment } from '../../base/environment';
import { describeError, Refusal } from '../../base/errors';
import { IS_WINDOWS } from '../../base/platform';
import { makePrivateFolder, replaceFile } from '../../base/replaceFile';
import { loadEngine } from '../../storage/engine';
import { checkFormat, stampFormat } from '../../storage/format';
import type { StateFolder } from '../../storage/stateFolder';
import { addressIn } from '../rooms/address';
import { eventsAfter, type RoomEvent } from '../rooms/events';
import { writeRecord } from '../rooms/records';
import { Replica } from '../rooms/replica';
import { streamOf } from '../rooms/subjects';
import { loadTransport, type HostLink } from '../rooms/transport';
import { copyCertificate } from './certificate';
import { hostPaths, readHost, saveHost, type Host, type IssuedToken, type Listener } from './hostFile';
import { pruneLog, type PruneOptions } from './pruneLog';
import { serverConfig } from './serverConfig';
import { findServer, isListening, runningPid, spawnServer, urlsOf } from './serverProcess';

const START_TIMEOUT_MS = 60_000;
const ANSWER_TIMEOUT_MS = 10_000;
const POLL_MS = 25;
/** More than a member's copy may hold, so that a room that is full can be pruned. */
const MAX_COPY_BYTES = 1.5 * 2 ** 30;

/** The nats-server of this machine, and the tokens that it takes. */
export class Daemon {
  private readonly folder: string;
  private readonly transport;

  constructor(
    private readonly state: StateFolder,
    private readonly runtimeFolder: string,
  ) {
    checkFormat(state);
    this.folder = state.host;
    this.transport = loadTransport(runtimeFolder);
  }

  /** With no `child`, it was running already, as it was told to then. */
  start(listener: Listener, env: Environment, inBackground: boolean) {
    return this.changing(async (host): Promise<{ pid?: number; listener: Listener; child?: ChildProcess }> => {
      const pid = await runningPid(this.folder, host.listener);
      if (pid && host.listener) return { pid, listener: host.listener };
      const program = findServer(env);
      if (await isListening(listener))
        throw new Refusal('port_taken', `Port ${listener.port} is in use.`, action('choosePort'));
      host.listener = listener;
      this.configure(host);
      const child = spawnServer(program, this.folder, inBackground);
      try {
        await this.announce(host, await this.untilAnswered(host, START_TIMEOUT_MS, child, inBackground));
      } catch (error) {
        child.kill();
        throw error;
      }
      return { pid: child.pid, listener, child };
    });
  }

  /** Gives the pid that it had, if it ran. */
  async stop(): Promise<number | undefined> {
    const { listener } = readHost(this.folder) ?? {};
    const pid = await runningPid(this.folder, listener);
    if (!pid || !listener) return undefined;
    process.kill(pid, 'SIGINT');
    for (const startedAt = performance.now(); await isListening(listener); await sleep(POLL_MS)) {
      if (performance.now() - startedAt > ANSWER_TIMEOUT_MS)
        throw new Refusal('server_timeout', `The room server (process ${pid}) has not stopped yet.`);
    }
    rmSync(hostPaths(this.folder).pid, { force: true });
    return pid;
  }

  async status() {
    const host = readHost(this.folder);
    const tokens = (host?.tokens ?? []).map(({ publicKey, isAnnounced, ...token }) => token);
    const pid = await runningPid(this.folder, host?.listener);
    if (!pid) return { running: false, tokens };
    return this.connected(async (link, current) => ({
      running: true,
      pid,
      ...(current.listener && urlsOf(current.listener)),
      serverVersion: link.serverVersion,
      rooms: await Promise.all(roomsOf(current).map(async (room) => ({ ...room, ...(await link.sizeOf(room.id)) }))),
      tokens,
    }));
  }

  /** The token itself is given only here. */
  issue(draft: Pick<IssuedToken, 'projectId' | 'projectName' | 'agentName' | 'role'>) {
    return this.changing(async (host) => {
      const token = this.transport.newToken();
      const issued = { id: `token_${randomBytes(6).toString('hex')}`, ...draft, createdAt: new Date().toISOString() };
      host.tokens.push({ ...issued, publicKey: this.transport.publicKeyOf(token) ?? '' });
      const isLive = await this.apply(host);
      return { ...issued, token, url: isLive && host.listener ? urlsOf(host.listener).url : undefined };
    });
  }

  /** When this resolves, the server has cut that token's connections. */
  revoke(id: string): Promise<IssuedToken> {
    return this.changing(async (host) => {
      const token = host.tokens.find((candidate) => candidate.id === id);
      if (!token) throw new Refusal('not_found', `No token has the id "${id}".`, action('showServer'));
      token.revokedAt ??= new Date().toISOString();
      await this.apply(host);
      return token;
    });
  }

  /** The server only orders records. Which of them count is found here as every member finds it. */
  events(after: number, only: string | undefined, onEvent: (event: RoomEvent) => void): Promise<void> {
    return this.connected(async (link, host) => {
      for (const id of only ? [only] : roomsOf(host).map((room) => room.id)) {
        const replica = await this.currentCopy(link, host, id);
        const pageAfter = (position: number) => eventsAfter(replica.bus.sql, id, position);
        for (let page = pageAfter(after); page.length > 0; page = pageAfter(page.at(-1)?.id ?? Infinity))
          page.forEach(onEvent);
        replica.close();
      }
    });
  }

  prune(room: string, options: PruneOptions) {
    return this.connected(async (link, host) => {
      const replica = await this.currentCopy(link, host, room);
      const members = host.tokens
        .filter(({ projectId, revokedAt }) => projectId === room && !revokedAt)
        .map(({ agentName }) => addressIn(room, agentName));
      const logFolder = join(this.folder, 'jetstream', host.account, 'streams', streamOf(room, 'log'), 'msgs');
      const sizeBefore = await link.sizeOf(room);
      const deleted = await pruneLog(link, { replica, members, logFolder }, options).finally(() => replica.close());
      return { ...deleted, sizeBefore, size: await link.sizeOf(room) };
    });
  }

  private async currentCopy(link: HostLink, host: Host, room: string): Promise<Replica> {
    if (!roomsOf(host).some(({ id }) => id === room))
      throw new Refusal('not_found', `There is no room "${room}" here.`);
    const replica = new Replica(room, {
      folder: join(hostPaths(this.folder).copies, room),
      engine: await loadEngine(this.runtimeFolder),
      maxBytes: MAX_COPY_BYTES,
      now: Date.now,
      assertOwner() {},
      log() {},
    });
    await replica.reconcile(link.roomLink(room));
    await replica.readUpTo(link.roomLink(room), Infinity);
    return replica;
  }

  /** One command at a time works on the host's files. */
  private async changing<Result>(action: (host: Host) => Promise<Result>): Promise<Result> {
    makePrivateFolder(this.folder);
    stampFormat(this.state);
    const retries = { retries: 600, minTimeout: 50, maxTimeout: 200 };
    const release = await lock(this.folder, { lockfilePath: join(this.folder, 'lock'), retries, onCompromised() {} });
    try {
      const account = `rooms_${randomBytes(16).toString('hex')}`;
      return await action(readHost(this.folder) ?? { account, ownToken: '', tokens: [] });
    } finally {
      await release();
    }
  }

  private connected<Result>(use: (link: HostLink, host: Host) => Promise<Result>): Promise<Result> {
    return this.changing(async (host) => {
      if (!(await runningPid(this.folder, host.listener)))
        throw new Refusal('server_stopped', 'The room server is not running.', action('startServer'));
      const link = await this.open(host).catch(async (error: unknown) => {
        // A command was killed between saving a change and having the server load it.
        if (this.transport.isDenial(error)) await this.apply(host);
        return this.untilAnswered(host, 0);
      });
      try {
        await openRooms(host, link);
        return await use(link, host);
      } finally {
        await link.close();
      }
    });
  }

  /** Saves `host`, and has a running server load it. False if none runs. */
  private async apply(host: Host): Promise<boolean> {
    const pid = await runningPid(this.folder, host.listener);
    if (!pid) {
      saveHost(this.folder, host);
      return false;
    }
    if (IS_WINDOWS) {
      const suggestion = 'Stop it, do this, and start it again.';
      throw new Refusal(
        'server_running',
        'On Windows, tokens cannot change while the server runs.',
        suggestion,
        action('stopServer'),
      );
    }
    const reload = () => {
      this.configure(host);
      process.kill(pid, 'SIGHUP');
      return this.untilAnswered(host, ANSWER_TIMEOUT_MS);
    };
    // In nats-server 2.9 a new account's imports work only from the reload after the one that added it.
    await (await reload()).close();
    await this.announce(host, await reload());
    return true;
  }

  /** The host's own key changes each time, so that a server that takes it has plainly loaded the rest. */
  private configure(host: Host): void {
    if (!host.listener) return;
    if (host.listener.tls) copyCertificate(this.folder, host.listener.tls);
    host.ownToken = this.transport.newToken();
    saveHost(this.folder, host);
    const ownKey = this.transport.publicKeyOf(host.ownToken) ?? '';
    replaceFile(hostPaths(this.folder).config, serverConfig(this.folder, host, host.listener, ownKey));
  }

  /** Makes the rooms that tokens name, and enters their members in the logs. */
  private async announce(host: Host, link: HostLink): Promise<void> {
    try {
      await openRooms(host, link);
      for (const { id: room } of roomsOf(host)) {
        const isNew = (await link.sizeOf(room)).records === 0;
        for (const token of host.tokens) {
          if (token.projectId !== room || (token.isAnnounced && !isNew)) continue;
          const change = { name: addressIn(room, token.agentName), role: token.role, named: true };
          await link.roomLink(room).append('log', writeRecord({ request: token.id, type: 'register', change }));
          token.isAnnounced = true;
        }
      }
      saveHost(this.folder, host);
    } finally {
      await link.close();
    }
  }

  private open({ listener, ownToken }: Host): Promise<HostLink> {
    return this.transport.openHost({ url: listener ? urlsOf(listener, true).url : '', token: ownToken });
  }

  private async untilAnswered(host: Host, timeoutMs: number, child?: ChildProcess, hasLog = true): Promise<HostLink> {
    const { log } = hostPaths(this.folder);
    for (const startedAt = performance.now(); ; await sleep(POLL_MS)) {
      try {
        return await this.open(host);
      } catch (error) {
        if (child && (child.exitCode ?? child.signalCode) !== null) {
          const lastWords = hasLog ? readFileSync(log, 'utf8').trim().split('\n').at(-1) : undefined;
          throw new Refusal('server_failed', 'nats-server did not start.').showing(lastWords);
        }
        if (performance.now() - startedAt > timeoutMs)
          throw new Refusal(
            'server_timeout',
            `The room server does not answer (${describeError(error)}).`,
            `See ${log}`,
          );
      }
    }
  }
}

/** Makes those that are missing, and opens any that a prune was killed in the middle of. */
async function openRooms(host: Host, link: HostLink): Promise<void> {
  for (const { id } of roomsOf(host)) {
    await link.createRoom(id);
    await link.reopenRoom(id);
  }
}

function roomsOf({ tokens }: Host): { id: string; name: string }[] {
  return [...new Set(tokens.map(({ projectId }) => projectId))].map((id) => ({
    id,
    name: tokens.findLast(({ projectId, projectName }) => projectId === id && projectName)?.projectName ?? id,
  }));
}
