import { basename, sep } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { asTyped, isInside } from '../../base/paths';
import { count, listFirst } from '../../base/text';
import type { FileAccess } from '../../workspace/access';
import { statFile } from '../../workspace/disk';
import { globListInput, matcherOfGlobs, filesIn, globScope, isGlob, type Scope } from '../../workspace/glob';
import type { FileContext } from '../context';
import { LineMatcher, type MatchingFile } from './lineMatcher';

export const MAX_CONTEXT_LINES = 20;

export const grepInput = z.object({
  pattern: z.string().min(1).max(1000),
  path: z.string().optional(),
  include: globListInput,
  exclude: globListInput,
  output: z.enum(['matches', 'paths', 'count']).default('matches'),
  fixed_string: z.boolean().default(false),
  case_sensitive: z.boolean().default(true),
  multiline: z.boolean().default(false),
  offset: z.int().min(0).max(100_000).default(0),
  context_lines: z.int().min(0).max(MAX_CONTEXT_LINES).default(0),
  max_matches: z.int().min(1).max(10_000).default(100),
  max_files: z.int().min(1).max(500).default(50),
  cached_only: z.boolean().default(false),
});

export type GrepRequest = Omit<z.output<typeof grepInput>, 'cached_only'> & { maxChars: number; only?: Set<string> };

export interface GrepResult {
  /** A hit is `12:text` and context `13-text`. */
  files: { path: string; lines?: string[] }[];
  total_matches: number;
  files_matched: number;
  /** Why not everything was searched or shown. */
  limit_reached?: string;
  /** How many matches, or files in a list of paths, `offset` has passed over. */
  skipped?: number;
  /** Matching files that are not shown. */
  files_not_searched?: number;
  /** Files that are not valid text, in which a pattern beyond ASCII may have been missed. */
  misread?: string[];
  /** Where no text file matches, the binary ones that do. */
  binaries?: string[];
  reason?: 'no_files_under_path' | 'no_files_cached_under_path';
}

const HIT = /^\d+:/;
const MAX_NAMED = 5;

export async function grep(
  { access, settings, ripgrep: options }: Pick<FileContext, 'access' | 'settings' | 'ripgrep'>,
  request: GrepRequest,
): Promise<GrepResult> {
  const { path, include = [], exclude = [], only } = request;
  const matcher = new LineMatcher(request, settings, options);
  const { targets, includes } = scopeOf(access, path);
  const permits = access.filter();
  const isExcluded = matcherOfGlobs(exclude, [...access.roots, ...targets]);
  const isIncluded = include.length > 0 ? matcherOfGlobs(include, [...access.roots, ...targets]) : () => true;
  const scope: Scope = {
    targets,
    includes: (file) =>
      (only?.has(file) ?? true) && includes(file) && isIncluded(file) && !isExcluded(file) && permits(file),
  };
  const flags = only ? ['--no-ignore'] : [];
  const found = await matcher.findFiles(scope, flags);
  if (matcher.binaries.some((file) => targets.includes(file)))
    throw new Refusal('binary', `${path ?? ''} is a binary file, and it matches.`);

  const result = await select(found, request, matcher, access);
  const misread = await matcher.findMisread(scope, flags);
  if (misread.length > 0) result.misread = misread.map((file) => access.nameOf(file));
  if (matcher.trouble) return { ...result, limit_reached: `search stopped early (${matcher.trouble})` };
  if (found.length > 0) return result;
  if (!request.multiline && needsLineBreak(request))
    throw new Refusal(
      'invalid_pattern',
      'pattern has a line break, but each line is matched by itself.',
      'Set multiline.',
    );
  if (matcher.binaries.length > 0)
    return { ...result, binaries: [...new Set(matcher.binaries)].map((file) => access.nameOf(file)) };
  if (only) {
    const hasFiles = [...only].some((file) => targets.some((at) => isInside(file, at)) && scope.includes(file));
    return { ...result, reason: hasFiles ? undefined : 'no_files_cached_under_path' };
  }
  const isEmptyScope = (path ?? include[0] ?? exclude[0]) && (await filesIn(access, scope, options)).paths.length === 0;
  return { ...result, reason: isEmptyScope ? 'no_files_under_path' : undefined };
}

/** One in a class, as in `[^\n]`, does not count. */
const needsLineBreak = ({ pattern, fixed_string }: GrepRequest): boolean =>
  fixed_string ? pattern.includes('\n') : /\n|\\n/.test(pattern.replace(/\\[^n]|\[(\\.|[^\]\\])*\]/g, ''));

/** `path` is a file, a folder, a glob, or failing those the end of a path. */
function scopeOf(access: FileAccess, path: string | undefined): Scope {
  if (!path) return { targets: access.roots, includes: () => true };
  const stats = access.stat(path);
  if (stats?.isDirectory()) return { targets: [access.locateFolder(path).realPath], includes: () => true };
  if (stats) {
    const { realPath, name } = access.locate(path);
    statFile(realPath, name, Infinity);
    return { targets: [realPath], includes: () => true };
  }
  if (isGlob(path)) return globScope(access, path === basename(path) ? `**/${path}` : path);
  access.locateFolder(path);
  const ending = (path.startsWith('.') && path === basename(path) ? path : `/${path}`).replaceAll('/', sep);
  return { targets: access.roots, includes: (file) => asTyped(file).endsWith(asTyped(ending)) };
}

/** As much of what was found as the limits allow. */
async function select(
  all: MatchingFile[],
  { output, offset, context_lines, max_files, max_matches, maxChars }: GrepRequest,
  matcher: LineMatcher,
  access: FileAccess,
): Promise<GrepResult> {
  const result: GrepResult = {
    files: [],
    total_matches: hitsIn(all),
    files_matched: all.length,
  };
  if (output === 'count') return result;
  if (offset > 0) result.skipped = Math.min(offset, output === 'paths' ? all.length : result.total_matches);
  const passed =
    output === 'paths'
      ? all.slice(0, offset)
      : firstFilesWith(offset + 1, all).slice(0, offset < result.total_matches ? -1 : undefined);
  const found = all.slice(passed.length);
  const toSkip = output === 'paths' ? 0 : offset - hitsIn(passed);
  const shown = firstFilesWith(toSkip + max_matches, found.slice(0, max_files));
  const rows =
    output === 'matches' ? await matcher.findRows(shown, context_lines, toSkip + max_matches + 1) : undefined;
  if (found[0] && rows && toSkip > 0) rows.set(found[0].path, afterHits(rows.get(found[0].path) ?? [], toSkip));
  let hitsLeft = max_matches;
  let charsLeft = maxChars;
  for (const file of found) {
    if (result.files.length === max_files) result.limit_reached ??= 'max_files';
    if (hitsLeft === 0) result.limit_reached ??= 'max_matches';
    if ((charsLeft -= file.path.length) < 0) result.limit_reached ??= 'reply size';
    if (result.limit_reached) break;
    const lines: string[] = [];
    for (const row of rows?.get(file.path) ?? []) {
      if (HIT.test(row) && hitsLeft-- === 0) result.limit_reached = 'max_matches';
      else if ((charsLeft -= row.length + 1) < 0) result.limit_reached = 'reply size';
      if (result.limit_reached) break;
      lines.push(row);
    }
    const path = access.nameOf(file.path);
    result.files.push(rows ? { path, lines } : { path });
  }
  return result.limit_reached ? { ...result, files_not_searched: found.length - result.files.length } : result;
}

const hitsIn = (files: MatchingFile[]) => files.reduce((sum, { hits }) => sum + hits, 0);

const afterHits = (rows: string[], hits: number) =>
  rows.slice(rows.findIndex((row) => HIT.test(row) && --hits === 0) + 1);

/** As many of `files` as it takes to reach so many hits. */
function firstFilesWith(wantedHits: number, files: MatchingFile[]): MatchingFile[] {
  const taken = [];
  let hits = 0;
  for (const file of files) {
    if (hits >= wantedHits) break;
    taken.push(file);
    hits += file.hits;
  }
  return taken;
}

export function renderGrep(result: GrepResult): string {
  const { files, total_matches, files_matched, limit_reached, misread, binaries, reason, skipped } = result;
  if (reason)
    return reason === 'no_files_under_path'
      ? 'No file matches path, or all that do are ignored or excluded.'
      : 'No file under that path is cached.';
  const shown = files.reduce((sum, { lines = [] }) => sum + lines.filter((line) => HIT.test(line)).length, 0);
  const part = shown ? `${shown} in ${count(files.length, 'file')}` : count(files.length, 'file');
  const heading = `${count(total_matches, 'match', 'matches')} in ${count(files_matched, 'file')}${skipped ? `; after the first ${skipped}` : ''}${limit_reached ? `; cut to ${part}: ${limit_reached}` : ''}`;
  return [
    heading,
    ...(misread ? [describeMisread(misread)] : []),
    ...(binaries ? [`[matches in ${count(binaries.length, 'binary file')}: ${listFirst(binaries, MAX_NAMED)}]`] : []),
    ...files.flatMap(({ path, lines = [] }) => [path, ...lines]),
  ].join('\n');
}

const describeMisread = (names: string[]) =>
  `[may have missed some in ${count(names.length, 'file')} of another encoding than the "encoding" setting: ${listFirst(names, MAX_NAMED)}]`;
