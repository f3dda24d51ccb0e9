import { existsSync } from 'node:fs';
import { basename, dirname, isAbsolute } from 'node:path';
import type { Environment } from '../core/base/environment';
import { groupBy } from '../core/base/groupBy';
import { ancestorsOf, realPathOf, resolveFolder } from '../core/base/paths';
import { loadSettings } from '../core/settings/settingsFile';
import type { StateFolder } from '../core/storage/stateFolder';
import { readKnownWorktrees } from '../core/usage/knownWorktrees';
import type { ConversationUsage } from '../core/usage/requests';
import { followed } from './rules';
import { projectOfFolder } from './transcriptFiles';

/** Gives each conversation in a worktree that is gone to that worktree's repository. */
export function placeRemovedWorktrees(conversations: ConversationUsage[], state: StateFolder, env: Environment): void {
  const byFolder = [...groupBy(conversations, ({ folder }) => folder)];
  const gone = byFolder.filter(([folder]) => isAbsolute(folder) && !existsSync(folder));
  if (gone.length === 0) return;
  const { projects } = readKnownWorktrees(state.worktrees);
  const { worktreeFolder } = loadSettings(state.settings, env).settings;
  const shared = worktreeFolder && realPathOf(resolveFolder(worktreeFolder));
  const candidates = new Set([
    projectOfFolder(process.cwd()),
    ...projects.values(),
    ...conversations.map(({ project }) => project),
  ]);

  /** Tasks' worktrees are in a folder that has the name of their repository, which must then be the only one of that name. */
  function byName(folder: string): string | undefined {
    const named = [...candidates].filter((project) => basename(project) === basename(folder) && existsSync(project));
    return named.length === 1 ? named[0] : undefined;
  }

  for (const [folder, own] of gone) {
    // A transcript may name any folder, such as one of another user's.
    const project = ancestorsOf(followed(folder))
      .map((at) => projects.get(at) ?? (dirname(at) === shared ? byName(at) : undefined))
      .find(Boolean);
    if (project) for (const conversation of own) conversation.project = project;
  }
}
