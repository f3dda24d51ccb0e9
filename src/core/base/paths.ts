import { existsSync, readdirSync, readlinkSync, realpathSync, type Dirent } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { errorCode, ignoreFailure, ignoreMissing } from './errors';
import { groupBy } from './groupBy';
import { spelling } from './platform';
import { isAscii } from './text';

/** Whether `path` is `folder` or lies below it. Both must be absolute and normalised. */
export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

export const expandHome = (path: string): string => path.replace(/^~(?=$|[\\/])/, () => homedir());

/** A path that a person or an agent gave, from `base` on. */
export const resolveGiven = (base: string, given: string): string => resolve(base, spelling.nativePath(given));

/** A folder from a variable, an option or a setting. These often come from JSON, where no shell has expanded them. */
export const resolveFolder = (given: string): string =>
  resolveGiven(
    '.',
    expandHome(given.replace(/^(\$HOME|\$\{(HOME|userHome|env:HOME)\}|%USERPROFILE%)(?=$|[\\/])/, '~')),
  );

/** Where `path` really is or, if it does not exist, where a file written to it would be. */
export function realPathOf(path: string): string {
  const existing = ignoreMissing(() => realpathSync.native(path));
  if (existing !== undefined || dirname(path) === path) return existing ?? path;
  const folder = realPathOf(dirname(path));
  const entry = join(folder, basename(path));
  try {
    return realPathOf(resolve(folder, readlinkSync(entry)));
  } catch (error) {
    if (errorCode(error) === 'ELOOP') throw error;
    return entry;
  }
}

/** A name as someone would type it: composed, and with plain spaces and apostrophes for those that macOS puts in its own. */
export const asTyped = (name: string): string =>
  isAscii(name)
    ? name
    : name
        .normalize()
        .replace(/[\u00a0\u2009\u202f]/g, ' ')
        .replace(/\u2019/g, "'");

/** An absolute path with each name as its folder stores it. A name that exists as given is kept. */
export function storedSpelling(path: string): string {
  const hasOneSpelling = (text: string) => !/[ '\u0080-\uffff]/.test(text);
  if (hasOneSpelling(path) || dirname(path) === path || existsSync(path)) return path;
  const folder = storedSpelling(dirname(path));
  const name = basename(path);
  const names = hasOneSpelling(name) ? [] : entriesOf(folder).map((entry) => entry.name);
  const stored = names.includes(name) ? name : names.find((other) => asTyped(other) === asTyped(name));
  return join(folder, stored ?? name);
}

/** None for a folder that is gone or cannot be read. */
export function entriesOf(folder: string): Dirent[] {
  return ignoreFailure(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}

/** `path` from `folder` on, with forward slashes, as globs and ignore files are written. */
export const slashPath = (folder: string, path: string): string => relative(folder, path).replaceAll(sep, '/');

/** `folder` and each folder above it, nearest first. */
export function ancestorsOf(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestorsOf(dirname(folder))];
}

/** None for a folder that does not exist. */
export const listFolder = (folder: string): string[] => ignoreMissing(() => readdirSync(folder)) ?? [];

/** Names a folder by as few of its last parts as tell it from the others. */
export function folderNamer(folders: string[]): (folder: string) => string {
  const endOf = (folder: string, parts: number) => folder.split(/[\\/]/).slice(-parts).join('/');
  const byName = groupBy(folders, (folder) => endOf(folder, 1));
  return (folder) => {
    const namesakes = (byName.get(endOf(folder, 1)) ?? []).filter(
      (other) => endOf(other, Infinity) !== endOf(folder, Infinity),
    );
    let parts = 1;
    while (namesakes.some((other) => endOf(other, parts) === endOf(folder, parts))) parts++;
    return endOf(folder, parts);
  };
}
