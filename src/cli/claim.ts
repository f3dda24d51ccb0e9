import { resolve } from 'node:path';
import type { Command } from 'commander';
import { realPathOf } from '../core/base/paths';
import { renderClaims } from '../core/bus/render';
import { withHub } from './connect';
import { show, type JsonOption } from './terminal';

export function addClaimCommand(program: Command): void {
  program
    .command('claim [paths...]')
    .description(
      "Tell agents that you are working on these files, folders or globs. With none, list this project's claims",
    )
    .option('-a, --agent <name>', 'who claims (default: you)')
    .option('--note <text>', 'why')
    .option('--release', 'give them up; with no paths, all of yours')
    .option('--json', 'print JSON')
    .action(
      async (
        given: string[],
        { json, ...options }: { agent?: string; note?: string; release?: boolean } & JsonOption,
      ) => {
        const paths = given.map((path) => realPathOf(resolve(path)));
        const outcome = await withHub((hub) => hub.call('claim', { paths, ...options }));
        show({ json }, outcome, () => renderClaims(outcome));
      },
    );
}
