import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { isInside } from '../../base/paths';
import type { Reply } from '../../base/reply';
import { formatNumber } from '../../base/text';
import { assertSimpleGlob, globListInput } from '../../workspace/glob';
import { troubleOf } from '../../workspace/ripgrep';
import { listTrackedIgnored } from '../../workspace/trackedIgnored';
import type { FileContext } from '../context';
import { bestLines } from './bestLines';
import { findHome, isHiddenInHome } from './homeFolder';
import type { Ranking } from './projectIndex';

/** Ranked files beyond `k`, in place of those that the client's rules keep from this agent. */
const SPARE_HITS = 200;

export const searchInput = z.object({
  query: z.string().max(8000),
  k: z.int().min(1).max(100).default(10),
  directory: z.string().optional(),
  exclude: globListInput,
  show_preview: z.boolean().default(false),
});

type SearchRequest = z.output<typeof searchInput>;

export async function rankFiles(context: FileContext, request: SearchRequest): Promise<Reply> {
  const { reporter, access, reader, maxChars } = context;
  const { k, directory, show_preview } = request;
  request.exclude?.forEach(assertSimpleGlob);
  await reporter.flushReads();
  const outermost = access.roots.filter(
    (root) => !access.roots.some((other) => other !== root && isInside(root, other)),
  );
  const rankings: Ranking[] = [];
  for (const folder of directory ? [directory] : new Set(outermost)) {
    const ranking = await rankFolder(context, folder, request);
    if (ranking) rankings.push(ranking);
  }
  const hits = rankings
    .flatMap(({ hits: own, weights }) => own.map((hit) => ({ ...hit, weights })))
    .sort((a, b) => b.score - a.score);

  const matches = [];
  let best = 0;
  let charsLeft = maxChars;
  for (const { path, score, weights } of hits) {
    if (matches.length === k || charsLeft < 0) break;
    try {
      // The lines come from the file as it is now, and by the rules that bind this agent.
      const target = access.locate(path);
      const lines = bestLines(reader.current(target).text ?? '', weights, show_preview ? 5 : 2);
      const preview = lines.map(({ line, text }) => `${line}:${text}`).join('\n');
      charsLeft -= preview.length + path.length;
      best ||= score;
      matches.push({ path: target.name, similarity: Number((score / best).toFixed(2)), lines, preview });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  }
  const sumOf = (field: 'searched' | 'total') => rankings.reduce((sum, ranking) => sum + ranking[field], 0);
  const searched = sumOf('searched');
  const total = sumOf('total');
  const trouble = troubleOf(rankings);
  const rest = rankings.some(({ stillIndexing }) => stillIndexing)
    ? 'still indexing'
    : 'the rest are past the limits or unreadable; narrow directory, or use grep';
  const rows = [
    ...(searched < total ? [`[searched ${formatNumber(searched)} of ${formatNumber(total)} files; ${rest}]`] : []),
    ...(trouble ? [`[not all files could be listed (${trouble})]`] : []),
    ...matches.map(({ path, similarity, preview }) => `${path} (${similarity})\n${preview}`.trimEnd()),
    ...(matches.length === 0 ? [describeNoMatch(rankings)] : []),
  ];
  return { text: rows.join('\n'), data: { matches, files_searched: searched, files_total: total } };
}

/** A folder that its project's index lacks gets an index of its own. */
async function rankFolder(
  { hub, access, signal, ripgrep }: FileContext,
  directory: string,
  { query: text, k, exclude }: SearchRequest,
): Promise<Ranking | undefined> {
  const { root, realPath: folder, name } = access.locateExistingFolder(directory);
  const home = findHome();
  if (isHiddenInHome(folder, root, home))
    throw new Refusal('protected', `${name} is among the home folder's hidden files, which are not indexed.`);
  const query = { text, folder, limit: k + SPARE_HITS, exclude: exclude && { globs: exclude, from: [root, folder] } };
  async function ask(indexed: string) {
    const tracked = await listTrackedIgnored(indexed, ripgrep.env);
    return (await hub.call('searchFiles', { root: indexed, home, query: { ...query, tracked } }, { signal })).ranking;
  }
  const ranking = await ask(root);
  return ranking?.lacksFolder && folder !== root ? ask(folder) : ranking;
}

function describeNoMatch(rankings: Ranking[]): string {
  if (rankings.every(({ weights }) => Object.keys(weights).length === 0))
    return 'The query has no word to search for. For other text, use grep.';
  if (rankings.every(({ total }) => total === 0))
    return 'No file to search: there are none, or all are ignored or excluded.';
  return rankings.some(({ hits }) => hits.length > SPARE_HITS)
    ? 'None of the best matches may be read. Narrow directory, or exclude them.'
    : 'No matches.';
}
