import { posix } from 'node:path';
import { countTerms } from './tokenizer';

// What makes a file a good answer. The weights were fitted with bench/ranking.mjs.

export type FileKind = 'source' | 'test' | 'docs' | 'data' | 'generated';

export interface FileTerms {
  kind: FileKind;
  length: number;
  /** Each term's usage: how often the text has it, and above that the flags of where else it stands. */
  terms: Map<string, number>;
}

const TIMES = 2 ** 24 - 1;
const DEFINED = 2 ** 24;
const IN_NAME = 2 ** 25;
const IN_FOLDER = 2 ** 26;

/** BM25's usual constants. */
const K1 = 1.2;
const B = 0.75;
/** What a place adds, where one mention in the text gives 1. */
const PLACES = [
  { place: DEFINED, weight: 0.75 },
  { place: IN_NAME, weight: 1 },
  { place: IN_FOLDER, weight: 1 },
];
/** The share of its score that a file keeps when its kind was not asked for. */
const UNASKED = 0.4;

const KINDS: { kind: FileKind; paths: RegExp; askedForBy: string }[] = [
  {
    kind: 'generated',
    paths:
      /(^|\/)(dist|vendor|third_party|generated|__generated__)\/|[.-](lock|sum|map)$|[.-](lock|min|pb|gen|generated)\.\w+$/,
    askedForBy: 'dist vendor generated lockfile',
  },
  {
    kind: 'test',
    paths:
      /(^|[/._-])([Tt]ests?|specs?|e2e|fixtures?|testdata|mocks?|snap(shots)?|bench(es|marks?)?|conftest)([/._-]|$)|[a-z](Tests?|Spec)[./]/,
    askedForBy: 'test spec fixture mock benchmark',
  },
  {
    kind: 'docs',
    paths: /(^|\/)(docs?|examples?|samples?)\/|(^|\/)(README|CHANGE(S|LOG)|LICENSE)$|\.(mdx?|rst|txt|adoc)$/i,
    askedForBy: 'doc documentation readme changelog guide example',
  },
  {
    kind: 'data',
    paths: /\.(jsonc?|ya?ml|toml|xml|csv|svg)$/,
    askedForBy: 'config settings json yaml toml xml dependency workflow ci',
  },
];

/** Patterns rather than a parser, which would take minutes over a large project. */
const DEFINITIONS = [
  /\b(?:class|def|enum|fn|fun|func|function|interface|module|struct|trait|type) (?:\([^()\n]{1,80}\) )?([\p{L}_]\w*)/gu,
  /^(?:export |pub )?(?:const|static|let|var) ([\p{L}_]\w*)/gmu,
  // A function with no keyword before it, as methods are and as in C.
  /^[ \t]{0,8}(?:[\w<>[\],.*&:]{1,60} ){0,6}[*#]?(?!(?:if|for|while|switch|catch)\b)(\w{1,64})\([^;"'\n]{0,200}\{\r?$/gm,
];

/** `name` is the file's path in its project, with forward slashes. */
export function analyseFile(name: string, text: string): FileTerms {
  const kind = KINDS.find(({ paths }) => paths.test(name))?.kind ?? 'source';
  const terms = countTerms(text);
  const length = [...terms.values()].reduce((sum, times) => sum + times, 0);
  const flag = (words: string, place: number) => {
    for (const term of countTerms(words).keys()) terms.set(term, (terms.get(term) ?? 0) | place);
  };
  const patterns = kind === 'source' || kind === 'test' ? DEFINITIONS : [];
  flag(patterns.flatMap((pattern) => Array.from(text.matchAll(pattern), (match) => match[1])).join(' '), DEFINED);
  const { dir, name: stem } = posix.parse(name);
  flag(stem, IN_NAME);
  flag(dir, IN_FOLDER);
  return { kind, length, terms };
}

/** BM25's inverse document frequency. */
export const rarity = (holders: number, files: number): number =>
  Math.log(1 + (files - holders + 0.5) / (holders + 0.5));

/** Scores one term's usage in a file, given all its usages. A word that most texts have may still be rare as a name. */
export function termScorer(usages: number[], files: number): (usage: number, relativeLength: number) => number {
  const rarityAs = (place: number) => rarity(usages.filter((usage) => usage & place).length, files);
  const inText = rarityAs(TIMES);
  const bonuses = PLACES.map(({ place, weight }) => ({ place, bonus: weight * rarityAs(place) }));
  return (usage, relativeLength) => {
    const times = usage & TIMES;
    const saturation = (times * (K1 + 1)) / (times + K1 * (1 - B + B * relativeLength));
    return bonuses.reduce((sum, { place, bonus }) => sum + (usage & place ? bonus : 0), inText * saturation);
  };
}

/** Source comes first, unless the query asks for another kind. */
export function weightsOfKinds(query: string[]): Record<FileKind, number> {
  const weights = { source: 1, test: UNASKED, docs: UNASKED, data: UNASKED, generated: UNASKED };
  for (const { kind, askedForBy } of KINDS)
    if (query.some((term) => countTerms(askedForBy).has(term))) weights[kind] = 1;
  return weights;
}
