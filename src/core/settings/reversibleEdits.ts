// Edits to a settings file's text that can be taken back later, whatever else has changed in it since.
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { jsonSourceAt, removeJsonValue, restoreJsonSource, setJsonValue } from './jsonEdits';
import { parseJsonText, valueAt } from './jsonFile';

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

export function makeEdit(text: string, edit: SettingEdit): { text: string; made: MadeEdit } {
  const { action, path, value } = edit;
  const existingSteps = path.filter((_, index) => jsonSourceAt(text, path.slice(0, index + 1)) !== undefined).length;
  return {
    text: setJsonValue(text, action === 'add' ? [...path, 0] : path, value),
    made: { ...edit, existingSteps, replaced: action === 'set' ? jsonSourceAt(text, path) : undefined },
  };
}

/** Undefined if the value is no longer the one that the edit left. */
export function revertEdit(text: string, { action, path, value, replaced }: MadeEdit): string | undefined {
  const present = valueAt(parseJsonText(text).value, path);
  if (action === 'add') {
    const index = Array.isArray(present) ? present.findIndex((item) => isDeepStrictEqual(item, value)) : -1;
    return index < 0 ? undefined : removeJsonValue(text, [...path, index]);
  }
  if (!isDeepStrictEqual(present, value)) return undefined;
  return replaced === undefined ? removeJsonValue(text, path) : restoreJsonSource(text, path, replaced);
}

/** Takes out the objects and lists that an edit made to hold its value, if they hold nothing now, not even a comment. */
export function removeEmptyHolders(text: string, { action, path, existingSteps }: MadeEdit): string {
  let result = text;
  for (let steps = path.length - Number(action === 'set'); steps > existingSteps; steps--) {
    const holder = path.slice(0, steps);
    if (/^[[{]\s*[\]}]$/.test(jsonSourceAt(result, holder) ?? '')) result = removeJsonValue(result, holder);
  }
  return result;
}
