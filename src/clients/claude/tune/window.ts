// Where Claude Code 2.1.358 compacts, and the change that makes it do so sooner.
import { formatNumber } from '../../../core/base/text';
import { isJsonObject, valueAt, type JsonObject } from '../../../core/settings/jsonFile';
import type { SettingEdit } from '../../../core/settings/reversibleEdits';
import type { Change, Withheld } from '../../../core/usage/advice/changes';
import { baseModel, compareVersions, familyOf, versionOf } from '../../../core/usage/modelNames';
import { overruling, type Found, type SettingsInForce } from './settingsInForce';
import { mainConversations, type Situation } from './situation';

/** A smaller window has switched compaction off in some releases, and may cost more than it saves. */
export const MIN_WINDOW_TOKENS = 200_000;
export const WINDOW_SIZES = [250_000, 300_000, 400_000];

const DEFAULT_WINDOW_TOKENS = 400_000;
/** Earlier models have no default window, and the small context unless they are asked for with `[1m]`. */
const FIRST_WITH_DEFAULT = [4, 7];
const CONTEXT_TOKENS = { small: 200_000, large: 1_000_000 };
const SMALLEST_SETTING_TOKENS = 100_000;
/** The client compacts this far below its window. A percentage is of the window less the room for a reply. */
const RESERVE_TOKENS = 33_000;
const REPLY_TOKENS = 20_000;

const KEY = 'autoCompactWindow';
const WINDOW_VARIABLE = 'CLAUDE_CODE_AUTO_COMPACT_WINDOW';
const PERCENT_VARIABLE = 'CLAUDE_AUTOCOMPACT_PCT_OVERRIDE';

/** `tokens` is left out for "auto". */
interface Window extends Found {
  name: string;
  tokens?: number;
}

const sizeIn = (value: unknown) => (typeof value === 'number' && value >= SMALLEST_SETTING_TOKENS ? value : undefined);

/** What `/autocompact` has saved in one file, by model. */
const windowsByModel = ({ modelSettings }: JsonObject) =>
  Object.entries(isJsonObject(modelSettings) ? modelSettings : {})
    .map(([model, own]) => ({ model, value: valueAt(own, [KEY]) }))
    .filter(({ value }) => value === 'auto' || sizeIn(value));

function chosenModel(client: SettingsInForce): string {
  const { value } = client.find('env', 'ANTHROPIC_MODEL') ?? client.find('model') ?? {};
  return typeof value === 'string' ? value : '';
}

/** Unless the user holds on to a model, its work would now go to the newest of its family, which an alias such as `opus` names. */
function entryFor(model: string, entries: ReturnType<typeof windowsByModel>, client: SettingsInForce) {
  const own = entries.filter((entry) => baseModel(entry.model) === baseModel(model));
  if (own.length > 0 || baseModel(chosenModel(client)) === baseModel(model))
    return own.find((entry) => entry.model === baseModel(model)) ?? own[0];
  const successors = entries
    .filter(
      (entry) =>
        familyOf(entry.model) === familyOf(model) && compareVersions(versionOf(entry.model), versionOf(model)) > 0,
    )
    .sort((a, b) => compareVersions(versionOf(b.model), versionOf(a.model)));
  return successors[0] ?? entries.find((entry) => `claude-${baseModel(entry.model)}` === familyOf(model));
}

/** The variable wins over all files. In each file, a model's own window wins over the general one. */
function windowOf(client: SettingsInForce, model: string): Window | undefined {
  const variable = client.find('env', WINDOW_VARIABLE);
  const [, amount, unit = ''] = /^([\d.]+)([km]?)$/i.exec(String(variable?.value).replace(/[\s,_]/g, '')) ?? [];
  const given = Number(amount) * ({ k: 1e3, m: 1e6 }[unit.toLowerCase()] ?? 1);
  if (variable && given > 0)
    return { ...variable, name: WINDOW_VARIABLE, tokens: Math.max(given, SMALLEST_SETTING_TOKENS) };
  return client.layers
    .flatMap(({ source, settings }) => {
      const entry = entryFor(model, windowsByModel(settings), client);
      const value = entry ? entry.value : valueAt(settings, [KEY]);
      const name = entry ? `modelSettings.${entry.model}.${KEY}` : KEY;
      return (entry ?? sizeIn(value)) ? [{ source, value, name, tokens: sizeIn(value) }] : [];
    })
    .at(-1);
}

function percentOf(client: SettingsInForce): (Found & { share: number }) | undefined {
  const found = client.find('env', PERCENT_VARIABLE);
  const share = Number.parseFloat(String(found?.value)) / 100;
  return found && share > 0 && share <= 1 ? { ...found, share } : undefined;
}

function whyOff(client: SettingsInForce): string | undefined {
  for (const name of ['DISABLE_AUTO_COMPACT', 'DISABLE_COMPACT']) {
    const found = client.variable(name);
    if (found) return overruling(name, found);
  }
  const enabled = client.find('autoCompactEnabled');
  return enabled?.value === false ? `Compaction is switched off in ${enabled.source}.` : undefined;
}

const canBeEdited = (client: SettingsInForce, window: Window | undefined) =>
  !window || (window.name !== WINDOW_VARIABLE && client.isOursToChange(window));

/** The window in force or, with `edited`, the one that would be after our edit to that size. */
function sizeOf(client: SettingsInForce, model: string, edited?: number): number {
  const chosen = chosenModel(client);
  const isEarlier = chosen.includes('claude-') && compareVersions(versionOf(chosen), FIRST_WITH_DEFAULT) < 0;
  const isSmall = client.variable('CLAUDE_CODE_DISABLE_1M_CONTEXT') ?? (isEarlier && !chosen.endsWith('[1m]'));
  const context = isSmall ? CONTEXT_TOKENS.small : CONTEXT_TOKENS.large;
  const window = windowOf(client, model);
  const byDefault = isEarlier || percentOf(client) ? context : DEFAULT_WINDOW_TOKENS;
  return Math.min(context, window?.tokens ?? byDefault, (canBeEdited(client, window) && edited) || Infinity);
}

const limitAt = (client: SettingsInForce, size: number) =>
  Math.min(size - RESERVE_TOKENS, (percentOf(client)?.share ?? 1) * (size - REPLY_TOKENS));

/** The size of context at which the client compacts, now or after our edit to a window of `edited`. */
export const compactsAt = (client: SettingsInForce, model: string, edited?: number): number =>
  whyOff(client) ? Infinity : limitAt(client, sizeOf(client, model, edited));

/** The variable that gives one run the smallest window that we advise. None where that would not make it compact sooner, or too soon. */
export function advisedWindow(client: SettingsInForce, model: string): Record<string, string> | undefined {
  const size = Math.min(...WINDOW_SIZES);
  const limit = compactsAt(client, model, size);
  const isAdvised = limit < compactsAt(client, model) && limit >= MIN_WINDOW_TOKENS - RESERVE_TOKENS;
  return isAdvised ? { [WINDOW_VARIABLE]: String(size) } : undefined;
}

/** Lowers each window of the user's file that is larger, and leaves those that are smaller. */
function editsFor({ userFile: file, layers }: SettingsInForce, size: number): SettingEdit[] {
  const settings = layers.find(({ source }) => source === file)?.settings ?? {};
  return [
    { path: [KEY], value: settings[KEY] },
    ...windowsByModel(settings).map(({ model, value }) => ({ path: ['modelSettings', model, KEY], value })),
  ].flatMap(({ path, value }) =>
    (sizeIn(value) ?? Infinity) > size ? { file, action: 'set', path, value: size } : [],
  );
}

function modelsOf({ conversations }: Situation): string[] {
  const models = new Set(
    mainConversations(conversations).flatMap(({ requests }) => requests.map(({ model }) => model)),
  );
  return models.size > 0 ? [...models] : [''];
}

export function windowChanges(situation: Situation, sizes: number[]): (Change | Withheld)[] {
  const id = 'window';
  const { client } = situation;
  const off = whyOff(client);
  if (off) return [{ id, reason: off }];
  const models = modelsOf(situation);
  const current = Math.max(...models.map((model) => sizeOf(client, model)));
  if (sizes.every((size) => size >= current))
    return [{ id, reason: `It is at ${formatNumber(current)} already.`, isSet: true }];

  const smaller = sizes.filter((size) => models.some((model) => sizeOf(client, model, size) < sizeOf(client, model)));
  const winner = models.map((model) => windowOf(client, model)).find((window) => !canBeEdited(client, window));
  if (smaller.length === 0 && winner) return [{ id, reason: overruling(winner.name, winner) }];
  const percent = percentOf(client);
  const safe = smaller.filter((size) => limitAt(client, size) >= MIN_WINDOW_TOKENS - RESERVE_TOKENS);
  if (safe.length === 0 && percent)
    return [
      { id, reason: `${PERCENT_VARIABLE} is set in ${percent.source}, so a smaller window would compact too soon.` },
    ];
  return safe.map((size) => ({
    id,
    title: `Compact earlier, with a window of ${formatNumber(size)}`,
    givesUp: 'A summary loses detail, and the agent has to read some files again.',
    scenario: { compactAtTokens: (conversation, model) => compactsAt(client.of(conversation), model, size) },
    edits: editsFor(client, size),
  }));
}

/** Where the window on offer would not hold. */
export function windowNotes({ client, conversations }: Situation): string[] {
  const notes = mainConversations(conversations).flatMap((conversation) => {
    const there = client.of(conversation);
    const window = windowOf(there, conversation.requests.at(-1)?.model ?? '');
    return whyOff(there) ?? (window && !canBeEdited(there, window) ? overruling(window.name, window) : []);
  });
  return [...new Set(notes)].map((note) => `${note} No saving from the window is counted there.`);
}
