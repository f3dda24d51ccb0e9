import type { Environment } from '../base/environment';
import { realPathOf, resolveFolder } from '../base/paths';
import type { REPOSITORY_SETTINGS, Settings } from '../settings/schema';
import { changeSetting } from '../settings/settingsFile';
import { findStateFolder } from '../storage/stateFolder';
import { projectAt } from '../workspace/worktree';

/** A project's value in a setting that has one for each repository. Any checkout of the repository may name it. */
export function valueFor<Value>(setting: Record<string, Value>, project: string): Value | undefined {
  return Object.entries(setting).findLast(([folder]) => projectAt(realPathOf(resolveFolder(folder))) === project)?.[1];
}

export function rememberFor<Name extends (typeof REPOSITORY_SETTINGS)[number]>(
  env: Environment,
  settings: Settings,
  name: Name,
  project: string,
  value: Settings[Name][string],
): void {
  changeSetting(findStateFolder(env).settings, name, { ...settings[name], [project]: value });
}
