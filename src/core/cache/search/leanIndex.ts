import lunr from 'lunr';

// We ask lunr only which files hold a term. As it comes, it spends five times the memory on what we never ask.

interface Posting {
  terms: Record<string, object>;
}

const NO_METADATA = {};
const NO_WEIGHTS = new lunr.Vector([]);

/** A ref that looked like a number would make V8 keep an array for every term. */
export const positionOf = (ref: string): number => Number(ref.slice(1));

/** An index of files, each given as its terms. Its scores mean nothing. */
export function buildLeanIndex(files: string[][]): lunr.Index {
  const builder = new lunr.Builder();
  builder.field('terms');
  files.forEach((terms, position) => builder.add({ id: `f${position}`, terms }));

  // Most terms are in one file or a few, so many have the same posting.
  const postings = builder.invertedIndex as Record<string, Posting>;
  const shared = new Map<string, Posting>();
  for (const [term, posting] of Object.entries(postings)) {
    const refs = Object.keys(posting.terms);
    for (const ref of refs) posting.terms[ref] = NO_METADATA;
    shared.set(refs.join(), (postings[term] = shared.get(refs.join()) ?? posting));
  }
  const fieldVectors = Object.fromEntries(files.map((_, position) => [`terms/f${position}`, NO_WEIGHTS]));
  return Object.assign(builder, { fieldVectors, createFieldVectors: () => undefined }).build();
}
