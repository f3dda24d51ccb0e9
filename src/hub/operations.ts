import * as z from 'zod';
import { agentOperations } from '../core/bus/agentOperations';
import { claimOperations } from '../core/bus/claimOperations';
import { historyOperations } from '../core/bus/historyOperations';
import { messageOperations } from '../core/bus/messageOperations';
import { wakeOperations } from '../core/bus/wakeOperations';
import { changeOperations } from '../core/changes/changeOperations';
import { cacheOperations } from '../core/files/cacheOperations';
import { importOldData, importReports } from '../core/legacy/importer';
import { operationsOn } from '../core/operation';
import { savingsOperations } from '../core/savings/ledger';
import { searchOperations } from '../core/search/searchers';
import { FORMAT_VERSION } from '../core/storage/format';
import { VERSION } from '../core/version';
import type { Services } from './services';

const operation = operationsOn<Services & { connections: () => number; stop: () => void }>();

const hubOperations = {
  status: operation({
    input: z.object({}),
    run: ({ state, bus, connections }) => ({
      pid: process.pid,
      version: VERSION,
      format: FORMAT_VERSION,
      folder: state.root,
      uptimeSeconds: Math.round(process.uptime()),
      clients: connections() - 1,
      memoryBytes: process.memoryUsage.rss(),
      warnings: bus.warnings(),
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
  ...cacheOperations,
  ...changeOperations,
  ...searchOperations,
  ...savingsOperations,
};
