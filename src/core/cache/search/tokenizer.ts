import { LRUCache } from 'lru-cache';
import lunr from 'lunr';
import { foldText } from '../../base/text';

const WORD = /[\p{L}\p{N}\p{M}_]+/gu;
/** Scripts that put no spaces between words. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]+/gu;
const PART = /\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\p{M}]+|\p{N}+/gu;
/** Longer ones are hashes and encoded data. */
const MAX_WORD_LENGTH = 64;

const known = new LRUCache<string, string[]>({ max: 50_000 });

/** How often each term occurs. Terms are stems: `getUserName` and `get_user_names` both give getusernam, get, user and name. */
export function countTerms(text: string): Map<string, number> {
  const words = new Map<string, number>();
  for (const word of text.match(WORD) ?? []) words.set(word, (words.get(word) ?? 0) + 1);
  const counts = new Map<string, number>();
  for (const [word, times] of words)
    for (const term of termsOf(word)) counts.set(term, (counts.get(term) ?? 0) + times);
  return counts;
}

function termsOf(word: string): string[] {
  let terms = known.get(word);
  if (terms) return terms;
  // The copy keeps a term from holding the whole text that it was cut from in memory.
  const own = Buffer.from(word).toString().normalize('NFKC');
  const pairs = (own.match(UNSPACED) ?? []).flatMap((run) => {
    const characters = Array.from(run);
    return [...characters, ...characters.slice(1).map((character, index) => `${characters[index] ?? ''}${character}`)];
  });
  const spaced = own.split(UNSPACED).filter((piece) => piece.length <= MAX_WORD_LENGTH);
  const parts = spaced.flatMap((piece) => [
    piece.replaceAll('_', ''),
    ...(piece.match(PART) ?? []).filter((part) => part.length > 1),
  ]);
  terms = [...new Set([...pairs, ...parts.filter(Boolean).map((part) => stemOf(foldText(part)))])];
  if (word.length <= MAX_WORD_LENGTH) known.set(Buffer.from(word).toString(), terms);
  return terms;
}

const stemOf = (word: string) => lunr.stemmer(new lunr.Token(word, {})).toString();
