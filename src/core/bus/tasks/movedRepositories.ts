// Finds a repository's tasks again after its folder has been renamed or moved, by an id that lies in its git folder.

import { randomUUID } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { realPathOf, resolveFolder } from '../../base/paths';
import { REPOSITORY_SETTINGS } from '../../settings/schema';
import { changeSetting } from '../../settings/settingsFile';
import { readLine } from '../../workspace/head';
import { repairWorktrees } from '../../workspace/repairWorktrees';
import { sharedGitFolderOf, worktreesBeside } from '../../workspace/worktree';
import type { BusContext } from '../context';
import { afterMoves, type Move } from './moveRules';
import { taskCountsOf } from './taskCounts';

const idFileOf = (project: string) => join(sharedGitFolderOf(project), 'oracle-id');

const isRepository = (project: string) => existsSync(join(sharedGitFolderOf(project), 'HEAD'));

const knownIdOf = ({ bus }: BusContext, project: string) =>
  bus.sql.get<{ id: string }>('SELECT id FROM repositories WHERE project = ?', project)?.id;

/** For a repository that has tasks. One that cannot be written to is not followed. */
export function noteRepository(context: BusContext, project: string): void {
  try {
    if (!isRepository(project)) return;
    const id = readLine(idFileOf(project)) || randomUUID();
    if (id === knownIdOf(context, project)) return;
    writeFileSync(idFileOf(project), `${id}\n`);
    context.bus.commit('noteRepository', { project, id });
  } catch {
    // The caller's own step does not depend on it.
  }
}

/** A copy has the same id, so the repository has moved only if it is no longer where it was. */
export function followRepository(context: BusContext, project: string): void {
  const { bus } = context;
  if (knownIdOf(context, project)) return;
  try {
    const known = bus.sql.all<{ project: string }>(
      'SELECT project FROM repositories WHERE id = ?',
      readLine(idFileOf(project)),
    );
    const from = known.find((other) => !isRepository(other.project))?.project;
    if (from) move(context, { from, to: project });
  } catch {
    return; // The next call tries again.
  }
  if (taskCountsOf(bus.sql).some((group) => group.project === project)) noteRepository(context, project);
}

/** The record comes last, so that a kill before it only has the rest done again. */
function move({ bus, settings, state }: BusContext, { from, to }: Move): void {
  // The project of a submodule is in its superproject's git folder, and its checkout has moved with that.
  const topOf = (project: string) => project.replace(/[\\/]\.git[\\/]modules[\\/].*/, '');
  const beside = { from: worktreesBeside(from), to: worktreesBeside(to) };
  const moves = [{ from, to }, { from: topOf(from), to: topOf(to) }, ...(existsSync(beside.from) ? [] : [beside])];
  repairWorktrees(to, (path) => afterMoves(path, moves));
  for (const name of REPOSITORY_SETTINGS) {
    const values = Object.entries(settings()[name]);
    const isMoved = (folder: string) => realPathOf(resolveFolder(folder)) === from;
    if (values.some(([folder]) => isMoved(folder)))
      changeSetting(
        state.settings,
        name,
        Object.fromEntries(values.map(([folder, value]) => [isMoved(folder) ? to : folder, value])),
      );
  }
  bus.commit('moveRepository', { from, to, moves });
}
