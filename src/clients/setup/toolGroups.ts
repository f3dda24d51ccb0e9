import type { Environment } from '../../core/base/environment';
import { splitCommaList } from '../../core/base/operation';
import { formatNumber } from '../../core/base/text';
import type { Settings } from '../../core/settings/schema';
import { loadSettings } from '../../core/settings/settingsFile';
import { findStateFolder } from '../../core/storage/stateFolder';
import catalogue from '../catalogue.generated.json';
import type { ClientDescriptor } from '../descriptor';
import type { ServerCommand } from '../runtime';

export type ToolGroups = Settings['toolGroups'];

/** The tokens of each group's definitions. */
export const GROUP_TOKENS: Record<ToolGroups[number], number> = catalogue.tokens;

/** Those that were chosen for this server at set-up, if any were. */
export const toolGroupsOf = (server: ServerCommand | undefined): ToolGroups | undefined =>
  server?.env.ORACLE_TOOL_GROUPS ? (splitCommaList(server.env.ORACLE_TOOL_GROUPS) as ToolGroups) : undefined;

export function describeToolGroups(chosen: ToolGroups | undefined, env: Environment, client: ClientDescriptor): string {
  const { settings } = loadSettings(findStateFolder(env).settings, {});
  const isWithheld = !chosen && client.hasHiddenRules && !settings.filesForAllClients;
  const groups: string[] = chosen ?? settings.toolGroups.filter((group) => !isWithheld || group === 'bus');
  const costs = Object.entries(GROUP_TOKENS).map(
    ([group, tokens]) => `${group} ${formatNumber(tokens)}${groups.includes(group) ? '' : ' (off)'}`,
  );
  const why = isWithheld
    ? ' We cannot read its rules on files, so it gets only the bus unless you choose more groups.'
    : '';
  return `The tokens that each group of tools can add to every request: ${costs.join(', ')}.${why}`;
}
