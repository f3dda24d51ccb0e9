import { readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { errorCode, ignoreMissing } from './errors';

/** Whether `path` is `folder` or lies below it. Both must be absolute and normalised. */
export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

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

/** `folder` and each folder above it, nearest first. */
export function ancestorsOf(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestorsOf(dirname(folder))];
}

/** None for a folder that does not exist. */
export const listFolder = (folder: string): string[] => ignoreMissing(() => readdirSync(folder)) ?? [];
