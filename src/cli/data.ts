import { once } from 'node:events';
import type { Command } from 'commander';
import { describeImports } from '../core/bus/legacy/report';
import { callHub, withHub } from './connect';
import { jsonCommand } from './program';
import { print, show, type JsonOption } from './terminal';

export function addDataCommands(program: Command): void {
  program
    .command('export')
    .description('Write the whole bus to standard output, as JSON lines')
    .action(() =>
      withHub(async (hub) => {
        for (let after: number | undefined = 0; after !== undefined;) {
          const page: { entries: object[]; next?: number } = await hub.call('exportBus', { after });
          for (const entry of page.entries) print(JSON.stringify(entry));
          if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
          after = page.next;
        }
      }),
    );

  jsonCommand(program, 'import', 'Show what was imported from the old Oracle messaging, which happens once by itself')
    .option('--again', 'look again, and add whatever the bus lacks')
    .action(async ({ again, json }: { again?: boolean } & JsonOption) => {
      const reports = await callHub('importOldData', { again });
      show({ json }, reports, () => describeImports(reports));
    });
}
