import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import initSqlJs from 'sql.js';
import { onTestFinished } from 'vitest';
import { Bus } from '../../src/core/bus/bus';
import { introductionSchema } from '../../src/core/bus/agents/caller';
import { Notifier } from '../../src/core/bus/notifier';
import { AgentRegistry } from '../../src/core/bus/agents/registry';
import { followWork } from '../../src/core/bus/spend/currentWork';
import { stateFolder } from '../../src/core/storage/stateFolder';
import { Books } from '../../src/core/usage/books/books';
import * as priceTable from '../../src/core/usage/priceTable';
import { Prices } from '../../src/core/usage/prices';
import { Spending } from '../../src/core/usage/spending';
import { UnsavedFiles } from '../../src/core/workspace/unsaved';
import { parseInput } from '../../src/core/base/operation';
import { Rooms } from '../../src/core/bus/rooms/rooms';
import { loadSettings } from '../../src/core/settings/settingsFile';
import { OPERATIONS } from '../../src/hub/operations';

const engine = await initSqlJs();

/** The bus on real storage, with no processes and a clock that the test moves. */
export function coreBus(options) {
  const folder = mkdtempSync(join(tmpdir(), 'oracle-bus-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const clock = { now: Date.parse('2026-03-31T12:00:00Z') };
  const open = () => new Bus({ folder, engine, now: () => clock.now, assertOwner() {}, log() {}, ...options });
  const bus = open();
  const registry = new AgentRegistry(bus);
  const { settings } = loadSettings(join(folder, 'none.json'), {});
  const rooms = new Rooms(bus, registry, { folder: join(folder, 'rooms') });
  const prices = () => new Prices(priceTable, settings.prices);
  const books = new Books(stateFolder(folder), { engine, now: () => clock.now, assertOwner() {}, log() {} });
  const spending = new Spending(books, prices);
  followWork(bus, spending, () => {});
  onTestFinished(() => books.close());
  const services = {
    spending,
    rooms,
    bus,
    registry,
    notifier: new Notifier(bus, registry, new UnsavedFiles(join(folder, 'unsaved.json'), () => {}), rooms),
    settings: () => settings,
  };
  let ids = 0;

  function connect(role = 'agent', { project = '/shop', worktree = project, ...more } = {}) {
    const events = [];
    const introduction = introductionSchema.parse({
      role,
      instance: `instance${++ids}`,
      place: { project, worktree, root: worktree },
      ...more,
    });
    const caller = registry.connect(introduction, (event) => events.push(event));
    const call = async (name, input = {}, place = caller.place) => {
      caller.lastActiveAt = clock.now;
      const context = {
        ...services,
        caller,
        request: `request${++ids}`,
        ageMs: 0,
        place,
        signal: new AbortController().signal,
      };
      return OPERATIONS[name].run(context, parseInput(OPERATIONS[name].input, input));
    };
    return { caller, call, events, leave: () => registry.disconnect(caller) };
  }

  async function named(name, place) {
    const agent = connect('agent', place);
    await agent.call('register', { name });
    return agent;
  }

  return { ...services, clock, connect, named, reopen: open };
}
