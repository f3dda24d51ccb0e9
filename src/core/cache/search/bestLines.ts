import { abbreviate } from '../../base/text';
import { countTerms } from './tokenizer';

const MAX_LINE_LENGTH = 160;
/** Bounds the work on a file that has the terms on most lines. */
const MAX_LINES_JUDGED = 300;

/** The lines of `text` that hold the most of a query, by the weight of its terms, in their order in the file. */
export function bestLines(
  text: string,
  weights: Record<string, number>,
  limit: number,
): { line: number; text: string }[] {
  const terms = Object.keys(weights).sort((a, b) => (weights[b] ?? 0) - (weights[a] ?? 0));
  const lines = text.split('\n');
  const plain = text.toLowerCase().replaceAll('_', '').split('\n');
  const candidates = new Set<number>();
  for (const term of terms) {
    for (let at = 0; at < plain.length && candidates.size < MAX_LINES_JUDGED; at++)
      if (plain[at]?.includes(term)) candidates.add(at);
  }
  return [...candidates]
    .map((index) => {
      const present = countTerms(lines[index]?.slice(0, 2000) ?? '');
      return { index, score: terms.reduce((sum, term) => sum + (present.has(term) ? (weights[term] ?? 0) : 0), 0) };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || a.index - b.index)
    .slice(0, limit)
    .sort((a, b) => a.index - b.index)
    .map(({ index }) => ({ line: index + 1, text: abbreviate(lines[index]?.trim() ?? '', MAX_LINE_LENGTH) }));
}
