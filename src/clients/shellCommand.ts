// The `oracle` command for shells outside the editor. It runs the copy in the state folder, which outlives an update.
import { lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../core/base/environment';
import { Refusal } from '../core/base/errors';
import { resolveFolder } from '../core/base/paths';
import { IS_WINDOWS } from '../core/base/platform';
import { makePrivateFolder } from '../core/base/replaceFile';
import { findStateFolder } from '../core/storage/stateFolder';
import { isRuntimeNewer, runtimeFiles, writeWhereDifferent } from './runtime';
import { isShim, shimFiles, shimPaths } from './shims';

/** The user's own folder that is on PATH as most systems come, so that no profile and no registry has to be edited. */
export const shellCommandFolder = (env: Environment): string =>
  IS_WINDOWS
    ? join(env.LOCALAPPDATA ?? resolveFolder('~/AppData/Local'), 'Microsoft', 'WindowsApps')
    : resolveFolder('~/.local/bin');

const installedShims = (env: Environment) => shimPaths(shellCommandFolder(env)).filter(isShim);

export const hasShellCommand = (env: Environment): boolean => installedShims(env).length > 0;

/** Installs it, or brings it up to date. */
export function installShellCommand(env: Environment): void {
  const folder = shellCommandFolder(env);
  const foreign = shimPaths(folder).find((path) => lstatSync(path, { throwIfNoEntry: false }) && !isShim(path));
  if (foreign)
    throw new Refusal('in_the_way', `${foreign} is not from this extension.`, 'Nothing was changed. Move it first.');
  const { runtime } = findStateFolder(env);
  makePrivateFolder(runtime);
  if (!isRuntimeNewer(runtime)) writeWhereDifferent(runtimeFiles(runtime));
  writeWhereDifferent(shimFiles(folder, runtime, env));
}

/** False if there was none of ours. */
export function removeShellCommand(env: Environment): boolean {
  const shims = installedShims(env);
  for (const path of shims) rmSync(path);
  return shims.length > 0;
}
