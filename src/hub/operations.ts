import * as z from 'zod';
import { operationsOn } from '../core/base/operation';
import { VERSION } from '../core/base/version';
import { agentOperations } from '../core/bus/agents/agentOperations';
import { describeAgent, rosterRows } from '../core/bus/agents/roster';
import { claimOperations } from '../core/bus/claims/claimOperations';
import type { BusContext } from '../core/bus/context';
import { exportOperations } from '../core/bus/exportOperations';
import { importOldData, importReports } from '../core/bus/legacy/importer';
import { cleanupOperations } from '../core/bus/messages/cleanupOperations';
import { historyOperations } from '../core/bus/messages/historyOperations';
import { messageOperations } from '../core/bus/messages/messageOperations';
import { countMessages } from '../core/bus/messages/messages';
import { wakeOperations } from '../core/bus/messages/wakeOperations';
import { roomOperations } from '../core/bus/rooms/roomOperations';
import { spendOperations } from '../core/bus/spend/spendOperations';
import { forgeOperations } from '../core/bus/tasks/forgeOperations';
import { jobOperations } from '../core/bus/tasks/jobOperations';
import { statusOperations } from '../core/bus/tasks/needs';
import { mergeOperations } from '../core/bus/tasks/mergeOperations';
import { pruneOperations } from '../core/bus/tasks/pruneOperations';
import { reviewOperations } from '../core/bus/tasks/reviewOperations';
import { countTasks } from '../core/bus/tasks/taskCounts';
import { taskOperations } from '../core/bus/tasks/taskOperations';
import { verdictOperations } from '../core/bus/tasks/verdictOperations';
import { voteOperations } from '../core/bus/tasks/voteOperations';
import { workOperations } from '../core/bus/tasks/workOperations';
import { turnOperations } from '../core/bus/turns';
import { viewOperations } from '../core/bus/viewOperations';
import { runOperations } from '../core/cache/commands/runOperations';
import { changeOperations } from '../core/cache/edits/changeOperations';
import { cacheOperations, type CacheContext } from '../core/cache/files/cacheOperations';
import { searchOperations } from '../core/cache/search/searchers';
import { FORMAT_VERSION } from '../core/storage/format';
import { savingsOperations } from '../core/usage/ledger';
import { planOperations } from '../core/usage/planOperations';
import { heldOperations } from '../core/work/heldOperations';
import { unsavedOperations } from '../core/workspace/unsaved';
import type { Services } from './services';

const operation = operationsOn<
  Services & BusContext & CacheContext & { connections: () => number; stop: () => void }
>();

const hubOperations = {
  status: operation({
    input: z.object({}),
    run: ({ state, bus, books, rooms, connections }) => ({
      pid: process.pid,
      version: VERSION,
      format: FORMAT_VERSION,
      folder: state.root,
      uptimeSeconds: Math.round(process.uptime()),
      clients: connections() - 1,
      memoryBytes: process.memoryUsage.rss(),
      bus: {
        bytes: bus.sql.usedBytes(),
        messages: countMessages(bus.sql),
        tasks: countTasks(bus.sql),
        agents: bus.sql.number('SELECT count(*) FROM agents'),
      },
      warnings: [...bus.warnings(), ...books.warnings(), ...rooms.warnings()],
    }),
  }),

  /** What else goes on in a worktree. */
  around: operation({
    input: z.object({ worktree: z.string() }),
    run: (context, { worktree }) => ({
      cachedFiles: context.caches.of(context.cacheFolder, worktree).entries.size,
      agents: rosterRows(context)
        .filter(({ name, project }) => context.registry.holderOf(name) && project === context.place?.project)
        .map((row) => describeAgent(context, row))
        .map(({ name, state, branch }) => ({ name, state, branch })),
    }),
  }),

  importOldData: operation({
    input: z.object({ again: z.boolean().default(false) }),
    run: ({ bus, state, engine }, { again }) =>
      again ? importOldData(bus, state.home, engine, true) : importReports(bus),
  }),

  /** What the hub does each hour, now. */
  upkeep: operation({ input: z.object({}), run: ({ upkeep }) => upkeep() }),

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
  ...cleanupOperations,
  ...exportOperations,
  ...wakeOperations,
  ...claimOperations,
  ...viewOperations,
  ...heldOperations,
  ...unsavedOperations,
  ...taskOperations,
  ...reviewOperations,
  ...workOperations,
  ...mergeOperations,
  ...verdictOperations,
  ...forgeOperations,
  ...jobOperations,
  ...statusOperations,
  ...pruneOperations,
  ...turnOperations,
  ...voteOperations,
  ...roomOperations,
  ...cacheOperations,
  ...changeOperations,
  ...searchOperations,
  ...runOperations,
  ...savingsOperations,
  ...planOperations,
  ...spendOperations,
};
