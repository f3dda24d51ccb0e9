import type { Command } from 'commander';
import { readJsonInput } from '../clients/claude/commandHooks';
import { statusLineUsage } from '../clients/claude/statusLine';
import { renderLiveUsage } from '../core/usage/contextGauge';
import { print } from './terminal';

export function addStatusLineCommand(program: Command): void {
  program
    .command('statusline')
    .description("For Claude Code's status line: the context's size, the spend and the time left on the cache")
    .action(async () => {
      const usage = statusLineUsage(await readJsonInput(process.stdin), Date.now());
      print(renderLiveUsage(usage) || 'no usage yet');
    });
}
