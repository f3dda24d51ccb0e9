import type lunr from 'lunr';
import { buildLeanIndex, positionOf } from './leanIndex';
import { rarity, termScorer, weightsOfKinds, type FileKind, type FileTerms } from './relevance';

interface Document {
  path: string;
  kind: FileKind;
  length: number;
  /** Each term's hash and then its usage, in rising order of hash. A map per file would take ten times the memory. */
  usages: Uint32Array;
  segment: Segment;
}

interface Segment {
  index?: lunr.Index;
  documents: Document[];
  live: number;
}

const SMALL_SEGMENT = 20;
const MAX_SMALL_SEGMENTS = 16;

/**
 * A lunr index cannot be changed, so files are added in segments and removed by being passed over. Scores from
 * different segments cannot be compared: lunr only finds the matches, and they are scored here, over all of them.
 */
export class SegmentedIndex {
  private readonly documents = new Map<string, Document>();
  private readonly segments = new Set<Segment>();
  private totalLength = 0;

  get size(): number {
    return this.documents.size;
  }

  add(files: (FileTerms & { path: string })[]): void {
    if (files.length === 0) return;
    const segment: Segment = { documents: [], live: files.length };
    for (const { path, kind, length, terms } of files) {
      this.remove(path);
      const hashed = [...terms].map(([term, usage]) => [hashOf(term), usage] as const).sort((a, b) => a[0] - b[0]);
      const document = { path, kind, length, usages: Uint32Array.from(hashed.flat()), segment };
      segment.documents.push(document);
      this.documents.set(path, document);
      this.totalLength += length;
    }
    segment.index = buildLeanIndex(files.map(({ terms }) => [...terms.keys()]));
    this.segments.add(segment);
  }

  remove(path: string): void {
    const document = this.documents.get(path);
    if (!document) return;
    this.documents.delete(path);
    this.totalLength -= document.length;
    if (--document.segment.live === 0) this.segments.delete(document.segment);
  }

  /** The files of segments that are mostly dead, or small and many. Adding them again frees those segments. */
  pathsToRepack(): string[] {
    const small = [...this.segments].filter(({ live }) => live < SMALL_SEGMENT);
    const hollow = [...this.segments].filter(({ live, documents }) => live < documents.length / 2);
    return [...new Set([...hollow, ...(small.length > MAX_SMALL_SEGMENTS ? small : [])])].flatMap(({ documents }) =>
      documents.flatMap((document) => (this.documents.get(document.path) === document ? [document.path] : [])),
    );
  }

  /** Every file with any of the terms, best first, and how much each term weighed. */
  search(terms: string[]): { hits: { path: string; score: number }[]; weights: Record<string, number> } {
    const holders = new Map(terms.map((term): [string, Document[]] => [term, []]));
    for (const { index, documents } of terms.length > 0 ? this.segments : []) {
      // Never index.search(), whose syntax would take a colon or a tilde in the query for an operator.
      for (const { ref, matchData } of index?.query((query) =>
        terms.forEach((term) => query.term(term, { usePipeline: false })),
      ) ?? []) {
        const document = documents[positionOf(ref)];
        if (!document || this.documents.get(document.path) !== document) continue;
        for (const term of Object.keys(matchData.metadata)) holders.get(term)?.push(document);
      }
    }

    const scores = new Map<Document, number>();
    const weights: [string, number][] = [];
    for (const [term, documents] of holders) {
      const hash = hashOf(term);
      const usages = documents.map((document) => usageIn(document.usages, hash));
      const score = termScorer(usages, this.size);
      weights.push([term, rarity(documents.length, this.size)]);
      documents.forEach((document, at) => {
        const relativeLength = (document.length * this.size) / (this.totalLength || 1);
        scores.set(document, (scores.get(document) ?? 0) + score(usages[at] ?? 0, relativeLength));
      });
    }
    const kindWeights = weightsOfKinds(terms);
    const hits = [...scores]
      .map(([{ path, kind }, score]) => ({ path, score: score * kindWeights[kind] }))
      .sort((a, b) => b.score - a.score || (a.path < b.path ? -1 : 1));
    return { hits, weights: Object.fromEntries(weights) };
  }
}

/** FNV-1a. */
function hashOf(term: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < term.length; at++) hash = Math.imul(hash ^ term.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

function usageIn(usages: Uint32Array, hash: number): number {
  let [low, high] = [0, usages.length / 2 - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((usages[2 * middle] ?? 0) < hash) low = middle + 1;
    else high = middle;
  }
  return usages[2 * low + 1] ?? 1;
}
