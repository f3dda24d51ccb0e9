// What makes a new worktree able to run the project's checks.

import { constants, cpSync, existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Environment } from '../base/environment';
import { Refusal } from '../base/errors';
import { realPathOf, resolveFolder } from '../base/paths';
import { condense, OutputBuffer } from '../cache/commands/output';
import type { Settings } from '../settings/schema';
import { changeSetting } from '../settings/settingsFile';
import { findStateFolder } from '../storage/stateFolder';
import { withoutGitLocation } from '../workspace/git';
import { environmentFor } from '../workspace/programs';
import type { Repository } from '../workspace/repository';
import { runProcess } from '../workspace/runProcess';
import { ignoredAmong } from '../workspace/workingTree';
import { findPlace } from '../workspace/worktree';
import type { WorkContext } from './context';

const INCLUDE_FILE = '.worktreeinclude';
const TIMEOUT_MS = 30 * 60_000;
const MAX_OUTPUT_CHARS = 3000;

/** By lockfile. Of each group, the first that is there counts. */
const INSTALLERS: Record<string, string>[] = [
  { '.gitmodules': 'git submodule update --init --recursive' },
  {
    'pnpm-lock.yaml': 'pnpm install --frozen-lockfile',
    'yarn.lock': 'yarn install --frozen-lockfile',
    'bun.lock': 'bun install --frozen-lockfile',
    'bun.lockb': 'bun install --frozen-lockfile',
    'package-lock.json': 'npm ci',
  },
  {
    'uv.lock': 'uv sync --frozen',
    'poetry.lock': 'poetry install',
    'pdm.lock': 'pdm sync',
    'Pipfile.lock': 'pipenv sync --dev',
  },
  { 'Gemfile.lock': 'bundle install' },
  { 'composer.lock': 'composer install' },
];

export const isLockfile = (path: string): boolean => INSTALLERS.some((group) => Object.hasOwn(group, basename(path)));

export function suggestSetup(checkout: string): string | undefined {
  const commands = INSTALLERS.flatMap(
    (group) => Object.entries(group).find(([name]) => existsSync(join(checkout, name)))?.[1] ?? [],
  );
  return commands.join(' && ') || undefined;
}

/** Undefined if the user has never said, and empty if they want none. */
export const setupOf = ({ worktreeSetup }: Settings, project: string): string | undefined =>
  Object.entries(worktreeSetup).findLast(([folder]) => realPathOf(resolveFolder(folder)) === project)?.[1];

export function rememberSetup(env: Environment, { worktreeSetup }: Settings, checkout: string, command: string): void {
  changeSetting(findStateFolder(env).settings, 'worktreeSetup', {
    ...worktreeSetup,
    [findPlace(checkout).project]: command,
  });
}

export async function runSetup(
  { env, signal, onProgress }: WorkContext,
  command: string,
  worktree: string,
): Promise<void> {
  onProgress?.(`Running ${command}`);
  const output = new OutputBuffer();
  const { exitCode, stoppedBy } = await runProcess(command, [], {
    cwd: worktree,
    env: environmentFor(withoutGitLocation(env), worktree, worktree),
    timeoutMs: TIMEOUT_MS,
    signal,
    shell: true,
    isGuarded: true,
    onOutput: (chunk) => output.add(chunk),
  });
  if (exitCode === 0 && !stoppedBy) return;
  const end = stoppedBy ? 'was stopped' : `failed with exit ${exitCode}`;
  const { text } = condense(output.text(), MAX_OUTPUT_CHARS);
  throw new Refusal(
    'setup_failed',
    `The set-up command ${end}: ${command}`,
    `\n${text}\nMend it, or give another. The one that is remembered is in the "worktreeSetup" setting.`,
  );
}

/** Copies the ignored files that `.worktreeinclude` names. One that the worktree does not ignore would be committed there. */
export async function copyIncluded(
  checkout: Repository,
  worktree: string,
): Promise<{ copied: string[]; skipped: string[] }> {
  const hasList = existsSync(join(checkout.folder, INCLUDE_FILE));
  const named = hasList
    ? await checkout.list(['ls-files', '-z', '--others', '--ignored', `--exclude-from=${INCLUDE_FILE}`])
    : [];
  const ignored = await ignoredAmong(
    checkout,
    named.filter((path) => !path.endsWith('/')),
  );
  const copied = new Set(await ignoredAmong(checkout.at(worktree), ignored));
  for (const path of copied)
    cpSync(join(checkout.folder, path), join(worktree, path), {
      force: false,
      verbatimSymlinks: true,
      mode: constants.COPYFILE_FICLONE,
    });
  return { copied: [...copied], skipped: ignored.filter((path) => !copied.has(path)) };
}
