import { once } from 'node:events';
import type { Command } from 'commander';
import { describeImports } from '../core/bus/legacy/report';
import type { HubClient } from '../hub/client';
import { exportBus } from '../hub/exportBus';
import { callHub, withHub } from './connect';
import { jsonCommand } from './program';
import { print, show, type JsonOption } from './terminal';

export function addDataCommands(program: Command): void {
  program
    .command('export')
    .description('Write all messages, tasks and agents to standard output, as JSON lines')
    .action(() => withHub(printBus));

  jsonCommand(program, 'import', 'Show what was imported from the old Oracle messaging, which happens once by itself')
    .option('--again', 'look again, and add whatever the bus lacks')
    .action(async ({ again, json }: { again?: boolean } & JsonOption) => {
      const reports = await callHub('importOldData', { again });
      show({ json }, reports, () => describeImports(reports));
    });
}

async function printBus(hub: HubClient): Promise<void> {
  for await (const entries of exportBus(hub)) {
    for (const entry of entries) print(JSON.stringify(entry));
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
  }
}
