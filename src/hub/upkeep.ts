import { DAY_MS } from '../core/base/clock';
import { describeError } from '../core/base/errors';
import { forgetAgents } from '../core/bus/agents/expiry';
import type { BusContext } from '../core/bus/context';
import { hostPaths } from '../core/bus/roomHost/hostFile';
import { RESULT_LIFE_MS } from '../core/cache/commands/results';
import type { FileCaches } from '../core/cache/files/fileCaches';
import { removeExpiredFiles, removeTemporaries } from '../core/storage/expiredFiles';
import { cacheParts, type StateFolder } from '../core/storage/stateFolder';
import { KEPT_DAYS } from '../core/work/looseFiles';
import { WORKING_SET_LIFE_MS } from '../core/work/workingSets';
import { rotateOpenLog } from './log';

/** No write takes this long, so a temporary file of this age has lost its writer. */
const TEMPORARY_LIFE_MS = 3_600_000;

interface UpkeepServices extends Pick<BusContext, 'bus' | 'registry' | 'rooms' | 'spending'> {
  state: StateFolder;
  caches: FileCaches;
  /** Those that clients have named. */
  cacheFolders: Set<string>;
  log: (message: string) => void;
}

/** Clears away all that has expired. A step that fails is logged, and holds up no other. */
export async function runUpkeep(services: UpkeepServices): Promise<void> {
  const { bus, state, caches, cacheFolders, spending, log } = services;
  const now = bus.now();
  const steps: (() => unknown)[] = [
    ...[...cacheFolders].flatMap((folder) => [
      () => caches.removeAbandoned(folder),
      () => removeExpiredFiles(cacheParts(folder).runs, now - RESULT_LIFE_MS),
      () => removeExpiredFiles(cacheParts(folder).working, now - WORKING_SET_LIFE_MS),
    ]),
    ...[state.root, state.usage, state.changes, state.runtime].map(
      (folder) => () => removeTemporaries(folder, now - TEMPORARY_LIFE_MS),
    ),
    () => removeExpiredFiles(state.kept, now - KEPT_DAYS * DAY_MS),
    () => removeExpiredFiles(state.workerLogs, now - KEPT_DAYS * DAY_MS),
    () => rotateOpenLog(hostPaths(state.host).log),
    () => spending.removeExpired(),
    () => forgetAgents(services),
  ];
  for (const step of steps) {
    try {
      await step();
    } catch (error) {
      log(`Upkeep: ${describeError(error)}`);
    }
  }
}
