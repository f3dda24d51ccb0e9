import { existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { asRefusal, Refusal } from '../../core/base/errors';
import { valueAt } from '../../core/settings/jsonFile';
import { assertEditable, discardSettingsFile, readSettingsText, writeSettingsText } from '../../core/settings/textFile';
import type { Choices, Part, SettingsFile } from './clientSetup';
import type { Path } from './formats';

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
export function valuesAt(settings: Record<string, unknown>, { path, kind }: Part): { path: Path; value: unknown }[] {
  const value = valueAt(settings, path);
  if (kind === 'member') return value === undefined ? [] : [{ path, value }];
  const itemsAt = (listPath: Path) => {
    const list = valueAt(settings, listPath);
    return Array.isArray(list) ? list.map((item: unknown, index) => ({ path: [...listPath, index], value: item })) : [];
  };
  return kind === 'items' ? itemsAt(path) : itemsAt(path).flatMap((group) => itemsAt([...group.path, 'hooks']));
}

/** A group goes with its last hook. */
function without(text: string, { format }: SettingsFile, part: Part, path: Path): string {
  const settings = format.parse(text);
  const group = path.slice(0, -2);
  const lengthAt = (list: Path) => valueAt(settings, [...list, 'length']);
  if (part.kind !== 'hooks' || lengthAt([...group, 'hooks']) !== 1) return format.remove(text, path);
  const isLast = group.at(-1) === Number(lengthAt(part.path)) - 1;
  return part.keepsPositions && !isLast ? format.replace(text, group, { hooks: [] }) : format.remove(text, group);
}

/** What is there already is changed in its place. */
function withPart(text: string, file: SettingsFile, part: Part, choices: Choices | undefined): string {
  const { format } = file;
  const settings = settingsIn(file, text);
  const wanted = choices ? part.wanted(choices, settings) : [];
  if (!wanted) return text;
  const takesPlace = part.kind === 'member' && wanted.length > 0;
  const present = valuesAt(settings, part).filter(({ value }) => takesPlace || part.isOurs(value));
  let edited = text;
  for (const [index, { path, value }] of [...present.entries()].reverse()) {
    if (index >= wanted.length) edited = without(edited, file, part, path);
    else if (!isDeepStrictEqual(value, wanted[index])) edited = format.replace(edited, path, wanted[index]);
  }
  for (const value of wanted.slice(present.length)) {
    const item = part.kind === 'hooks' ? { ...part.group, hooks: [value] } : value;
    edited = format.add(edited, part.kind === 'member' ? part.path : [...part.path, 0], item);
  }
  return edited;
}

/** The file's text with our parts as `choices` want them or, with none, without them. A member in our place is replaced. */
export function editedText(file: SettingsFile, original: string, choices: Choices | undefined): string {
  const start = original || (file.skeleton ?? '');
  const text = file.parts.reduce((edited, part) => withPart(edited, file, part, choices), start);
  settingsIn(file, text);
  return text === start ? original : original ? text : file.format.tidy(text);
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
