// The changes that are open to a user of Claude Code, and the settings that make them.
import { action } from '../../../core/base/actions';
import { formatNumber } from '../../../core/base/text';
import type { Change, Offer, Withheld } from '../../../core/usage/advice/changes';
import { COLD_CONTEXT_TOKENS } from '../../../core/usage/requests';
import { PLUGIN_NAME } from '../settings';
import { cacheLifetimeChange, hasLongCacheNow } from './cacheLifetime';
import { openingChange, outsizedMemoryNotes, trimmedNow } from './opening';
import { overruling, type SettingsInForce } from './settingsInForce';
import type { Situation } from './situation';
import { compactsAt, WINDOW_SIZES, windowChanges, windowNotes } from './window';

/** With `window`, that size is the only one on offer. */
export function offerFor(situation: Situation, window?: number): Offer {
  const { client, own, conversations } = situation;
  const windows = windowChanges(situation, window ? [window] : WINDOW_SIZES);
  const entries = [...windows, coldPromptChange(situation), cacheLifetimeChange(situation), openingChange(situation)];
  return {
    current: {
      compactAtTokens: (conversation, model) => compactsAt(client.of(conversation), model),
      compactsWhenCold: own.settings.coldPrompt === 'hold' && !whyNeverHeld(client),
      hasLongCache: hasLongCacheNow(situation),
      trimmedChars: trimmedNow(situation),
    },
    changes: entries.filter((entry) => 'edits' in entry),
    withheld: entries.filter((entry) => 'reason' in entry),
    notes: [
      ...(windows.some((entry) => 'edits' in entry) ? windowNotes(situation) : []),
      ...outsizedMemoryNotes(conversations),
    ],
  };
}

function whyNeverHeld(client: SettingsInForce): string | undefined {
  const told = client.find('env', 'ORACLE_HOLD');
  if (told?.value && told.value !== '1') return overruling('ORACLE_HOLD', told);
  for (const name of ['disableAllHooks', 'allowManagedHooksOnly']) {
    const found = client.find(name);
    if (found?.value === true) return overruling(name, found);
  }
  const plugin = client.find('enabledPlugins', `${PLUGIN_NAME}@skills-dir`);
  return plugin?.value === false ? `Our plugin is switched off in ${plugin.source}.` : undefined;
}

function coldPromptChange({ own, client }: Situation): Change | Withheld {
  const id = 'coldPrompt';
  const reason = whyNeverHeld(client);
  if (reason) return { id, reason };
  if (own.settings.coldPrompt === 'hold') return { id, reason: 'The hold is on already.', isSet: true };
  const needs = client.hasOurPlugin ? '' : ' It needs Claude Code to be connected.';
  return {
    id,
    title: `Hold a prompt once when the cache of over ${formatNumber(COLD_CONTEXT_TOKENS)} tokens has expired`,
    givesUp: `You send that prompt again. It saves only if you /compact or /clear first, which loses detail.${needs}`,
    actions: client.hasOurPlugin ? undefined : [action('connectClient', 'claude')],
    scenario: { compactsWhenCold: true },
    edits: [{ file: own.file, action: 'set', path: ['coldPrompt'], value: 'hold' }],
  };
}
