// How long Claude Code 2.1.358 has the cache kept, and the change that makes it an hour.
import type { Change, Withheld } from '../../../core/usage/advice/changes';
import { familyOf } from '../../../core/usage/modelNames';
import { cacheWritesOf, type ConversationUsage } from '../../../core/usage/requests';
import { overruling, type Found, type SettingsInForce } from './settingsInForce';
import { mainConversations, type Situation } from './situation';

const LONG_CACHE_VARIABLE = 'ENABLE_PROMPT_CACHING_1H';

/** What chooses the lifetime, whatever our edit says. */
function chooserOf(client: SettingsInForce, { agent, requests }: Pick<ConversationUsage, 'agent' | 'requests'>) {
  const family = familyOf(requests.at(-1)?.model ?? '')
    .replace('claude-', '')
    .toUpperCase();
  const [variable, setting] = agent
    ? ['CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL', 'subagentPromptCacheTtl']
    : ['CLAUDE_CODE_PROMPT_CACHE_TTL', 'promptCacheTtl'];
  const lifetime = (found: Found | undefined) => (found?.value === '5m' || found?.value === '1h' ? found : undefined);
  const switches = ['DISABLE_PROMPT_CACHING', `DISABLE_PROMPT_CACHING_${family}`, 'FORCE_PROMPT_CACHING_5M'];
  const chooser = [
    ...switches.map((name) => ({ name, found: client.variable(name) })),
    { name: variable, found: lifetime(client.find('env', variable)) },
    { name: setting, found: lifetime(client.find(setting)) },
  ].find(({ found }) => found);
  if (chooser?.found) return { ...chooser.found, name: chooser.name, isLong: chooser.found.value === '1h' };
  const ours = client.find('env', LONG_CACHE_VARIABLE);
  const isLong = client.variable(LONG_CACHE_VARIABLE) !== undefined;
  return ours && (isLong || !client.isOursToChange(ours)) ? { ...ours, name: LONG_CACHE_VARIABLE, isLong } : undefined;
}

/** A subscription has the hour without any setting, which only its requests show. */
function lastWroteForAnHour(conversations: ConversationUsage[]): boolean {
  const lastWrite = mainConversations(conversations)
    .flatMap(({ requests }) => requests)
    .findLast((request) => cacheWritesOf(request) > 0);
  return (lastWrite?.cacheWrite1h ?? 0) > 0;
}

export function hasLongCacheNow({ client, conversations }: Situation): (conversation: ConversationUsage) => boolean {
  const byDefault = lastWroteForAnHour(conversations);
  return (conversation) =>
    chooserOf(client.of(conversation), conversation)?.isLong ?? (byDefault && !conversation.agent);
}

export function cacheLifetimeChange({ client, conversations }: Situation): Change | Withheld {
  const id = 'cacheLifetime';
  const chooser = chooserOf(client, mainConversations(conversations).at(-1) ?? { agent: '', requests: [] });
  if (chooser?.isLong ?? lastWroteForAnHour(conversations))
    return { id, reason: "You have an hour's cache already.", isSet: true };
  if (chooser) return { id, reason: overruling(chooser.name, chooser) };
  return {
    id,
    title: 'Keep the cache for an hour, in place of five minutes',
    givesUp: 'Every write to the cache costs 60% more, so work without pauses gets dearer.',
    scenario: { hasLongCache: (conversation) => chooserOf(client.of(conversation), conversation)?.isLong ?? true },
    edits: [{ file: client.userFile, action: 'set', path: ['env', LONG_CACHE_VARIABLE], value: '1' }],
  };
}
