import { resolve } from 'node:path';
import type { Command } from 'commander';
import { clientFootprint } from '../clients/footprint';
import { Refusal } from '../core/base/errors';
import { realPathOf } from '../core/base/paths';
import { MAX_WARMED_FILES, renderWarm, warm } from '../core/cache/files/warm';
import { Outliner } from '../core/cache/outline/outliner';
import { FileAccess } from '../core/workspace/access';
import { readBytes } from '../core/workspace/disk';
import { decode } from '../core/workspace/encoding';
import { expandPaths } from '../core/workspace/glob';
import { assertNoKeyIn, assertNotSecret } from '../core/workspace/secrets';
import { findWorktree } from '../core/workspace/worktree';
import { withHub } from './connect';
import { currentSettings } from './currentSettings';
import { asNumber } from './program';
import { print, printJson, progressBar, show, warn, type JsonOption } from './terminal';

const LISTING_TIMEOUT_MS = 60_000;

export function addFileCommands(program: Command): void {
  program
    .command('outline <file>')
    .description('Print each definition of a file, with its lines')
    .option('--json', 'print a JSON array')
    .action(async (file: string, options: JsonOption) => {
      const settings = currentSettings();
      const { bytes } = readBytes(file, file);
      assertNotSecret([realPathOf(resolve(file))], file, settings, clientFootprint(process.env));
      assertNoKeyIn(bytes, file, settings);
      const text = decode(bytes, settings.encoding, file)?.text;
      if (text === undefined) throw new Refusal('binary', `${file} is a binary file.`);
      const outliner = new Outliner(__dirname);
      const request = { name: file, text, maxChars: Infinity };
      if (!options.json) return print((await outliner.ask('outline', request)).content);
      const { definitions, caveat } = await outliner.ask('definitions', request);
      if (caveat) warn(caveat);
      const fields = definitions.map(({ name, qualifiedName, signature, depth, start, end }) => ({
        name,
        qualifiedName,
        signature,
        depth,
        start,
        end,
      }));
      printJson(fields);
    });

  program
    .command('warm [paths...]')
    .description('Cache files, folders or globs of this project (default: this folder)')
    .option('--max-files <count>', 'the most to cache', asNumber, MAX_WARMED_FILES)
    .option('--json', 'print JSON')
    .action(async (paths: string[], options: { maxFiles: number } & JsonOption) => {
      const { maxFiles } = options;
      if (!Number.isInteger(maxFiles) || maxFiles < 1 || maxFiles > MAX_WARMED_FILES) {
        throw new Refusal('invalid_argument', `--max-files must be from 1 to ${MAX_WARMED_FILES}.`);
      }
      const here = realPathOf(process.cwd());
      const settings = currentSettings();
      const footprint = clientFootprint(process.env);
      const access = new FileAccess({ env: process.env, roots: [here, findWorktree(here)], settings, footprint });
      const found = await expandPaths(access, paths.length > 0 ? paths : ['.'], {
        runtimeFolder: __dirname,
        env: process.env,
        footprint,
        timeoutMs: LISTING_TIMEOUT_MS,
      });
      const bar = progressBar('Warming');
      const result = await withHub((hub) =>
        warm(found, {
          maxFiles,
          hub,
          onProgress: (done, total) => bar.update(done, total),
          isStopped: () => false,
        }),
      );
      bar.finish();
      show(options, result, () => renderWarm(result));
      if (result.warmed + result.already_current === 0) process.exitCode = 1;
    });
}
