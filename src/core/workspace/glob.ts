import { isAbsolute, resolve } from 'node:path';
import picomatch from 'picomatch';
import * as z from 'zod';
import { Refusal } from '../base/errors';
import { orStringified, splitCommaList } from '../base/operation';
import { asTyped, isInside, slashPath } from '../base/paths';
import { spelling } from '../base/platform';
import { statOf } from '../base/stamp';
import type { FileAccess, ResolvedPath } from './access';
import { listFiles, type RipgrepOptions } from './ripgrep';

const MAX_GLOB_LENGTH = 1000;
const MAX_WILDCARDS = 10;

/** Where to look, and which of the files there are meant. */
export interface Scope {
  targets: string[];
  includes: (path: string) => boolean;
}

export const isGlob = (text: string): boolean => picomatch.scan(spelling.slashGlob(text), { nonegate: true }).isGlob;

/** Globs become regular expressions that backtrack, so one with very many wildcards could run for ever. */
export function assertSimpleGlob(pattern: string): void {
  const wildcards = pattern.split('/').map((part) => part.match(/\*+|[+@!?]\(/g)?.length ?? 0);
  if (
    pattern.length > MAX_GLOB_LENGTH ||
    wildcards.some((amount) => amount > MAX_WILDCARDS / 2) ||
    wildcards.reduce((a, b) => a + b) > MAX_WILDCARDS
  ) {
    throw new Refusal(
      'invalid_argument',
      `A glob may have ${MAX_GLOB_LENGTH} characters and ${MAX_WILDCARDS} wildcards, half of them in one name.`,
    );
  }
}

function globMatcher(globs: string[]): (name: string) => boolean {
  const composed = globs.map(asTyped);
  const isMatch = picomatch(composed, { dot: true, nonegate: true, noextglob: true });
  return (name) => isMatch(asTyped(name));
}

export const globListInput = orStringified(z.array(z.string()).max(100), splitCommaList).optional();

/**
 * Says which paths `globs` leave out. As in an ignore file, a folder stands for all that it holds, and a bare name is meant at
 * any depth. One with a slash starts at any of `folders`.
 */
export function matcherOfGlobs(globs: string[], folders: string[]): (path: string) => boolean {
  const patterns = globs.map((glob) => spelling.slashGlob(glob.replace(/^!/, '')).replace(/\/+$/, '')).filter(Boolean);
  patterns.forEach(assertSimpleGlob);
  const tests = (patterns.length > 0 ? folders : []).map((folder) => {
    const anchored = patterns
      .map((glob) => (isAbsolute(glob) && isInside(resolve(glob), folder) ? `./${slashPath(folder, glob)}` : glob))
      .map((glob) => (glob.includes('/') ? glob.replace(/^\.?\//, '') : `**/${glob}`));
    const isMatch = globMatcher(anchored.flatMap((glob) => [glob || '**', `${glob}/**`]));
    return (path: string) => isInside(path, folder) && isMatch(slashPath(folder, path));
  });
  return (path) => tests.some((test) => test(path));
}

export function globScope(access: FileAccess, given: string, directory = '.'): Scope {
  const pattern = spelling.slashGlob(given);
  assertSimpleGlob(pattern);
  // The part before the first wildcard is taken as it stands, even where a folder's name has brackets.
  const parts = pattern.split('/');
  const start = access.locateFolder(directory).path;
  // With its slash, since a drive's letter alone means the current folder on it.
  const folderOf = (length: number) => resolve(start, length ? `${parts.slice(0, length).join('/')}/` : '.');
  const exists = (length: number) => access.stat(folderOf(length))?.isDirectory();
  let fixed = 0;
  while (fixed < parts.length - 1 && (!isGlob(parts[fixed] ?? '') || exists(fixed + 1))) fixed++;
  const base = access.locateFolder(folderOf(fixed)).realPath;
  const isMatch = globMatcher([parts.slice(fixed).join('/') || '**']);
  return {
    targets: statOf(base) ? [base] : [],
    includes: (path) => isMatch(slashPath(base, path)),
  };
}

export async function filesIn(access: FileAccess, { targets, includes }: Scope, options: RipgrepOptions) {
  const { paths, trouble } = await listFiles(targets, options);
  const permits = access.filter();
  return { paths: paths.filter((path) => includes(path) && permits(path)), trouble };
}

export interface Expansion {
  files: ResolvedPath[];
  failures: { path: string; refusal: Refusal }[];
  complete: boolean;
}

/** The files that a list of files, folders and globs names, each once. A name that exists is never taken for a glob. */
export async function expandPaths(access: FileAccess, entries: string[], options: RipgrepOptions): Promise<Expansion> {
  const files = new Map<string, ResolvedPath>();
  const failures: Expansion['failures'] = [];
  let complete = true;
  // A list may come as one string, unless that is the name of something.
  const isOneString = entries.length === 1 && !access.stat(entries[0] ?? '');
  for (const entry of isOneString ? entries.flatMap(splitCommaList) : entries) {
    try {
      const stats = access.stat(entry);
      if (stats ? !stats.isDirectory() : !isGlob(entry)) {
        const target = access.locate(entry);
        files.set(target.realPath, target);
        continue;
      }
      const found = await filesIn(access, stats ? globScope(access, '**', entry) : globScope(access, entry), options);
      for (const path of found.paths) files.set(path, access.resolveListed(path));
      complete &&= !found.trouble;
      if (found.trouble) throw new Refusal('incomplete', `${entry} was not listed in full (${found.trouble}).`);
      if (found.paths.length === 0) throw new Refusal('not_found', `${entry} matches no file.`);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      failures.push({ path: entry, refusal: error });
    }
  }
  return { files: [...files.values()], failures, complete };
}
