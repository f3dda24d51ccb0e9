import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { Refusal } from '../../core/errors';
import { bestLines } from '../../core/search/bestLines';
import { filesIn, globScope } from '../../core/search/glob';
import { grep, grepInput, renderGrep, type GrepRequest } from '../../core/search/grep';
import { count, formatNumber } from '../../core/wording';
import { contentBudget, defineTool, type Reply, type ToolCall } from '../tool';

const MOST_GLOB_MATCHES = 1000;
const GLOB_TIMEOUT_MS = 5000;
/** Which files are cached is a detail that a listing does not wait long for. */
const CACHE_TIMEOUT_MS = 500;
/** Ranked files beyond `k`, in place of those that the client's rules keep from this agent. */
const SPARE_HITS = 200;

async function cachedPaths({ hub, files, reporter }: ToolCall, timeoutMs?: number): Promise<Set<string>> {
  const { roots: folders } = (await files()).access;
  await Promise.race([reporter.flushReads(), sleep(timeoutMs ?? CACHE_TIMEOUT_MS, undefined, { ref: false })]);
  return new Set((await hub.call('cachedFiles', { folders }, { timeoutMs })).map(({ path }) => path));
}

export async function runGrep(call: ToolCall, request: Omit<GrepRequest, 'mostChars'>) {
  const settings = call.settings();
  const sources = { access: (await call.files()).access, settings, ripgrep: call.ripgrepOptions(call.signal) };
  return grep(sources, { ...request, mostChars: contentBudget(settings) });
}

const grepTool = defineTool({
  name: 'grep',
  group: 'files',
  description: 'Regex search on disk. path: file, folder, suffix or glob.',
  details: 'It honours ignore files. A hit is `12:text` and context `13-text`; lines are cut at 300 characters.',
  input: grepInput,
  effect: 'reads',
  long: true,
  async run(call, { cached_only, ...request }) {
    const result = await runGrep(call, { ...request, only: cached_only ? await cachedPaths(call) : undefined });
    const files = request.output === 'count' ? undefined : result.files;
    return { text: renderGrep(result), data: { ...result, files, complete: result.limit_reached === undefined } };
  },
});

const globTool = defineTool({
  name: 'glob',
  group: 'files',
  description: 'List files that match, such as src/**/*.ts.',
  details: 'It honours ignore files, and stops at 1,000 matches or 5 seconds.',
  input: z.object({
    pattern: z.string().min(1),
    directory: z.string().default('.'),
    cached_only: z.boolean().default(false),
  }),
  effect: 'reads',
  long: true,
  async run(call, { pattern, directory, cached_only }) {
    const { access } = await call.files();
    if (!access.stat(access.locateFolder(directory).path)?.isDirectory())
      throw new Refusal('not_found', `${directory} is no folder.`);
    const scope = globScope(access, pattern, directory);
    const [found, cached] = await Promise.all([
      filesIn(access, scope, { ...call.ripgrepOptions(call.signal), timeoutMs: GLOB_TIMEOUT_MS }),
      cached_only ? cachedPaths(call) : cachedPaths(call, CACHE_TIMEOUT_MS).catch(() => new Set<string>()),
    ]);
    const paths = cached_only ? found.paths.filter((path) => cached.has(path)) : found.paths;
    let charsLeft = contentBudget(call.settings());
    const matches = paths
      .slice(0, MOST_GLOB_MATCHES)
      .map((path) => ({ path: access.nameOf(path), cached: cached.has(path) }))
      .filter(({ path }) => (charsLeft -= path.length + 1) >= 0);
    const truncated = matches.length < paths.length || !found.complete;
    const cut = truncated
      ? `${found.complete ? '' : ' before the time ran out'}; cut to ${formatNumber(matches.length)}`
      : '';
    const data = {
      matches,
      total_matches: paths.length,
      cached_count: paths.filter((path) => cached.has(path)).length,
      truncated,
    };
    return { text: [`${count(paths.length, 'file')}${cut}`, ...matches.map(({ path }) => path)].join('\n'), data };
  },
});

const searchInput = z.object({
  query: z.string().max(8000),
  k: z.int().min(1).max(100).default(10),
  directory: z.string().optional(),
  show_preview: z.boolean().default(false),
});

export async function searchFiles(
  call: ToolCall,
  { query, k, directory = '.', show_preview }: z.output<typeof searchInput>,
): Promise<Reply> {
  const { access, reader } = await call.files();
  const { root, realPath: folder, name } = access.locateFolder(directory);
  if (!access.stat(folder)?.isDirectory()) throw new Refusal('not_found', `${name} is no folder.`);
  await call.reporter.flushReads();
  const found = await call.hub.call(
    'searchFiles',
    { root, query: { text: query, folder, limit: k + SPARE_HITS } },
    { signal: call.signal },
  );
  const { hits = [], weights = {}, searched = 0, total = 0, stillIndexing } = found ?? {};

  const matches = [];
  let [best, charsLeft] = [0, contentBudget(call.settings())];
  for (const { path, score } of hits) {
    if (matches.length === k || charsLeft < 0) break;
    try {
      // The lines come from the file as it is now, and by the rules that bind this agent.
      const place = access.locate(path);
      const lines = bestLines(reader.current(place).text ?? '', weights, show_preview ? 5 : 2);
      const preview = lines.map(({ line, text }) => `${line}:${text}`).join('\n');
      charsLeft -= preview.length + path.length;
      matches.push({ path: place.name, similarity: Number((score / (best ||= score)).toFixed(2)), lines, preview });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  }
  const rest = stillIndexing ? 'still indexing' : 'the rest are past the limits or unreadable; grep covers all';
  const rows = [
    ...(searched < total ? [`[searched ${formatNumber(searched)} of ${formatNumber(total)} files; ${rest}]`] : []),
    ...matches.map(({ path, similarity, preview }) => `${path} (${similarity})\n${preview}`.trimEnd()),
    ...(matches.length === 0 ? ['No matches.'] : []),
  ];
  return { text: rows.join('\n'), data: { matches, files_searched: searched, files_total: total } };
}

const search = defineTool({
  name: 'search',
  group: 'files',
  description: 'Rank files by keywords (BM25), with their best lines.',
  details: 'Words are joined by OR, and any text is a valid query. `show_preview` gives 5 lines a file instead of 2.',
  input: searchInput,
  effect: 'reads',
  long: true,
  run: searchFiles,
});

export const findingTools = [grepTool, search, globTool];
