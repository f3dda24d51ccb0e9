import * as z from 'zod';
import { agentOperations } from '../core/bus/agentOperations';
import { claimOperations } from '../core/bus/claimOperations';
import type { BusContext } from '../core/bus/context';
import { historyOperations } from '../core/bus/historyOperations';
import { messageOperations } from '../core/bus/messageOperations';
import { roster } from '../core/bus/roster';
import { viewOperations } from '../core/bus/viewOperations';
import { wakeOperations } from '../core/bus/wakeOperations';
import { changeOperations } from '../core/changes/changeOperations';
import { runOperations } from '../core/commands/runOperations';
import { heldOperations } from '../core/context/heldOperations';
import { cacheOperations, type CacheContext } from '../core/files/cacheOperations';
import { unsavedOperations } from '../core/files/unsaved';
import { importOldData, importReports } from '../core/legacy/importer';
import { operationsOn } from '../core/operation';
import { mailRoutes } from '../core/rooms/mailRoutes';
import { roomOperations } from '../core/rooms/roomOperations';
import { sendRoutes } from '../core/rooms/sendRoutes';
import { taskRoutes } from '../core/rooms/taskRoutes';
import { savingsOperations } from '../core/savings/ledger';
import { searchOperations } from '../core/search/searchers';
import { FORMAT_VERSION } from '../core/storage/format';
import { taskOperations } from '../core/tasks/taskOperations';
import { voteOperations } from '../core/tasks/voteOperations';
import { VERSION } from '../core/version';
import type { Services } from './services';

const operation = operationsOn<
  Services & BusContext & CacheContext & { connections: () => number; stop: () => void }
>();

const hubOperations = {
  status: operation({
    input: z.object({}),
    run: ({ state, bus, rooms, connections }) => ({
      pid: process.pid,
      version: VERSION,
      format: FORMAT_VERSION,
      folder: state.root,
      uptimeSeconds: Math.round(process.uptime()),
      clients: connections() - 1,
      memoryBytes: process.memoryUsage.rss(),
      warnings: [...bus.warnings(), ...rooms.warnings()],
    }),
  }),

  /** What else goes on in a worktree. */
  around: operation({
    input: z.object({ worktree: z.string() }),
    run: (context, { worktree }) => ({
      cachedFiles: context.caches.of(context.cacheFolder, worktree).entries.size,
      agents: roster(context)
        .filter(({ state, project }) => state !== 'offline' && project === context.caller.place?.project)
        .map(({ name, state, branch }) => ({ name, state, branch })),
    }),
  }),

  importOldData: operation({
    input: z.object({ again: z.boolean().default(false) }),
    run: ({ bus, state, engine }, { again }) =>
      again ? importOldData(bus, state.home, engine, true) : importReports(bus),
  }),

  stop: operation({
    input: z.object({}),
    run({ stop }) {
      setImmediate(stop);
      return { pid: process.pid };
    },
  }),
};

/** All that a client can ask of the hub. */
export const OPERATIONS = {
  ...hubOperations,
  ...agentOperations,
  ...messageOperations,
  ...historyOperations,
  ...wakeOperations,
  ...claimOperations,
  ...viewOperations,
  ...heldOperations,
  ...unsavedOperations,
  ...taskOperations,
  ...voteOperations,
  ...cacheOperations,
  ...changeOperations,
  ...searchOperations,
  ...runOperations,
  ...savingsOperations,
  // These replace some of the above, and pass on to them whatever concerns no room.
  ...sendRoutes,
  ...mailRoutes,
  ...taskRoutes,
  ...roomOperations,
};
