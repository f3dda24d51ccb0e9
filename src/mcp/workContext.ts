import type { WorkContext } from '../core/work/context';
import { assertCommandAllowed } from '../core/workspace/permissions';
import { findPlace, findProjectRoot } from '../core/workspace/worktree';
import type { HubClient } from '../hub/client';
import type { Endpoint } from './endpoint';

/** For work on a task's files, at the place of a conversation and under its client's rules. */
export async function workContextAt(
  endpoint: Endpoint,
  subagent: string | undefined,
  signal: AbortSignal,
): Promise<WorkContext> {
  const { env, footprint, commands, places } = endpoint;
  const access = await endpoint.accessAt(places.folderOf(subagent));
  return {
    hub: hubAt(endpoint, access.base),
    env,
    settings: endpoint.settings(),
    footprint,
    signal,
    folder: findProjectRoot(access.base),
    runnerFor: (folder) => commands.runnerFor(folder),
    assertAllowed: (words) => assertCommandAllowed(access.rules, words),
    mayRead: (path) => access.mayRead(path),
  };
}

export function hubAt({ hub }: Endpoint, base: string): Pick<HubClient, 'call'> {
  return { call: (name, input, options) => hub.call(name, input, { ...options, place: findPlace(base) }) };
}
