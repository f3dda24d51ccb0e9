import { relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { Refusal } from '../base/errors';
import { splitCommaList } from '../base/operation';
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

export const isGlob = (text: string): boolean => picomatch.scan(text, { nonegate: true }).isGlob;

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

export function globScope(access: FileAccess, pattern: string, directory = '.'): Scope {
  assertSimpleGlob(pattern);
  // The part before the first wildcard is taken as it stands, even where a folder's name has brackets.
  const parts = pattern.split('/');
  const start = access.locateFolder(directory).path;
  const exists = (length: number) => statOf(resolve(start, parts.slice(0, length).join('/') || '/'))?.isDirectory();
  let fixed = 0;
  while (fixed < parts.length - 1 && (!isGlob(parts[fixed] ?? '') || exists(fixed + 1))) fixed++;
  const base = access.locateFolder(resolve(start, parts.slice(0, fixed).join('/') || (fixed ? '/' : '.'))).realPath;
  const isMatch = picomatch(parts.slice(fixed).join('/') || '**', { dot: true, nonegate: true, noextglob: true });
  return {
    targets: statOf(base) ? [base] : [],
    includes: (path) => isMatch(relative(base, path).replaceAll(sep, '/')),
  };
}

export async function filesIn(access: FileAccess, { targets, includes }: Scope, options: RipgrepOptions) {
  const { paths, complete } = targets.length > 0 ? await listFiles(targets, options) : { paths: [], complete: true };
  const permits = access.filter();
  return { paths: paths.filter((path) => includes(path) && permits(path)), complete };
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
      if (found.paths.length === 0) throw new Refusal('not_found', `${entry} matches no file.`);
      for (const path of found.paths) files.set(path, access.resolveListed(path));
      complete &&= found.complete;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      failures.push({ path: entry, refusal: error });
    }
  }
  return { files: [...files.values()], failures, complete };
}
