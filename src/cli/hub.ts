import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { Refusal } from '../core/base/errors';
import { count, formatAge, formatBytes } from '../core/base/text';
import { VERSION } from '../core/base/version';
import { measureStored, type StoredKind } from '../core/storage/diskUsage';
import { findCacheFolder, findStateFolder } from '../core/storage/stateFolder';
import { isStopped, type HubClient } from '../hub/client';
import { reachOwner } from '../hub/owners';
import type { ResultOf } from '../hub/protocol';
import { withHub } from './connect';
import { jsonCommand } from './program';
import { print, show, type JsonOption } from './terminal';

const TIMEOUT_MS = 5000;

/** Undefined if no hub runs. Never starts one. */
async function askIfRunning<Result>(ask: (hub: HubClient) => Promise<Result>) {
  try {
    return await withHub(ask, { passive: true });
  } catch (error) {
    if (isStopped(error)) return undefined;
    throw error;
  }
}

export function addHubCommands(program: Command): void {
  const hub = program
    .command('hub')
    .description('Show or stop the background process that keeps messages, tasks and caches');

  jsonCommand(hub, 'status', 'Say whether the hub runs, and what is stored. It starts nothing').action(
    async (options: JsonOption) => {
      const status = await askIfRunning((hub) => hub.call('status', {}, { timeoutMs: TIMEOUT_MS }));
      const stored = measureStored(findStateFolder(process.env), findCacheFolder(process.env));
      show(options, { running: status !== undefined, pid: null, version: null, ...status, stored }, () => {
        if (!status)
          return ['The hub is not running. It starts when it is needed.', ...describeStored(stored)].join('\n');
        const facts = [
          `up ${formatAge(status.uptimeSeconds * 1000)}`,
          count(status.clients, 'client'),
          formatBytes(status.memoryBytes),
        ];
        const warnings = status.warnings.map((warning) => `Warning: ${warning}`);
        return [
          `Hub ${status.version} is running: pid ${status.pid}, ${facts.join(', ')}.`,
          `State: ${status.folder}`,
          status.version === VERSION ? describeBus(status.bus) : `This command is of ${VERSION}.`,
          ...describeStored(stored),
          ...warnings,
        ].join('\n');
      });
    },
  );

  hub
    .command('stop')
    .description('Stop the hub. The next call that needs it starts it again')
    .action(async () => {
      const stopping = await askIfRunning((hub) => hub.call('stop', {}, { timeoutMs: TIMEOUT_MS }));
      if (stopping) await untilGone(stopping.pid);
      print(stopping ? `Stopped the hub (pid ${stopping.pid}).` : 'The hub is not running.');
    });
}

function describeBus(bus: ResultOf<'status'>['bus']): string {
  const parts = [count(bus.messages, 'message'), count(bus.tasks, 'task'), count(bus.agents, 'agent')];
  return `Bus: ${parts.join(', ')}, ${formatBytes(bus.bytes)} in memory.`;
}

function describeStored(stored: StoredKind[]): string[] {
  const rows = stored
    .filter(({ bytes }) => bytes > 0)
    .map(({ kind, bytes, description }) => `  ${kind.padEnd(8)}${formatBytes(bytes).padStart(10)}  ${description}`);
  const total = stored.reduce((sum, { bytes }) => sum + bytes, 0);
  return rows.length > 0 ? [`On disk: ${formatBytes(total)}`, ...rows] : [];
}

async function untilGone(pid: number): Promise<void> {
  for (const deadline = performance.now() + TIMEOUT_MS; performance.now() < deadline; await sleep(20)) {
    const owner = await reachOwner(findStateFolder(process.env).owners);
    owner.socket?.destroy();
    if (owner.pid !== pid) return;
  }
  throw new Refusal('hub_timeout', `The hub (process ${pid}) has not stopped yet.`);
}
