import { clientFootprint } from '../clients/footprint';
import { describeError } from '../core/base/errors';
import { AgentRegistry } from '../core/bus/agents/registry';
import { Bus } from '../core/bus/bus';
import { runHousekeeping } from '../core/bus/housekeeping';
import { importOldData } from '../core/bus/legacy/importer';
import { describeImports } from '../core/bus/legacy/report';
import { Notifier } from '../core/bus/notifier';
import { Rooms } from '../core/bus/rooms/rooms';
import { loadTransport } from '../core/bus/rooms/transport';
import { followWork } from '../core/bus/spend/currentWork';
import { GONE_AFTER_MS, StallWatch } from '../core/bus/tasks/stalls';
import { Turns } from '../core/bus/turns';
import type { RunsUnderWay } from '../core/cache/commands/runOperations';
import { FileWriter } from '../core/cache/edits/fileWriter';
import { CoverageTokens } from '../core/cache/files/coverage';
import { loadDigest } from '../core/cache/files/digest';
import { FileCaches } from '../core/cache/files/fileCaches';
import { Searchers } from '../core/cache/search/searchers';
import { liveSettings } from '../core/settings/settingsFile';
import { loadEngine } from '../core/storage/engine';
import { stampFormat } from '../core/storage/format';
import type { StateFolder } from '../core/storage/stateFolder';
import { Books } from '../core/usage/books/books';
import { worktreeRecorder } from '../core/usage/knownWorktrees';
import { livePrices } from '../core/usage/prices';
import { Spending } from '../core/usage/spending';
import { UnsavedFiles } from '../core/workspace/unsaved';
import { runUpkeep } from './upkeep';

const HOUSEKEEPING_MS = 60_000;
const UPKEEP_MS = 3_600_000;

export type Services = Awaited<ReturnType<typeof openServices>>;

/** Opens all that the hub owns. */
export async function openServices(state: StateFolder, log: (message: string) => void, assertOwner: () => void) {
  const [engine, digest] = await Promise.all([loadEngine(__dirname), loadDigest()]);
  stampFormat(state);
  const now = () => Date.now();
  const settings = liveSettings(state.settings, {}, log);
  const bus = new Bus({ folder: state.bus, engine, now, assertOwner, log });
  const books = new Books(state, { engine, now, assertOwner, log });
  const registry = new AgentRegistry(bus);
  const unsaved = new UnsavedFiles(state.unsaved, log);
  const transport = () => loadTransport(__dirname);
  const rooms = new Rooms(bus, registry, { folder: state.rooms, engine, now, assertOwner, log, transport });
  const notifier = new Notifier(bus, registry, unsaved, rooms);
  const attempt = (action: () => void) => {
    try {
      action();
    } catch (error) {
      log(describeError(error));
    }
  };
  attempt(() => bus.reportNewDamage(books.newDamage));
  attempt(() => {
    const reports = importOldData(bus, state.home, engine);
    if (reports.length > 0) log(describeImports(reports));
  });
  const stalls = new StallWatch(bus, registry);
  // Not at once: agents that are still connecting again would be taken for gone.
  setInterval(() => {
    attempt(() => runHousekeeping({ bus, registry }));
    attempt(() => stalls.check());
  }, HOUSEKEEPING_MS).unref();
  registry.left.on((names) => setTimeout(() => attempt(() => stalls.check(names)), GONE_AFTER_MS + 100).unref());
  const caches = new FileCaches({ digest, settings, now, log });
  const spending = new Spending(books, livePrices(__dirname, settings));
  followWork(bus, spending, log);
  const writer = new FileWriter(state.changes, log);
  const coverage = new CoverageTokens(state.signingKey);
  const searchers = new Searchers(__dirname);
  const runs: RunsUnderWay = new Map();
  const cacheFolders = new Set([state.caches]);
  const upkeep = () => runUpkeep({ bus, registry, rooms, spending, state, caches, cacheFolders, log });
  // The first comes early, since a hub that is little used lives for only a few minutes.
  const scheduleUpkeep = (delayMs: number) =>
    setTimeout(() => void upkeep().then(() => scheduleUpkeep(UPKEEP_MS)), delayMs).unref();
  scheduleUpkeep(HOUSEKEEPING_MS);
  const flush = () => caches.flush();
  return {
    state,
    log,
    settings,
    engine,
    bus,
    registry,
    notifier,
    rooms,
    unsaved,
    caches,
    cacheFolders,
    upkeep,
    books,
    noteWorktree: worktreeRecorder(state.worktrees, log),
    spending,
    digest,
    writer,
    coverage,
    searchers,
    footprint: clientFootprint({}),
    runs,
    turns: new Turns(),
    assertOwner,
    flush,
  };
}
