import { extname } from 'node:path';
import { closest } from 'fastest-levenshtein';
import { Refusal } from '../../base/errors';
import { splitLines } from '../../base/lines';
import { formatRange, type LineRange } from '../../base/ranges';
import { count } from '../../base/text';
import type { Definition } from './definition';
import { languageOf } from './languages';
import { markdownSections, plainSections } from './plainText';
import { parseDefinitions } from './syntaxTree';

/** A parser's memory is never given back, so larger files get the plain outline. */
const MAX_PARSED_CHARS = 2 * 2 ** 20;

export async function findDefinitions(path: string, text: string, grammarFolder: string): Promise<Definition[]> {
  const extension = extname(path).slice(1).toLowerCase();
  const language = text.length <= MAX_PARSED_CHARS ? languageOf(extension) : undefined;
  const isMarkdown = ['md', 'mdx', 'markdown'].includes(extension);
  const found = language
    ? await parseDefinitions(text, language, grammarFolder)
    : isMarkdown
      ? markdownSections(splitLines(text))
      : [];
  return found?.length ? found : plainSections(splitLines(text));
}

/** As many definitions as `costOf` lets fit: the deepest go first, and then the rest are thinned evenly. */
export function thinToFit(
  definitions: Definition[],
  maxChars: number,
  costOf: (definition: Definition) => number,
): Definition[] {
  const cost = (kept: Definition[]) => kept.reduce((sum, definition) => sum + costOf(definition), 0);
  let kept = definitions;
  for (
    let depth = definitions.reduce((limit, each) => Math.max(limit, each.depth), 0);
    depth > 0 && cost(kept) > maxChars;
    depth--
  ) {
    const shallower = kept.filter((definition) => definition.depth < depth);
    // One class that holds everything says less than a sample of its methods.
    if (cost(shallower) < maxChars / 10) break;
    kept = shallower;
  }
  for (let total = cost(kept); total > maxChars; total = cost(kept)) {
    const step = Math.ceil(total / Math.max(maxChars, 1));
    kept = kept.length > 1 ? kept.filter((_, index) => index % step === 0) : [];
  }
  return kept;
}

export function renderOutline(definitions: Definition[], maxChars = Infinity): { content: string; truncated: boolean } {
  const row = (definition: Definition) =>
    `${' '.repeat(definition.depth)}${formatRange(definition)} ${definition.signature}`;
  const kept = thinToFit(definitions, maxChars, (definition) => row(definition).length + 1);
  const missing = definitions.length - kept.length;
  return {
    content: [...kept.map(row), ...(missing ? [`[${count(missing, 'more definition')} did not fit]`] : [])].join('\n'),
    truncated: missing > 0,
  };
}

/** The lines of one definition, with its comment. */
export function findSymbol(definitions: Definition[], symbol: string, fileName: string): LineRange {
  const sought = symbol.trim().replace(/::|#(?=\w)/g, '.');
  const exact = definitions.filter(({ qualifiedName }) => qualifiedName === sought);
  const found =
    exact.length > 0
      ? exact
      : definitions.filter(({ name, qualifiedName }) => name === symbol || qualifiedName.endsWith(`.${sought}`));
  const [first, last] = [found[0], found.at(-1)];
  if (!first || !last) {
    const hint =
      definitions.length > 0
        ? `The nearest is "${closest(
            sought,
            definitions.map(({ name }) => name),
          )}". `
        : '';
    throw new Refusal('not_found', `${fileName} defines no "${symbol}".`, `${hint}outline=true lists them all.`);
  }
  // Overloads, or a type and its methods, that stand together are one definition.
  const between = definitions.filter(
    ({ start, depth }) => start >= first.start && start <= last.start && depth <= first.depth,
  );
  if (between.every(({ qualifiedName }) => qualifiedName === first.qualifiedName))
    return { start: first.commentStart, end: Math.max(first.end, last.end) };
  const choices = found.slice(0, 20).map((definition) => `${definition.qualifiedName} (${formatRange(definition)})`);
  throw new Refusal(
    'ambiguous',
    `"${symbol}" is defined ${found.length} times: ${choices.join(', ')}.`,
    'Give one of these names, or offset and limit.',
  );
}
