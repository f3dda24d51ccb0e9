import { basename, sep } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { abbreviate, count } from '../../base/text';
import type { Settings } from '../../settings/schema';
import type { FileAccess } from '../../workspace/access';
import { statFile } from '../../workspace/disk';
import { filesIn, globScope, isGlob, type Scope } from '../../workspace/glob';
import { ripgrep, type RipgrepOptions } from '../../workspace/ripgrep';
import { fileBeginsAsKey } from '../../workspace/secrets';

export const grepInput = z.object({
  pattern: z.string().min(1).max(1000),
  path: z.string().optional(),
  output: z.enum(['matches', 'paths', 'count']).default('matches'),
  fixed_string: z.boolean().default(false),
  case_sensitive: z.boolean().default(true),
  context_lines: z.int().min(0).max(20).default(0),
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
  /** Matching files that are not shown. */
  files_not_searched?: number;
  reason?: 'no_files_under_path' | 'no_files_cached_under_path';
}

export interface GrepSources {
  access: FileAccess;
  settings: Settings;
  ripgrep: RipgrepOptions;
}

const MAX_LINE_LENGTH = 300;
const HIT = /^\d+:/;

export async function grep(
  { access, settings, ripgrep: options }: GrepSources,
  request: GrepRequest,
): Promise<GrepResult> {
  const { pattern, fixed_string, output, only } = request;
  if (!fixed_string && /\((\?:)?(\\?.|\[[^\]]*\])[*+]\)[*+]/.test(pattern.replace(/\\[()]/g, 'x'))) {
    throw new Refusal('invalid_pattern', 'pattern repeats a repeat, as (a+)+ does.', 'Drop one of the two.');
  }
  const named = scopeOf(access, request.path);
  const scope = only ? { ...named, includes: (path: string) => only.has(path) && named.includes(path) } : named;
  const args = [
    ...(output === 'matches'
      ? ['--heading', '--line-number', `--context=${request.context_lines}`, '--no-context-separator']
      : ['--count']),
    ...['--with-filename', '--crlf', '--engine=auto', `--max-columns=${MAX_LINE_LENGTH}`, '--max-columns-preview'],
    ...(fixed_string ? ['--fixed-strings'] : []),
    ...(request.case_sensitive ? [] : ['--ignore-case']),
    ...(/^utf-?8$/i.test(settings.encoding) ? [] : [`--encoding=${settings.encoding}`]),
    ...(only ? ['--no-ignore'] : []),
    `--regexp=${pattern.replaceAll('\0', '\\x00')}`,
  ];
  const run = scope.targets.length > 0 ? await ripgrep(args, scope.targets, options) : undefined;
  if (run?.exitCode === 2 && run.stderr.includes('--encoding')) {
    throw new Refusal(
      'encoding',
      `ripgrep does not know "${settings.encoding}", the "encoding" setting.`,
      'Give it its web name, such as windows-1252.',
    );
  }
  if (run?.exitCode === 2 && /regex|pattern|not allowed/i.test(run.stderr) && !run.stdout) {
    const cause = /^\s*error: (.*)/m.exec(run.stderr)?.[1] ?? run.stderr.replace(/^rg: /, '').split('\n', 1).join('');
    throw new Refusal('invalid_pattern', `pattern cannot be used: ${cause}.`, 'For plain text, set fixed_string.');
  }

  if (run && !run.stdout.includes('\0') && run.stdout.includes('binary file matches'))
    throw new Refusal('binary', `${request.path ?? ''} is a binary file, and it matches.`);

  const permits = access.filter();
  const found = [...new Map(parse(run?.stdout ?? '', output))]
    .filter(([path]) => scope.includes(path) && permits(path))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const result = select(found, request, (path) => (fileBeginsAsKey(path, settings) ? undefined : access.nameOf(path)));
  const trouble =
    run?.stoppedBy === 'caller'
      ? 'too much output'
      : (run?.stoppedBy ?? (run?.exitCode === 2 ? abbreviate(run.stderr.trim(), 200) : undefined));
  if (trouble) return { ...result, limit_reached: `search stopped early (${trouble})` };
  if (found.length > 0) return result;
  if (only)
    return {
      ...result,
      reason: [...only].some((path) => named.includes(path) && named.targets.some((at) => path.startsWith(at)))
        ? undefined
        : 'no_files_cached_under_path',
    };
  const isEmptyScope =
    request.path && !access.stat(request.path) && (await filesIn(access, scope, options)).paths.length === 0;
  return { ...result, reason: isEmptyScope ? 'no_files_under_path' : undefined };
}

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
  return { targets: access.roots, includes: (file) => file.endsWith(ending) };
}

/** Each file with its number of hits and its rows. A file's name may hold anything but a NUL. */
function* parse(stdout: string, output: GrepRequest['output']): Generator<[string, { hits: number; rows: string }]> {
  const terminator = output === 'matches' ? /\n\r?\n/g : /\n/g;
  for (let at = 0, nul = stdout.indexOf('\0'); nul >= 0; nul = stdout.indexOf('\0', at)) {
    terminator.lastIndex = nul;
    const end = terminator.exec(stdout);
    const rows = stdout.slice(nul + 1, end?.index);
    yield [
      stdout.slice(at, nul),
      { hits: output === 'matches' ? (rows.match(/(?:^|\n)\d+:/g)?.length ?? 0) : Number(rows), rows },
    ];
    at = end ? terminator.lastIndex : stdout.length;
  }
}

function select(
  found: [string, { hits: number; rows: string }][],
  request: GrepRequest,
  nameOf: (path: string) => string | undefined,
): GrepResult {
  const result: GrepResult = {
    files: [],
    total_matches: found.reduce((sum, [, { hits }]) => sum + hits, 0),
    files_matched: found.length,
  };
  let [hitsLeft, charsLeft] = [request.max_matches, request.maxChars];
  for (const [file, { hits, rows }] of request.output === 'count' ? [] : found) {
    if (result.files.length === request.max_files) result.limit_reached ??= 'max_files';
    if (hitsLeft === 0) result.limit_reached ??= 'max_matches';
    if ((charsLeft -= file.length) < 0) result.limit_reached ??= 'reply size';
    if (result.limit_reached) break;
    const path = nameOf(file);
    if (path === undefined) {
      result.total_matches -= hits;
      result.files_matched--;
      continue;
    }
    const lines: string[] = [];
    for (const row of request.output === 'matches' ? rows.trimEnd().split(/\r?\n/) : []) {
      if (HIT.test(row) && hitsLeft-- === 0) result.limit_reached = 'max_matches';
      else if ((charsLeft -= row.length + 1) < 0) result.limit_reached = 'reply size';
      if (result.limit_reached) break;
      lines.push(row);
    }
    result.files.push(request.output === 'matches' ? { path, lines } : { path });
  }
  return result.limit_reached ? { ...result, files_not_searched: result.files_matched - result.files.length } : result;
}

export function renderGrep({ files, total_matches, files_matched, limit_reached, reason }: GrepResult): string {
  if (reason) return reason === 'no_files_under_path' ? 'No file matches path.' : 'No file under that path is cached.';
  const shown = files.reduce((sum, { lines = [] }) => sum + lines.filter((line) => HIT.test(line)).length, 0);
  const part = shown ? `${shown} in ${count(files.length, 'file')}` : count(files.length, 'file');
  const heading = `${count(total_matches, 'match', 'matches')} in ${count(files_matched, 'file')}${limit_reached ? `; cut to ${part}: ${limit_reached}` : ''}`;
  return [heading, ...files.flatMap(({ path, lines = [] }) => [path, ...lines])].join('\n');
}
