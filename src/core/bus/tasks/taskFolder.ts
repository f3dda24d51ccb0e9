import type { BusContext } from '../context';
import type { BusScope } from '../scope';
import type { Task } from './task';
import { workOf } from './work';

/** The folder of the call, if it is the acting agent's own. A script, the person or a stand-in may be anywhere. */
export function ownFolder({ registry, caller }: BusContext, scope: BusScope, givenName?: string): string | undefined {
  const actor = scope.actor();
  const connection = registry.connectionOf(caller);
  return connection && (givenName ?? connection.name) === actor ? scope.place?.root : undefined;
}

/**
 * Where a task's work is done and its checks run. That is the worktree that we made for it, if there is one. Otherwise it is
 * `own`, the place of its assignee's own call, or else where the assignee last worked on it.
 */
export function taskFolderOf(
  { bus, registry }: BusContext,
  scope: BusScope,
  task: Task,
  own?: string,
): string | undefined {
  const { made, branch } = workOf(bus.sql, task);
  return (
    made?.folder ??
    own ??
    task.folder ??
    registry.placeOf(task.assignee ?? '')?.root ??
    branch?.worktree ??
    scope.place?.root
  );
}
