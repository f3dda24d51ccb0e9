import type { Command } from 'commander';
import * as z from 'zod';
import { clientFootprint } from '../clients/footprint';
import { parseInput } from '../core/base/operation';
import { realPathOf } from '../core/base/paths';
import { Runner } from '../core/cache/commands/runner';
import { describeEnd, tallyRun } from '../core/cache/commands/runReport';
import { savingsReport } from '../core/usage/report';
import { localDay } from '../core/usage/tally';
import { findWorktree } from '../core/workspace/worktree';
import type { HubClient } from '../hub/client';
import { withHub } from './connect';
import { currentSettings } from './currentSettings';
import { asNumber } from './program';
import { print, show, warn, type JsonOption } from './terminal';

const asSeconds = (text: string) =>
  parseInput(z.object({ '--timeout': z.number().positive() }), { '--timeout': asNumber(text) })['--timeout'];

export function addProjectCommands(program: Command): void {
  program
    .command('run')
    .description(
      "Run an allowlisted command here, or reuse its pass if the project is unchanged. Exits with the command's code",
    )
    .argument('<command...>', 'after --, the command and its arguments')
    .option('--force', 'run it anyway')
    .option('--timeout <seconds>', 'end it after this long', asSeconds)
    .action((words: string[], { force, timeout }: { force?: boolean; timeout?: number }) =>
      withHub(async (hub) => {
        const folder = realPathOf(process.cwd());
        const onOutput = (chunk: Buffer, stream: 'stdout' | 'stderr') => void process[stream].write(chunk);
        const outcome = await runnerIn(folder, hub).run(
          { words, folder },
          { force, timeoutSeconds: timeout, onOutput, signal: interruption() },
        );
        if (outcome.source !== 'ran') print(outcome.output);
        warn(`oracle: ${describeEnd(outcome)}`);
        process.exitCode = outcome.exitCode;
        // A person's terminal costs no tokens.
        const tally = { ...tallyRun(outcome), 'tokens.commands': undefined };
        await hub.call('addSavings', { day: localDay(new Date()), tally }, { timeoutMs: 1000 }).catch(() => undefined);
      }),
    );

  program
    .command('stats')
    .description('Estimate the tokens that shorter tool results have saved')
    .option('--json', 'print JSON')
    .action(async (options: JsonOption) => {
      const { lifetime, sessions } = await withHub((hub) => hub.call('savings', {}));
      const [latest = {}, ...recent] = sessions.map(({ tally }) => tally);
      const { data, text } = savingsReport('Latest session', latest, recent, lifetime);
      show(options, data, () => text);
    });
}

export function runnerIn(folder: string, hub: HubClient): Runner {
  const settings = currentSettings();
  return new Runner(findWorktree(folder), process.env, () => settings, hub, clientFootprint(process.env));
}

/** The command has a process group of its own, so the terminal's Ctrl-C reaches it only through us. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.once(name, () => controller.abort());
  return controller.signal;
}
