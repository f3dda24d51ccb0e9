// How long Claude Code 2.1.358 has the cache kept, and the change that makes it an hour.
import type { Change, Withheld } from '../../../core/usage/advice/changes';
import { familyOf } from '../../../core/usage/modelNames';
import { cacheWritesOf, type ConversationUsage } from '../../../core/usage/requests';
import type { Found, SettingsInForce } from './settingsInForce';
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
  const ours = client.find('env', LONG_CACHE_VARIABLE);
  const candidates: [name: string, found: Found | undefined][] = [
    ...['DISABLE_PROMPT_CACHING', `DISABLE_PROMPT_CACHING_${family}`, 'FORCE_PROMPT_CACHING_5M'].map(
      (name): [string, Found | undefined] => [name, client.variable(name)],
    ),
    [variable, lifetime(client.find('env', variable))],
    [setting, lifetime(client.find(setting))],
  ];
  const [name, found] = candidates.find(([, each]) => each) ?? [];
  if (found) return { name, source: found.source, isLong: found.value === '1h' };
  const isLong = client.variable(LONG_CACHE_VARIABLE) !== undefined;
  return ours && (isLong || !client.isOursToChange(ours))
    ? { name: LONG_CACHE_VARIABLE, source: ours.source, isLong }
    : undefined;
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
  if (chooser) return { id, reason: `${chooser.name} is set in ${chooser.source}, and wins over our edit.` };
  return {
    id,
    title: 'Keep the cache for an hour, in place of five minutes',
    givesUp: 'Every write to the cache costs 60% more, so work without pauses gets dearer.',
    scenario: { hasLongCache: (conversation) => chooserOf(client.of(conversation), conversation)?.isLong ?? true },
    edits: [{ file: client.userFile, action: 'set', path: ['env', LONG_CACHE_VARIABLE], value: '1' }],
  };
}
