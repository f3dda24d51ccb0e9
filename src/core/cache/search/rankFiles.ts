import * as z from 'zod';
import { Refusal } from '../../base/errors';
import type { Reply } from '../../base/reply';
import { formatNumber } from '../../base/text';
import type { FileContext } from '../context';
import { bestLines } from './bestLines';

/** Ranked files beyond `k`, in place of those that the client's rules keep from this agent. */
const SPARE_HITS = 200;

export const searchInput = z.object({
  query: z.string().max(8000),
  k: z.int().min(1).max(100).default(10),
  directory: z.string().optional(),
  show_preview: z.boolean().default(false),
});

export async function rankFiles(
  { hub, reporter, access, reader, signal, maxChars }: FileContext,
  { query, k, directory = '.', show_preview }: z.output<typeof searchInput>,
): Promise<Reply> {
  const { root, realPath: folder } = access.locateExistingFolder(directory);
  await reporter.flushReads();
  const request = { text: query, folder, limit: k + SPARE_HITS };
  const { ranking } = await hub.call('searchFiles', { root, query: request }, { signal });
  const { hits = [], weights = {}, searched = 0, total = 0, stillIndexing } = ranking ?? {};

  const matches = [];
  let [best, charsLeft] = [0, maxChars];
  for (const { path, score } of hits) {
    if (matches.length === k || charsLeft < 0) break;
    try {
      // The lines come from the file as it is now, and by the rules that bind this agent.
      const target = access.locate(path);
      const lines = bestLines(reader.current(target).text ?? '', weights, show_preview ? 5 : 2);
      const preview = lines.map(({ line, text }) => `${line}:${text}`).join('\n');
      charsLeft -= preview.length + path.length;
      matches.push({ path: target.name, similarity: Number((score / (best ||= score)).toFixed(2)), lines, preview });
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
