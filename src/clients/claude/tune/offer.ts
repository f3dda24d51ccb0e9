// The changes that are open to a user of Claude Code, and the settings that make them.
import { formatNumber } from '../../../core/base/text';
import type { Change, ChangeId, Offer, Withheld } from '../../../core/usage/advice/changes';
import { cacheWritesOf, COLD_CONTEXT_TOKENS } from '../../../core/usage/requests';
import { openingChange, outsizedMemoryNotes } from './opening';
import type { SettingsInForce } from './settingsInForce';
import { mainConversations, type Situation } from './situation';

/** A smaller window has switched compaction off in some releases, and may cost more than it saves. */
export const MIN_WINDOW_TOKENS = 200_000;
const WINDOW_SIZES = [250_000, 300_000, 400_000];
/** The client compacts this far below its window. */
const WINDOW_RESERVE_TOKENS = 33_000;
const WINDOW_VARIABLE = 'CLAUDE_CODE_AUTO_COMPACT_WINDOW';
const LONG_CACHE_VARIABLE = 'ENABLE_PROMPT_CACHING_1H';

/** With `window`, that size is the only one on offer. */
export function offerFor(situation: Situation, window?: number): Offer {
  const { client, own, conversations } = situation;
  const entries = [
    ...windowChanges(client, window ? [window] : WINDOW_SIZES),
    coldPromptChange(situation),
    cacheLifetimeChange(situation),
    openingChange(situation),
  ];
  return {
    current: {
      compactAtTokens: currentWindow(client) - WINDOW_RESERVE_TOKENS,
      compactsWhenCold: own.settings.coldPrompt === 'hold',
      hasLongCache: client.variable(LONG_CACHE_VARIABLE) !== undefined,
    },
    changes: entries.filter((entry) => 'edits' in entry),
    withheld: entries.filter((entry) => 'reason' in entry),
    notes: outsizedMemoryNotes(conversations),
  };
}

function currentWindow(client: SettingsInForce): number {
  const size = Number((client.variable(WINDOW_VARIABLE) ?? client.find('autoCompactWindow'))?.value);
  return size > 0 ? size : Infinity;
}

/** The first of the variables that is set, each of which would make our edit useless. */
function overruledBy(id: ChangeId, client: SettingsInForce, variables: string[]): Withheld | undefined {
  return variables.flatMap((name) => {
    const found = client.variable(name);
    return found ? [{ id, reason: `${name} is set in ${found.source}, and wins over our edit.` }] : [];
  })[0];
}

function windowChanges(client: SettingsInForce, sizes: number[]): (Change | Withheld)[] {
  const id = 'window';
  const current = currentWindow(client);
  const smaller = sizes.filter((size) => size < current);
  if (smaller.length === 0) return [{ id, reason: `It is at ${formatNumber(current)} already.`, isSet: true }];
  const overruled = overruledBy(id, client, [WINDOW_VARIABLE, 'DISABLE_AUTO_COMPACT', 'DISABLE_COMPACT']);
  if (overruled) return [overruled];
  const enabled = client.find('autoCompactEnabled');
  const window = client.find('autoCompactWindow');
  if (enabled?.value === false) return [{ id, reason: `Compaction is switched off in ${enabled.source}.` }];
  if (window && window.source !== client.userFile)
    return [{ id, reason: `autoCompactWindow is set in ${window.source}, and wins over our edit.` }];
  return smaller.map((size) => ({
    id,
    title: `Compact earlier, with a window of ${formatNumber(size)}`,
    givesUp: 'A summary loses detail, and the agent has to read some files again.',
    scenario: { compactAtTokens: size - WINDOW_RESERVE_TOKENS },
    edits: [{ file: client.userFile, action: 'set', path: ['autoCompactWindow'], value: size }],
  }));
}

function coldPromptChange({ own, client }: Situation): Change | Withheld {
  const id = 'coldPrompt';
  if (own.settings.coldPrompt === 'hold') return { id, reason: 'The hold is on already.', isSet: true };
  const needs = client.hasOurPlugin ? '' : ' It needs our plugin: oracle setup-mcp --client claude-code';
  return {
    id,
    title: `Hold a prompt once when the cache of over ${formatNumber(COLD_CONTEXT_TOKENS)} tokens has expired`,
    givesUp: `You send that prompt again. It saves only if you /compact or /clear first, which loses detail.${needs}`,
    scenario: { compactsWhenCold: true },
    edits: [{ file: own.file, action: 'set', path: ['coldPrompt'], value: 'hold' }],
  };
}

function cacheLifetimeChange({ client, conversations }: Situation): Change | Withheld {
  const id = 'cacheLifetime';
  // A subscription has the hour without any setting, which only its requests show.
  const lastWrite = mainConversations(conversations)
    .flatMap(({ requests }) => requests)
    .findLast((request) => cacheWritesOf(request) > 0);
  if (client.variable(LONG_CACHE_VARIABLE) || lastWrite?.cacheWrite1h)
    return { id, reason: "You have an hour's cache already.", isSet: true };
  const chosen = client.find('promptCacheTtl');
  if (chosen) return { id, reason: `promptCacheTtl is set in ${chosen.source}, and wins over our edit.` };
  const variables = ['FORCE_PROMPT_CACHING_5M', 'CLAUDE_CODE_PROMPT_CACHE_TTL', 'DISABLE_PROMPT_CACHING'];
  return (
    overruledBy(id, client, variables) ?? {
      id,
      title: 'Keep the cache for an hour, in place of five minutes',
      givesUp: 'Every write to the cache costs 60% more, so work without pauses gets dearer.',
      scenario: { hasLongCache: true },
      edits: [{ file: client.userFile, action: 'set', path: ['env', LONG_CACHE_VARIABLE], value: '1' }],
    }
  );
}
