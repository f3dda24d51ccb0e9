import { once } from 'node:events';
import type { Command } from 'commander';
import { describeImports } from '../core/bus/legacy/report';
import type { HubClient } from '../hub/client';
import type { ResultOf } from '../hub/protocol';
import { callHub, withHub } from './connect';
import { jsonCommand } from './program';
import { print, show, type JsonOption } from './terminal';

const TASKS_PER_CALL = 200;

export function addDataCommands(program: Command): void {
  program
    .command('export')
    .description('Write all messages, tasks and agents to standard output, as JSON lines')
    .action(() => withHub(exportBus));

  jsonCommand(program, 'import', 'Show what was imported from the old Oracle messaging, which happens once by itself')
    .option('--again', 'look again, and add whatever the bus lacks')
    .action(async ({ again, json }: { again?: boolean } & JsonOption) => {
      const reports = await callHub('importOldData', { again });
      show({ json }, reports, () => describeImports(reports));
    });
}

async function exportBus(hub: HubClient): Promise<void> {
  for (let after: number | undefined = 0; after !== undefined;) {
    const {
      entries,
      taskRows = [],
      next,
    }: ResultOf<'exportBus'> = await hub.call('exportBus', { after, tasksApart: true });
    await printLines(entries.filter(({ type }) => type === 'agent'));
    while (taskRows.length > 0)
      await printLines(await hub.call('exportTasks', { rows: taskRows.splice(0, TASKS_PER_CALL) }));
    await printLines(entries.filter(({ type }) => type !== 'agent'));
    after = next;
  }
}

async function printLines(entries: object[]): Promise<void> {
  for (const entry of entries) print(JSON.stringify(entry));
  if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
}
