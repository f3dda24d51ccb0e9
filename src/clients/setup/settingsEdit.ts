import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { action } from '../../core/base/actions';
import { asRefusal, Refusal } from '../../core/base/errors';
import { ancestorsOf, isInside } from '../../core/base/paths';
import { formatOf, type Format, type Path } from '../../core/settings/formats';
import { valueAt } from '../../core/settings/jsonFile';
import type { SettingEdit } from '../../core/settings/reversibleEdits';
import type { SettingsEditor } from '../../core/settings/settingsEditor';
import { readSettingsText } from '../../core/settings/textFile';
import { BUS_TOOLS, runsOur, type Choices, type Part, type SettingsFile } from './clientSetup';

export const pathOf = ({ paths }: SettingsFile): string =>
  paths.find((path) => runsOur('')(readSettingsText(path))) ?? paths.find((path) => existsSync(path)) ?? paths[0];

/** Throws if `text` is not valid. */
export function settingsIn(file: SettingsFile, text = readSettingsText(pathOf(file))): Record<string, unknown> {
  try {
    return formatOf(pathOf(file)).parse(text);
  } catch (error) {
    const cause = asRefusal(error).message.split('\n', 1).join('');
    throw new Refusal(
      'invalid_settings',
      `${pathOf(file)} cannot be edited safely: ${cause}.`,
      'Nothing was changed. Correct the file and try again.',
      action('printEntry'),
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
function without(text: string, format: Format, part: Part, path: Path): string {
  const settings = format.parse(text);
  const group = path.slice(0, -2);
  const lengthAt = (list: Path) => valueAt(settings, [...list, 'length']);
  if (part.kind !== 'hooks' || lengthAt([...group, 'hooks']) !== 1) return format.remove(text, path);
  const isLast = group.at(-1) === Number(lengthAt(part.path)) - 1;
  return part.keepsPositions && !isLast ? format.replace(text, group, { hooks: [] }) : format.remove(text, group);
}

const editOf = (file: string, { kind, path, group }: Part, value: unknown) =>
  ({
    file,
    action: kind === 'member' ? 'set' : 'add',
    path,
    value: kind === 'hooks' ? { ...group, hooks: [value] } : value,
  }) as SettingEdit;

const editsAt = (editor: SettingsEditor, id: string, file: string, part: Part) =>
  editor.edits(id).filter((edit) => edit.file === file && isDeepStrictEqual(edit.path, part.path));

/**
 * Records what is ours in a file but not on record: an earlier release put it there, or it came with the project. A rule could
 * be the user's own, so with `withRules` they count as ours only where most of the set that set-up writes is there.
 */
export function adoptParts(
  editor: SettingsEditor,
  id: string,
  file: SettingsFile,
  withRules: boolean,
  project = '',
): void {
  const path = pathOf(file);
  const settings = settingsIn(file);
  const found = file.parts
    .filter((part) => editsAt(editor, id, path, part).length === 0)
    .flatMap((part) => valuesAt(settings, part).flatMap(({ value }) => (part.isOurs(value) ? [{ part, value }] : [])));
  const takesRules = withRules && found.filter(({ part }) => part.isRule).length > BUS_TOOLS.length / 2;
  // A file that we made begins with a line break after its brace, or with our table.
  const blank = /^(\{\n|\[)/.test(editor.open(path, file.skeleton).before) ? null : undefined;
  const folders = ancestorsOf(dirname(path)).filter((at) => project && at !== project && isInside(at, project));
  for (const { part, value } of found.filter(({ part }) => takesRules || !part.isRule))
    editor.adopt(id, { ...editOf(path, part, value), existingSteps: 0 }, blank, folders);
}

/** Gives a file our parts as `choices` want them or, with none, takes them out. A member in our server's place is replaced. */
export function editParts(editor: SettingsEditor, id: string, file: SettingsFile, choices?: Choices): void {
  const path = pathOf(file);
  const format = formatOf(path);
  const open = editor.open(path, file.skeleton);
  for (const part of choices ? file.parts : file.parts.toReversed()) {
    const settings = settingsIn(file, open.after);
    const wanted = choices ? part.wanted(choices, settings) : [];
    if (!wanted) continue;
    const present = valuesAt(settings, part);
    const ours = part.isRule ? [] : present.filter(({ value }) => part.isOurs(value));
    // What is there already is changed in its place.
    for (const [index, { path: at, value }] of [...ours.entries()].reverse()) {
      if (index < wanted.length && !isDeepStrictEqual(value, wanted[index]))
        open.after = format.replace(open.after, at, wanted[index]);
      else if (index >= wanted.length && part.kind !== 'member') open.after = without(open.after, format, part, at);
    }
    const missing = part.isRule
      ? wanted.filter((rule) => !present.some(({ value }) => part.kind === 'member' || value === rule))
      : wanted.slice(ours.length);
    for (const value of missing) editor.make(id, editOf(path, part, value), true);
    for (const edit of wanted.length > 0 ? [] : editsAt(editor, id, path, part).reverse())
      editor.undo(edit, part.isRule ? undefined : part.isOurs);
  }
  settingsIn(file, open.after);
}
