// Settings files are the user's, and often links into a repository of dotfiles. No link is ever replaced or deleted here.
import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { decodeText } from '../base/decode';
import { describeWriteFailure, ignoreMissing, Refusal } from '../base/errors';
import { replaceFile } from '../base/replaceFile';

const bytesOf = (path: string) => ignoreMissing(() => fs.readFileSync(path)) ?? Buffer.alloc(0);

/** A missing file is empty. */
export const readSettingsText = (path: string): string => decodeText(bytesOf(path));

export function assertEditable(path: string): void {
  const bytes = bytesOf(path);
  // Windows PowerShell saves UTF-16.
  if (getBOMEncoding(bytes) === 'utf-16le' || isUtf8(bytes)) return;
  const message = `${path} is not saved as UTF-8, so an edit would damage it.`;
  throw new Refusal('invalid_settings', message, 'Nothing was changed. Save it as UTF-8 and try again.');
}

/** In the encoding that the file has. `mode` is for a new one. */
export function writeSettingsText(path: string, text: string, mode?: number): void {
  const marked = getBOMEncoding(bytesOf(path));
  // A text that format 2 recorded may bring the mark with it.
  const bytes = Buffer.from(
    (marked ? '\uFEFF' : '') + decodeText(Buffer.from(text)),
    marked === 'utf-16le' ? marked : 'utf8',
  );
  try {
    if (hasHardLinks(path)) fs.writeFileSync(path, bytes);
    else replaceFile(path, bytes, { durable: true, mode });
  } catch (error) {
    const message = `${path} cannot be written: ${describeWriteFailure(error)}.`;
    throw new Refusal('invalid_settings', message, 'Make it writable, or change it by hand.');
  }
}

/** Deletes a file that holds nothing but `emptyText`. One that is a link, or in a folder that is, is left with that text. */
export function discardSettingsFile(path: string, emptyText: string): void {
  if (isLink(path) || isLink(dirname(path)) || hasHardLinks(path)) writeSettingsText(path, emptyText);
  else fs.rmSync(path);
}

/** False if it holds anything, or is a link. */
export function removeFolderIfEmpty(folder: string): boolean {
  const isEmpty = !isLink(folder) && fs.readdirSync(folder).length === 0;
  if (isEmpty) fs.rmdirSync(folder);
  return isEmpty;
}

const isLink = (path: string) => fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() === true;
const hasHardLinks = (path: string) => (fs.statSync(path, { throwIfNoEntry: false })?.nlink ?? 1) > 1;
