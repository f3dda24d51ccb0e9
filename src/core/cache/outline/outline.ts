import { extname } from 'node:path';
import { splitLines } from '../../base/lines';
import { formatRange } from '../../base/ranges';
import { count } from '../../base/text';
import type { Definition, Outline } from './definition';
import { languageOf } from './languages';
import { markdownSections, plainSections } from './plainText';
import { parseOutline } from './syntaxTree';

/** A syntax tree takes about a hundred times the memory of its text. */
const MAX_PARSED_CHARS = 2 * 2 ** 20;

/** With no `grammarFolder`, code is not parsed. This can take long, so a process that serves others asks an `Outliner`. */
export async function findOutline(path: string, text: string, grammarFolder: string | undefined): Promise<Outline> {
  const found = await outlineByExtension(path, text, grammarFolder);
  return found.definitions.length > 0
    ? found
    : { ...found, definitions: plainSections(splitLines(text)), isRough: true };
}

async function outlineByExtension(path: string, text: string, grammarFolder: string | undefined): Promise<Outline> {
  const extension = extname(path).slice(1).toLowerCase();
  if (['md', 'mdx', 'markdown'].includes(extension)) return { definitions: markdownSections(splitLines(text)) };
  const language = languageOf(extension);
  if (!language) return { definitions: [] };
  if (grammarFolder && text.length <= MAX_PARSED_CHARS) return parseOutline(text, language, grammarFolder);
  return { definitions: [], caveat: 'The file is too much to parse, so only its outermost blocks are known.' };
}

/** As many definitions as `costOf` lets fit: the deepest go first, and then the rest are thinned evenly. */
export function thinToFit(
  definitions: Definition[],
  maxChars: number,
  costOf: (definition: Definition) => number,
): Definition[] {
  const cost = (kept: Definition[]) => kept.reduce((sum, definition) => sum + costOf(definition), 0);
  let kept = definitions;
  const deepest = definitions.reduce((limit, { depth }) => Math.max(limit, depth), 0);
  for (let depth = deepest; depth > 0 && cost(kept) > maxChars; depth--) {
    const shallower = kept.filter((definition) => definition.depth < depth);
    // One class that holds everything says less than a sample of its methods.
    if (cost(shallower) < maxChars / 10) break;
    kept = shallower;
  }
  for (let total = cost(kept); total > Math.max(maxChars, 0); total = cost(kept)) {
    const step = Math.ceil(total / Math.max(maxChars, 1));
    kept = kept.length > 1 ? kept.filter((_, index) => index % step === 0) : [];
  }
  return kept;
}

export function renderOutline(
  { definitions, caveat }: Outline,
  maxChars = Infinity,
): { content: string; truncated: boolean } {
  const row = (definition: Definition) =>
    `${' '.repeat(definition.depth)}${formatRange(definition)} ${definition.signature}`;
  const kept = thinToFit(definitions, maxChars, (definition) => row(definition).length + 1);
  const missing = definitions.length - kept.length;
  const notes = [
    ...(missing ? [`[${count(missing, 'more definition')} did not fit]`] : []),
    ...(caveat ? [`[partial outline. ${caveat}]`] : []),
  ];
  return { content: [...kept.map(row), ...notes].join('\n'), truncated: notes.length > 0 };
}
