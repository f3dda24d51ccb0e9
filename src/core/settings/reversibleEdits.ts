// Edits to a settings file's text that can be taken back later, whatever else has changed in it since.
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { formatOf } from './formats';
import { setJsonValue } from './jsonEdits';
import { valueAt } from './jsonFile';

const editSchema = z.object({
  file: z.string(),
  /** `set` gives `path` the value, and `add` puts the value into the list there. */
  action: z.enum(['set', 'add']),
  path: z.array(z.string()).min(1),
  value: z.json(),
});

export const madeEditSchema = editSchema.extend({
  /** How many steps of `path` were there before. The rest were made by the edit. */
  existingSteps: z.int().min(0),
  /** The value that `set` replaced, as it was spelled. */
  replaced: z.string().optional(),
});

export type SettingEdit = z.output<typeof editSchema>;
export type MadeEdit = z.output<typeof madeEditSchema>;

/** What is new goes first, or with `isLast` after what is there. */
export function makeEdit(text: string, edit: SettingEdit, isLast = false): { text: string; made: MadeEdit } {
  const { file, action, path, value } = edit;
  const format = formatOf(file);
  const settings = format.parse(text);
  const existingSteps = path.filter((_, index) => valueAt(settings, path.slice(0, index + 1)) !== undefined).length;
  const replaces = action === 'set' && existingSteps === path.length;
  const put = replaces ? format.displace : isLast ? format.add : setJsonValue;
  return {
    text: put(text, action === 'add' ? [...path, 0] : path, value),
    made: { ...edit, existingSteps, replaced: replaces ? format.sourceAt(text, path) : undefined },
  };
}

/** Undefined if the value is no longer the one that the edit left. */
export function revertEdit(
  text: string,
  { file, action, path, value, replaced }: MadeEdit,
  isOurs = (present: unknown) => isDeepStrictEqual(present, value),
): string | undefined {
  const format = formatOf(file);
  const present = valueAt(format.parse(text), path);
  if (action === 'add') {
    const index = Array.isArray(present) ? present.findIndex(isOurs) : -1;
    return index < 0 ? undefined : format.remove(text, [...path, index]);
  }
  if (present === undefined || !isOurs(present)) return undefined;
  return replaced === undefined ? format.remove(text, path) : format.restore(text, path, replaced);
}

/** A file's text as it would be without those of `edits` that are in it. */
export const withoutEdits = (file: string, text: string, edits: MadeEdit[]): string =>
  edits.reduceRight((rest, edit) => (edit.file === file ? (revertEdit(rest, edit) ?? rest) : rest), text);

/** Takes out the objects and lists that an edit made to hold its value, if they hold nothing now, not even a comment. */
export function removeEmptyHolders(text: string, { file, action, path, existingSteps }: MadeEdit): string {
  const format = formatOf(file);
  let result = text;
  for (let steps = path.length - Number(action === 'set'); steps > existingSteps; steps--) {
    const holder = path.slice(0, steps);
    if (/^[[{]\s*[\]}]$/.test(format.sourceAt(result, holder) ?? '')) result = format.remove(result, holder);
  }
  return result;
}

/** An edit that stays must now undo what it found of one that goes: the holders that they share, and a value that it replaced. */
export function inherit(heir: MadeEdit, gone: MadeEdit, isNext: boolean): void {
  const parting = heir.path.findIndex((step, index) => step !== gone.path[index]);
  const sharedSteps = parting < 0 ? heir.path.length : parting;
  if (heir.existingSteps <= sharedSteps) heir.existingSteps = Math.min(heir.existingSteps, gone.existingSteps);
  if (isNext) heir.replaced = gone.replaced;
}
