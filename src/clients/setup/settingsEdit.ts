import { existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { asRefusal, Refusal } from '../../core/base/errors';
import { assertEditable, discardSettingsFile, readSettingsText, writeSettingsText } from '../../core/settings/textFile';
import type { Choices, Part, SettingsFile } from './clientSetup';
import { valueAt } from './formats';

export const pathOf = ({ paths }: SettingsFile): string => paths.find((path) => existsSync(path)) ?? paths[0];

/** Throws if `text` is not valid. */
export function settingsIn(file: SettingsFile, text = readSettingsText(pathOf(file))): Record<string, unknown> {
  try {
    // As plain objects, which TOML's are not.
    return JSON.parse(JSON.stringify(file.format.parse(text))) as Record<string, unknown>;
  } catch (error) {
    const cause = asRefusal(error).message.split('\n', 1).join('');
    throw new Refusal(
      'invalid_settings',
      `${pathOf(file)} cannot be edited safely: ${cause}.`,
      'Nothing was changed. Use --print and add it by hand.',
    );
  }
}

/** The values at a part's path, ours or not, each with its own path. */
export function valuesAt(settings: Record<string, unknown>, { path, kind }: Part) {
  const value = valueAt(settings, path);
  if (kind !== 'items') return value === undefined ? [] : [{ path, value }];
  return Array.isArray(value) ? value.map((item: unknown, index) => ({ path: [...path, index], value: item })) : [];
}

/** The file's text with our parts as `choices` want them or, with none, without them. A member in our place is replaced. */
export function editedText(file: SettingsFile, original: string, choices: Choices | undefined): string {
  const { format, parts } = file;
  const start = original || (file.skeleton ?? '');
  let text = start;
  for (const part of parts) {
    const settings = settingsIn(file, text);
    const wanted = choices ? part.wanted(choices, settings) : [];
    const present = valuesAt(settings, part);
    const ours = present.filter(({ value }) => part.isOurs(value));
    if (
      !wanted ||
      isDeepStrictEqual(
        ours.map(({ value }) => value),
        wanted,
      )
    )
      continue;
    const outdated = part.kind !== 'items' && wanted.length > 0 ? present : ours;
    for (const { path } of outdated.toReversed()) text = format.remove(text, path);
    const path = part.kind === 'items' ? [...part.path, 0] : part.path;
    for (const value of wanted.toReversed()) text = format.add(text, path, value, part.kind === 'last');
  }
  settingsIn(file, text);
  return text === start ? original : original ? text : format.tidy(text);
}

/** What it takes to bring one file up to date, or undefined if nothing. Planning throws for a file that cannot be edited. */
export function planEdit(file: SettingsFile, choices: Choices | undefined) {
  const path = pathOf(file);
  const original = readSettingsText(path);
  const text = editedText(file, original, choices);
  if (text === original) return undefined;
  assertEditable(path);
  const apply = () => {
    mkdirSync(dirname(path), { recursive: true });
    if (text === (file.skeleton ?? file.format.empty)) discardSettingsFile(path, text);
    else writeSettingsText(path, text, 0o644);
  };
  return { path, apply };
}
