import type { Command } from 'commander';
import * as z from 'zod';
import { clientFootprint } from '../clients/footprint';
import { parseLabelled } from '../core/base/operation';
import { realPathOf } from '../core/base/paths';
import { Runner } from '../core/cache/commands/runner';
import { describeEnd, tallyRun } from '../core/cache/commands/runReport';
import { savingsReport } from '../core/usage/report';
import { localDay } from '../core/usage/tally';
import { findWorktree } from '../core/workspace/worktree';
import { callHub, withHub } from './connect';
import { currentSettings } from './currentSettings';
import { asNumber, jsonCommand } from './program';
import { interruption, print, show, warn, type JsonOption } from './terminal';

const asSeconds = (text: string) => parseLabelled('--timeout', z.number().positive(), asNumber(text));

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
        const settings = currentSettings();
        const runner = new Runner(findWorktree(folder), process.env, () => settings, hub, clientFootprint(process.env));
        const outcome = await runner.run(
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

  jsonCommand(program, 'stats', 'Estimate the tokens that shorter tool results have saved').action(
    async (options: JsonOption) => {
      const { lifetime, sessions } = await callHub('savings', {});
      const [latest = {}, ...recent] = sessions.map(({ tally }) => tally);
      const { data, text } = savingsReport('Latest session', latest, recent, lifetime);
      show(options, data, () => text);
    },
  );
}
