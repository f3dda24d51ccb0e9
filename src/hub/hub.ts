import { chmodSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { compareVersions, validate } from 'compare-versions';
import { throttled } from '../core/base/emitter';
import { makePrivateFolder } from '../core/base/replaceFile';
import { VERSION } from '../core/base/version';
import { checkFormat } from '../core/storage/format';
import type { StateFolder } from '../core/storage/stateFolder';
import { Connection, type HubControl } from './connection';
import { fileLog } from './log';
import { takeOwnership } from './ownership';
import type { StopReason, ChangeTopic } from './protocol';
import { openServices, type Services } from './services';

const IDLE_EXIT_MS = 5 * 60_000;
/** Views are refreshed at most this often. */
const CHANGE_EVENT_MS = 50;

/** Serves the state folder until the process ends. False if another live hub already does. */
export async function runHub(state: StateFolder): Promise<boolean> {
  checkFormat(state);
  makePrivateFolder(state.root);
  chmodSync(state.root, 0o700);
  const log = fileLog(state.log);
  const connections = new Set<Connection>();
  let services: Services | undefined = undefined;

  // Clients that come while the state is loading wait on their sockets.
  const early: Socket[] = [];
  const server = createServer((socket) => {
    socket.on('error', () => socket.destroy());
    if (services) accept(socket, services);
    else early.push(socket);
  });
  const ownership = await takeOwnership(state.owners, server, () => exit('displaced'));
  if (!ownership) return false;

  function exit(reason: StopReason): never {
    if (ownership?.isHeld()) services?.flush();
    if (reason !== 'displaced') log(`Stopping (${reason}).`);
    ownership?.release();
    process.exit(0);
  }

  /** Tells the clients why first, so that they know whether to start another. */
  function stop(reason: StopReason): void {
    for (const connection of connections) connection.push({ type: 'stopping', reason });
    setTimeout(() => exit(reason), 20);
  }

  const idle = setTimeout(() => {
    if (services?.rooms.hasMailToSend()) idle.refresh();
    else if (connections.size === 0) exit('idle');
  }, IDLE_EXIT_MS);
  const control: HubControl = {
    connections: () => connections.size,
    stop: () => stop('asked'),
    stepDownFor(version, client) {
      const isNewer = validate(version) && compareVersions(version, VERSION) > 0;
      if (isNewer && connections.delete(client)) stop('superseded');
      return isNewer;
    },
  };

  function accept(socket: Socket, opened: Services): void {
    if (socket.destroyed) return;
    const connection = new Connection(socket, opened, control, ownership?.secret);
    connections.add(connection);
    socket.on('close', () => {
      connections.delete(connection);
      idle.refresh();
    });
  }

  const announce = (topic: ChangeTopic) =>
    throttled(() => {
      for (const connection of connections) if (connection.watches) connection.push({ type: 'changed', topic });
    }, CHANGE_EVENT_MS).request;

  // A client whose write is cut off by this sends it again, to the new owner.
  services = await openServices(state, log, () => {
    if (!ownership.isHeld()) exit('displaced');
  });
  services.caches.changed.on(announce('files'));
  const mailChanged = announce('messages');
  const tasksChanged = announce('tasks');
  const agentsChanged = announce('agents');
  services.bus.changed.on(({ tasks }) => {
    mailChanged();
    if (tasks) tasksChanged();
  });
  services.registry.changed.on(agentsChanged);
  services.rooms.changed.on(({ touched }) => {
    mailChanged();
    agentsChanged();
    if (touched?.tasks ?? true) tasksChanged();
  });
  for (const signal of ['SIGTERM', 'SIGINT'] as const) process.on(signal, () => stop('asked'));
  process.on('uncaughtExceptionMonitor', (error) => log(`Crashed: ${error.stack ?? error.message}`));
  for (const line of [`Agent Oracle ${VERSION} started on Node ${process.version}.`, ...services.bus.warnings()])
    log(line);
  for (const socket of early.splice(0)) accept(socket, services);
  return true;
}
