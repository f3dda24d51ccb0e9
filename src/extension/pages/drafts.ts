// Each draft is a file, written at each keystroke. The editor's own storage is saved later, and apart for each window.
import { createHash } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ignoreFailure } from '../../core/base/errors';
import { makePrivateFolder, replaceFile } from '../../core/base/replaceFile';
import type { Editor } from '../editor';

const fileOf = ({ context }: Editor, key: string) =>
  join(context.globalStorageUri.fsPath, 'drafts', `${createHash('sha256').update(key).digest('hex')}.json`);

export function readDraft(editor: Editor, key: string): unknown {
  return ignoreFailure((): unknown => JSON.parse(readFileSync(fileOf(editor, key), 'utf8')));
}

/** Undefined discards it. */
export function saveDraft(editor: Editor, key: string, draft: unknown): void {
  const file = fileOf(editor, key);
  if (draft === undefined) return rmSync(file, { force: true });
  makePrivateFolder(dirname(file));
  replaceFile(file, JSON.stringify(draft));
}
