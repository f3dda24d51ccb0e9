import { existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ancestorsOf, isInside } from '../base/paths';
import { readEditRecord, saveEditRecord, type EditRecord } from './editRecord';
import { formatOf, json } from './formats';
import { readValidJsonFile } from './jsonFile';
import { inherit, makeEdit, removeEmptyHolders, revertEdit, type MadeEdit, type SettingEdit } from './reversibleEdits';
import {
  assertEditable,
  discardSettingsFile,
  readSettingsText,
  removeFolderIfEmpty,
  writeSettingsText,
} from './textFile';

export interface EditedFile {
  file: string;
  before: string;
  after: string;
  /** What the file starts from if it is empty. */
  skeleton: string;
  /** We made it, and nothing is left in it. */
  isSpent?: boolean;
}

function readEditable(file: string): string {
  if (formatOf(file) === json) return readValidJsonFile(file).text;
  assertEditable(file);
  return readSettingsText(file);
}

const squeezed = (text: string) => text.replace(/\s/g, '');

/**
 * The one way in which set-up and tuning change the user's settings. It records what was there, so that undoing them in any
 * order gives back the same bytes. Files are edited in memory until `save`, so none is written before all have been read.
 */
export class SettingsEditor {
  private readonly earlier: EditRecord;
  private readonly record: EditRecord;
  private readonly files = new Map<string, EditedFile>();
  private readonly gone = new Set<MadeEdit>();

  /** With no `recordPath`, it only shows what would be written. */
  constructor(
    private readonly recordPath?: string,
    private readonly now = new Date(),
    private readonly read = readEditable,
  ) {
    this.earlier = readEditRecord(recordPath);
    this.record = structuredClone(this.earlier);
  }

  open(file: string, skeleton = ''): EditedFile {
    const text = this.files.get(file)?.before ?? this.read(file);
    const open = this.files.get(file) ?? { file, before: text, after: text, skeleton };
    this.files.set(file, open);
    return open;
  }

  /** Those in force, oldest first. */
  edits(id?: string): MadeEdit[] {
    const changes = this.record.applied.filter((change) => id === undefined || change.id === id);
    return changes.flatMap(({ edits }) => edits).filter((edit) => !this.gone.has(edit));
  }

  make(id: string, edit: SettingEdit, isLast?: boolean): void {
    const open = this.open(edit.file);
    const isBlank = formatOf(edit.file) === json ? json.sourceAt(open.after, []) === undefined : !open.after;
    const blank = existsSync(edit.file) ? open.after : null;
    const { text, made } = makeEdit(open.after || open.skeleton, edit, isLast);
    open.after = text;
    this.adopt(id, made, isBlank ? blank : undefined);
  }

  /** Records an edit that has been made. `blank` is the file's text then, if it held no settings, or null if it did not exist. */
  adopt(id: string, edit: MadeEdit, blank?: string | null, madeFolders: string[] = []): void {
    const at = this.now.toISOString();
    const last = this.record.applied.at(-1);
    if (last?.id === id && last.at === at) last.edits.push(edit);
    else this.record.applied.push({ id, at, edits: [edit] });
    if (blank !== undefined) this.record.blankFiles[edit.file] = blank;
    const skeleton = this.files.get(edit.file)?.skeleton;
    if (skeleton) this.record.skeletons[edit.file] = skeleton;
    this.record.madeFolders.push(...madeFolders);
  }

  /** Records what the change that was just made is expected to save. */
  promise(id: string, promised: EditRecord['applied'][number]['promised']): void {
    const last = this.record.applied.at(-1);
    if (last?.id === id) last.promised = promised;
  }

  /** For edits that the user has taken out, so that what they write later is not taken for ours. */
  forget(edits: MadeEdit[]): void {
    for (const edit of edits) this.gone.add(edit);
    this.record.blankFiles = this.inForce().blankFiles;
  }

  /** False if the user has changed its value since, which is then left. `isOurs` tells a value that is ours all the same. */
  undo(edit: MadeEdit, isOurs?: (value: unknown) => boolean): boolean {
    const open = this.open(edit.file);
    const all = this.edits().filter(({ file }) => file === edit.file);
    const next = all
      .slice(all.indexOf(edit) + 1)
      .find(({ action, path }) => action === 'set' && isDeepStrictEqual(path, edit.path));
    // A later edit that replaced this one's value keeps its own.
    const isCovered = next?.replaced !== undefined && squeezed(next.replaced) === squeezed(JSON.stringify(edit.value));
    const reverted = isCovered ? open.after : revertEdit(open.after, edit, isOurs);
    open.after = removeEmptyHolders(reverted ?? open.after, edit);
    for (const other of all) inherit(other, edit, isCovered && other === next);
    this.gone.add(edit);

    const blank = this.record.blankFiles[edit.file];
    const isBare = ['{}', squeezed(this.record.skeletons[edit.file] ?? '')].includes(
      squeezed(open.after.replace(blank ?? '', '')),
    );
    if (isBare && typeof blank === 'string') open.after = blank;
    open.isSpent = isBare && blank === null;
    return reverted !== undefined;
  }

  changed(): EditedFile[] {
    return [...this.files.values()].filter(({ before, after }) => before !== after);
  }

  /** Writes all or nothing. `mode` is for a new file that need not be private. */
  save(mode?: number): void {
    const { recordPath, record } = this;
    if (!recordPath) throw new Error('An edit needs a record.');
    const isNew = (path: string) => !existsSync(path);
    const newFiles = [recordPath, ...this.changed().map(({ file }) => file)].filter(isNew);
    record.madeFolders.push(...newFiles.flatMap((file) => ancestorsOf(dirname(file)).filter(isNew)));
    // The record comes first: an edit that it lacks could never be undone, while one that was not made is passed over.
    if (!isDeepStrictEqual(record, this.earlier)) saveEditRecord(recordPath, record);
    const written: EditedFile[] = [];
    let outcome = this.inForce();
    try {
      for (const open of this.changed()) {
        mkdirSync(dirname(open.file), { recursive: true, mode: mode ? undefined : 0o700 });
        if (open.isSpent) discardSettingsFile(open.file, open.after);
        else writeSettingsText(open.file, open.after, mode);
        written.push(open);
      }
    } catch (error) {
      outcome = this.earlier;
      for (const { file, before } of written) {
        if (newFiles.includes(file)) discardSettingsFile(file, formatOf(file) === json ? '{}\n' : '');
        else writeSettingsText(file, before);
      }
      throw error;
    } finally {
      if (!isDeepStrictEqual(outcome, record)) saveEditRecord(recordPath, outcome);
      for (const folder of record.madeFolders.toSorted().reverse()) if (existsSync(folder)) removeFolderIfEmpty(folder);
    }
  }

  private inForce(): EditRecord {
    const { format, applied, blankFiles, skeletons, madeFolders } = this.record;
    const files = [...this.edits().map(({ file }) => file), this.recordPath ?? ''];
    const ofFiles = <Value>(all: Record<string, Value>) =>
      Object.fromEntries(Object.entries(all).filter(([file]) => files.includes(file)));
    return {
      format,
      applied: applied
        .map((change) => ({ ...change, edits: change.edits.filter((edit) => !this.gone.has(edit)) }))
        .filter(({ edits }) => edits.length > 0),
      blankFiles: ofFiles(blankFiles),
      skeletons: ofFiles(skeletons),
      madeFolders: [...new Set(madeFolders)].filter((folder) => files.some((file) => isInside(file, folder))),
    };
  }
}
