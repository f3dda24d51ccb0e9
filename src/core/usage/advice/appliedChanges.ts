// Makes and undoes changes in settings files, and keeps the record of them.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod';
import { describeWriteFailure, Refusal } from '../../base/errors';
import { makePrivateFolder, replaceFile } from '../../base/replaceFile';
import { readJsonFile, readValidJsonFile } from '../../settings/jsonFile';
import {
  madeEditSchema,
  makeEdit,
  removeEmptyHolders,
  revertEdit,
  type MadeEdit,
} from '../../settings/reversibleEdits';
import { discardSettingsFile, writeSettingsText } from '../../settings/textFile';
import { newerFileRefusal } from '../../storage/format';
import { CHANGE_IDS, type Change, type ChangeId } from './changes';

const FORMAT = 1;

const recordSchema = z.object({
  format: z.literal(FORMAT),
  /** Oldest first. */
  applied: z.array(z.object({ id: z.enum(CHANGE_IDS), at: z.iso.datetime(), edits: z.array(madeEditSchema) })),
  /** The files that held no JSON object before we changed them: their text, or null for one that did not exist. */
  blankFiles: z.record(z.string(), z.string().nullable()),
});

export type TuningRecord = z.output<typeof recordSchema>;
type Wanted = Pick<Change, 'id' | 'edits'>;

export interface EditedFile {
  file: string;
  before: string;
  after: string;
}

export interface Undone {
  id: ChangeId;
  restored: MadeEdit[];
  /** The edits whose values the user has changed since. */
  left: MadeEdit[];
}

export function readRecord(path: string): TuningRecord {
  if (!existsSync(path)) return { format: FORMAT, applied: [], blankFiles: {} };
  const { value, problem } = readJsonFile(path);
  if (typeof value.format === 'number' && value.format > FORMAT) throw newerFileRefusal(path);
  const record = recordSchema.safeParse(value).data;
  if (record && !problem) return record;
  throw new Refusal(
    'damaged',
    `${path}, the record of what oracle tune has changed, is damaged.`,
    'Nothing was changed. Restore it, or move it away and undo those changes by hand.',
  );
}

/** What `applyChanges` would write. It refuses a file that cannot be edited safely. */
export function planChanges(changes: Wanted[]) {
  const files = new SettingsTexts();
  const made = changes.map(({ id, edits }) => ({
    id,
    edits: edits.map((edit) => {
      const open = files.open(edit.file);
      const result = makeEdit(open.after, edit);
      open.after = result.text;
      return result.made;
    }),
  }));
  return { made, files: files.changed() };
}

export function applyChanges(recordPath: string, changes: Wanted[], now: Date): void {
  const earlier = readRecord(recordPath);
  const { made, files } = planChanges(changes);
  const blankFiles = { ...earlier.blankFiles };
  for (const { file, before } of files) if (!before.includes('{')) blankFiles[file] = existsSync(file) ? before : null;
  const applied = [...earlier.applied, ...made.map((change) => ({ ...change, at: now.toISOString() }))];
  // The record comes first: an edit that it lacks could never be undone, while one that was not made is passed over.
  saveRecord(recordPath, { ...earlier, applied, blankFiles });
  const written: EditedFile[] = [];
  try {
    for (const change of files) {
      makePrivateFolder(dirname(change.file));
      writeSettingsText(change.file, change.after);
      written.push(change);
    }
  } catch (error) {
    for (const { file, before } of written) {
      if (before === '' && blankFiles[file] === null) discardSettingsFile(file, '{}\n');
      else writeSettingsText(file, before);
    }
    saveRecord(recordPath, earlier);
    throw error;
  }
}

/** Newest first, since a later change may have replaced the value of an earlier one. */
export function undoChanges(recordPath: string, ids: readonly ChangeId[]): Undone[] {
  const record = readRecord(recordPath);
  const files = new SettingsTexts();
  const undone = record.applied
    .filter(({ id }) => ids.includes(id))
    .reverse()
    .map(({ id, edits }) => {
      const outcome: Undone = { id, restored: [], left: [] };
      for (const edit of edits.toReversed()) {
        const open = files.open(edit.file);
        const reverted = revertEdit(open.after, edit);
        open.after = removeEmptyHolders(reverted ?? open.after, edit);
        outcome[reverted === undefined ? 'left' : 'restored'].unshift(edit);
      }
      return outcome;
    });
  if (undone.length === 0) return [];

  for (const { file, after } of files.changed()) {
    const blank = record.blankFiles[file];
    const isAsWeMadeIt = blank !== undefined && after.replace(blank ?? '', '').replace(/\s/g, '') === '{}';
    if (isAsWeMadeIt && blank === null) discardSettingsFile(file, after);
    else writeSettingsText(file, isAsWeMadeIt && blank !== null ? blank : after);
  }
  const applied = record.applied.filter(({ id }) => !ids.includes(id));
  const stillEdited = new Set(applied.flatMap(({ edits }) => edits.map(({ file }) => file)));
  const blankFiles = Object.fromEntries(Object.entries(record.blankFiles).filter(([file]) => stillEdited.has(file)));
  saveRecord(recordPath, { ...record, applied, blankFiles });
  return undone;
}

function saveRecord(path: string, record: TuningRecord): void {
  try {
    makePrivateFolder(dirname(path));
    replaceFile(path, `${JSON.stringify(record, null, 2)}\n`, { durable: true });
  } catch (error) {
    throw new Refusal('storage', `${path} cannot be written: ${describeWriteFailure(error)}.`);
  }
}

/** Files that are edited in memory, so that none is written before all have been read. */
class SettingsTexts {
  private readonly files = new Map<string, EditedFile>();

  open(file: string): EditedFile {
    let change = this.files.get(file);
    if (!change) {
      const { text } = readValidJsonFile(file);
      change = { file, before: text, after: text };
      this.files.set(file, change);
    }
    return change;
  }

  changed(): EditedFile[] {
    return [...this.files.values()].filter(({ before, after }) => before !== after);
  }
}
