// Makes and undoes the changes that tuning advises.
import { readEditRecord } from '../../settings/editRecord';
import type { MadeEdit } from '../../settings/reversibleEdits';
import { SettingsEditor } from '../../settings/settingsEditor';
import type { Advice } from './advise';
import { CHANGE_IDS, type ChangeId } from './changes';

export type Wanted = Pick<Advice, 'id' | 'edits' | 'savedShare'>;

export interface Undone {
  id: ChangeId;
  restored: MadeEdit[];
  /** The edits whose values the user has changed since. */
  left: MadeEdit[];
}

/** Oldest first, and without the edits of set-up. */
export const readRecord = (path: string) => ({
  applied: readEditRecord(path).applied.flatMap((change) =>
    CHANGE_IDS.filter((id) => id === change.id).map((id) => ({ ...change, id })),
  ),
});

function withChanges(editor: SettingsEditor, changes: Wanted[]): SettingsEditor {
  for (const { id, edits, savedShare } of changes) {
    for (const edit of edits) editor.make(id, edit);
    editor.promise(id, savedShare);
  }
  return editor;
}

/** What `applyChanges` would write. It refuses a file that cannot be edited safely. */
export const planChanges = (changes: Wanted[]) => ({ files: withChanges(new SettingsEditor(), changes).changed() });

export const applyChanges = (recordPath: string, changes: Wanted[], now: Date): void =>
  withChanges(new SettingsEditor(recordPath, now), changes).save();

/** Newest first. */
export function undoChanges(recordPath: string, ids: readonly ChangeId[]): Undone[] {
  const editor = new SettingsEditor(recordPath);
  const changes = readRecord(recordPath).applied.filter(({ id }) => ids.includes(id));
  const undone = changes.reverse().map(({ id, edits }) => {
    const outcome: Undone = { id, restored: [], left: [] };
    for (const edit of editor.edits(id).slice(-edits.length).reverse())
      outcome[editor.undo(edit) ? 'restored' : 'left'].unshift(edit);
    return outcome;
  });
  editor.save();
  return undone;
}
