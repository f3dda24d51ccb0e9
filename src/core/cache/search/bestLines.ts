import { foldText } from '../../base/text';
import { countTerms } from './tokenizer';

const MAX_LINE_LENGTH = 160;
/** A longer line is judged and shown in pieces, each of which ends with a whole word where it can. */
const PIECE = /.{1,120}[\p{L}\p{N}\p{M}_]{0,40}/gsu;
/** Bounds the work on a file that has the terms on most lines. */
const MAX_PIECES_JUDGED = 300;

/** The lines of `text` that hold the most of a query, by the weight of its terms, in their order in the file. */
export function bestLines(
  text: string,
  weights: Record<string, number>,
  limit: number,
): { line: number; text: string }[] {
  const terms = Object.keys(weights).sort((a, b) => (weights[b] ?? 0) - (weights[a] ?? 0));
  const pieces = text
    .split('\n')
    .flatMap((line, index) => piecesOf(line.trim()).map((piece) => ({ line: index + 1, text: piece })));
  const plain = pieces.map((piece) => foldText(piece.text).replaceAll('_', ''));
  const candidates = new Set<number>();
  for (const term of terms) {
    // A stem may end in a letter that its word lacks, as "queri" does.
    const start = term.length > 2 ? term.replace(/[eil]$/, '') : term;
    for (let at = 0; at < plain.length && candidates.size < MAX_PIECES_JUDGED; at++)
      if (plain[at]?.includes(start)) candidates.add(at);
  }
  return pieces
    .filter((_, at) => candidates.has(at))
    .map((piece) => {
      const present = countTerms(piece.text);
      return { piece, score: terms.reduce((sum, term) => sum + (present.has(term) ? (weights[term] ?? 0) : 0), 0) };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ piece }) => piece)
    .filter((piece, at, all) => all.findIndex(({ line }) => line === piece.line) === at)
    .slice(0, limit)
    .sort((a, b) => a.line - b.line);
}

function piecesOf(line: string): string[] {
  if (line.length <= MAX_LINE_LENGTH) return [line];
  return (line.match(PIECE) ?? []).map(
    (piece, at, all) => `${at > 0 ? '…' : ''}${piece}${at < all.length - 1 ? '…' : ''}`,
  );
}
