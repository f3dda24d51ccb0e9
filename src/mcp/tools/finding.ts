import * as z from 'zod';
import { count, formatNumber } from '../../core/base/text';
import { withTimeout } from '../../core/base/timeout';
import type { FileContext } from '../../core/cache/context';
import { grep, grepInput, renderGrep } from '../../core/cache/search/grep';
import { listMatches } from '../../core/cache/search/listMatches';
import { rankFiles, searchInput } from '../../core/cache/search/rankFiles';
import { fileTool } from './families';
import { fromRipgrepFlags } from './translations';

const MAX_GLOB_MATCHES = 1000;
const GLOB_TIMEOUT_MS = 5000;
/** Which files are cached is a detail that a listing does not wait long for. */
const CACHE_TIMEOUT_MS = 500;

async function cachedPaths({ hub, access, reporter }: FileContext, timeoutMs?: number): Promise<Set<string>> {
  await withTimeout(timeoutMs ?? CACHE_TIMEOUT_MS, reporter.flushReads());
  return new Set((await hub.call('cachedFiles', { folders: access.roots }, { timeoutMs })).map(({ path }) => path));
}

const grepTool = fileTool({
  name: 'grep',
  group: 'files',
  description: 'Regex search on disk. path: file, folder, suffix or glob.',
  details:
    'It honours ignore files. A hit is `12:text` and context `13-text`; a long line is cut to 300 characters around its match. `include` and `exclude` take globs. With `multiline` a match may span lines, and `.` matches a line break. `offset` passes over that many matching lines, or paths.',
  input: grepInput,
  translate: fromRipgrepFlags,
  effect: 'reads',
  long: true,
  async run(context, { cached_only, ...request }) {
    const result = await grep(context, {
      ...request,
      maxChars: context.maxChars,
      only: cached_only ? await cachedPaths(context) : undefined,
    });
    const files = request.output === 'count' ? undefined : result.files;
    return { text: renderGrep(result), data: { ...result, files, complete: !result.limit_reached && !result.misread } };
  },
});

const globTool = fileTool({
  name: 'glob',
  group: 'files',
  description: 'List a folder, or what matches a glob such as src/**/*.ts.',
  details: 'Folders end in `/`. It honours ignore files, and stops at 1,000 matches or 5 seconds.',
  input: z.object({
    pattern: z.string().min(1),
    directory: z.string().default('.'),
    cached_only: z.boolean().default(false),
  }),
  effect: 'reads',
  long: true,
  namesOnly: true,
  async run(context, { pattern, directory, cached_only }) {
    const { access, ripgrep, maxChars } = context;
    const [found, cached] = await Promise.all([
      listMatches(access, pattern, directory, { ...ripgrep, timeoutMs: GLOB_TIMEOUT_MS }),
      cached_only ? cachedPaths(context) : cachedPaths(context, CACHE_TIMEOUT_MS).catch(() => new Set<string>()),
    ]);
    const paths = cached_only ? found.files.filter((path) => cached.has(path)) : found.files;
    const allFolders = cached_only ? [] : found.folders;
    let rowsLeft = MAX_GLOB_MATCHES;
    let charsLeft = maxChars;
    const fits = (path: string) => rowsLeft-- > 0 && (charsLeft -= access.nameOf(path).length + 2) >= 0;
    const matches = paths.filter(fits).map((path) => ({ path: access.nameOf(path), cached: cached.has(path) }));
    const folders = allFolders.filter(fits).map((path) => `${access.nameOf(path)}/`);
    const rows = [...folders, ...matches.map(({ path }) => path)];
    const isCut = rows.length < paths.length + allFolders.length;
    const heading = [
      count(paths.length, 'file'),
      allFolders.length > 0 ? `, ${count(allFolders.length, 'folder')}` : '',
      found.trouble ? `; the listing stopped early (${found.trouble})` : '',
      isCut ? `; cut to ${formatNumber(rows.length)}` : '',
    ];
    const data = {
      matches,
      folders,
      total_matches: paths.length,
      cached_count: paths.filter((path) => cached.has(path)).length,
      truncated: isCut || found.trouble !== undefined,
    };
    return { text: [heading.join(''), ...rows].join('\n'), data };
  },
});

const searchTool = fileTool({
  name: 'search',
  group: 'files',
  description: 'Rank files by keywords (BM25), with their best lines.',
  details:
    'Words are joined by OR, and any text is a valid query. `show_preview` gives 5 lines a file instead of 2. `exclude` takes globs.',
  input: searchInput,
  effect: 'reads',
  long: true,
  run: rankFiles,
});

export const findingTools = [grepTool, searchTool, globTool];
