import { resolve } from 'node:path';
import type { Command } from 'commander';
import { realPathOf } from '../core/base/paths';
import { renderClaims } from '../core/bus/render';
import type { InputOf } from '../hub/protocol';
import { callHub } from './connect';
import { jsonCommand } from './program';
import { show, type JsonOption } from './terminal';

type ClaimOptions = Omit<InputOf<'claim'>, 'paths'> & JsonOption;

export function addClaimCommand(program: Command): void {
  jsonCommand(
    program,
    'claim [paths...]',
    "Tell agents that you are working on these files, folders or globs. With none, list this project's claims",
  )
    .option('-a, --agent <name>', 'who claims (default: you)')
    .option('--note <text>', 'why')
    .option('--release', 'give them up; with no paths, all of yours')
    .action(async (given: string[], { json, ...options }: ClaimOptions) => {
      const outcome = await callHub('claim', { ...options, paths: given.map((path) => realPathOf(resolve(path))) });
      show({ json }, outcome, () => renderClaims(outcome));
    });
}
