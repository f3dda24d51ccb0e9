import * as z from 'zod';
import { count, formatNumber } from '../../core/base/text';
import { withTimeout } from '../../core/base/timeout';
import { grep, grepInput, renderGrep, type GrepRequest } from '../../core/cache/search/grep';
import { filesIn, globScope } from '../../core/workspace/glob';
import { contentBudget, defineTool, type ToolCall } from '../tool';
import { searchTool } from '../../core/cache/search/rankFiles';

const MAX_GLOB_MATCHES = 1000;
const GLOB_TIMEOUT_MS = 5000;
/** Which files are cached is a detail that a listing does not wait long for. */
const CACHE_TIMEOUT_MS = 500;

async function cachedPaths({ hub, files, reporter }: ToolCall, timeoutMs?: number): Promise<Set<string>> {
  const { roots: folders } = (await files()).access;
  await withTimeout(timeoutMs ?? CACHE_TIMEOUT_MS, reporter.flushReads());
  return new Set((await hub.call('cachedFiles', { folders }, { timeoutMs })).map(({ path }) => path));
}

export async function runGrep(call: ToolCall, request: Omit<GrepRequest, 'maxChars'>) {
  const settings = call.settings();
  const sources = { access: (await call.files()).access, settings, ripgrep: call.ripgrepOptions(call.signal) };
  return grep(sources, { ...request, maxChars: contentBudget(settings) });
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
    const scope = globScope(access, pattern, access.locateExistingFolder(directory).path);
    const [found, cached] = await Promise.all([
      filesIn(access, scope, { ...call.ripgrepOptions(call.signal), timeoutMs: GLOB_TIMEOUT_MS }),
      cached_only ? cachedPaths(call) : cachedPaths(call, CACHE_TIMEOUT_MS).catch(() => new Set<string>()),
    ]);
    const paths = cached_only ? found.paths.filter((path) => cached.has(path)) : found.paths;
    let charsLeft = contentBudget(call.settings());
    const matches = paths
      .slice(0, MAX_GLOB_MATCHES)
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

export const findingTools = [grepTool, searchTool, globTool];
