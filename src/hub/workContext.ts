import { clientFootprint } from '../clients/footprint';
import { AgentCommands } from '../core/cache/commands/agentCommands';
import type { WorkContext } from '../core/work/context';
import type { HubClient } from './client';

/** For the person's own process, which no client's rules bind: the `oracle` command or the editor. */
export function personsWorkContext(
  hub: Pick<HubClient, 'call'>,
  given: Pick<WorkContext, 'env' | 'settings' | 'folder' | 'signal' | 'onProgress'>,
): WorkContext {
  const footprint = clientFootprint(given.env);
  const commands = new AgentCommands(given.env, () => given.settings, hub, footprint);
  return { ...given, hub, footprint, runnerFor: (folder) => commands.runnerFor(folder) };
}
