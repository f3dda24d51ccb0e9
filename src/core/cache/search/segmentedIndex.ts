import { Postings } from './postings';
import { rarity, termScorer, weightsOfKinds, type FileKind, type FileTerms } from './relevance';

interface Document {
  path: string;
  kind: FileKind;
  length: number;
  segment: Segment;
}

interface Segment {
  postings: Postings;
  documents: Document[];
  live: number;
}

const SMALL_SEGMENT = 20;
const MAX_SMALL_SEGMENTS = 16;

/** Postings cannot be changed, so files are added in segments and removed by being passed over. Scores are over all segments. */
export class SegmentedIndex {
  private readonly documents = new Map<string, Document>();
  private readonly segments = new Set<Segment>();
  private totalLength = 0;

  get size(): number {
    return this.documents.size;
  }

  add(files: (FileTerms & { path: string })[]): void {
    if (files.length === 0) return;
    const postings = new Postings(files.map(({ terms }) => terms));
    const segment: Segment = { postings, documents: [], live: files.length };
    for (const { path, kind, length } of files) {
      this.remove(path);
      const document = { path, kind, length, segment };
      segment.documents.push(document);
      this.documents.set(path, document);
      this.totalLength += length;
    }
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
    const scores = new Map<Document, number>();
    const weights: [string, number][] = [];
    for (const term of new Set(terms)) {
      const holders = this.holdersOf(term);
      const score = termScorer(
        holders.map(({ usage }) => usage),
        this.size,
      );
      weights.push([term, rarity(holders.length, this.size)]);
      for (const { document, usage } of holders) {
        const relativeLength = (document.length * this.size) / (this.totalLength || 1);
        scores.set(document, (scores.get(document) ?? 0) + score(usage, relativeLength));
      }
    }
    const kindWeights = weightsOfKinds(terms);
    const hits = [...scores]
      .map(([{ path, kind }, score]) => ({ path, score: score * kindWeights[kind] }))
      .sort((a, b) => b.score - a.score || (a.path < b.path ? -1 : 1));
    return { hits, weights: Object.fromEntries(weights) };
  }

  private holdersOf(term: string): { document: Document; usage: number }[] {
    return [...this.segments].flatMap(({ postings, documents }) =>
      postings.of(term).flatMap(({ position, usage }) => {
        const document = documents[position];
        return document && this.documents.get(document.path) === document ? [{ document, usage }] : [];
      }),
    );
  }
}
