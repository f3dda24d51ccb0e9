import { clientFootprint } from '../clients/footprint';
import { AgentCommands } from '../core/cache/commands/agentCommands';
import type { WorkContext } from '../core/work/context';
import type { HubClient } from './client';

/** For the person's own process, which no client's rules bind: the `oracle` command or the editor. */
export function personsWorkContext(
  hub: Pick<HubClient, 'call'>,
  given: Pick<WorkContext, 'env' | 'settings' | 'folder' | 'signal' | 'onProgress' | 'forge'>,
): WorkContext {
  // A check or a git hook runs a worker's code.
  const env = { ...given.env, ORACLE_NOT_THE_USER: '1' };
  const footprint = clientFootprint(env);
  const commands = new AgentCommands(env, () => given.settings, hub, footprint);
  return { ...given, env, hub, footprint, runnerFor: (folder) => commands.runnerFor(folder) };
}
