import { closest } from 'fastest-levenshtein';
import { Refusal } from '../../base/errors';
import { formatRange, type LineRange } from '../../base/ranges';
import type { Definition, Outline } from './definition';

export interface FoundSymbol extends LineRange {
  /** Other places with the very same name, such as its prototype. */
  alsoAt: LineRange[];
}

const MAX_CHOICES = 20;

/** `A::b`, `A#b` and `A > b` all mean `A.b`. */
const normalise = (name: string) => name.replace(/::|#(?=\w)| > /g, '.');

/** The lines of one definition, with its comment. */
export function findSymbol(outline: Outline, symbol: string, fileName: string): FoundSymbol {
  const { definitions, isRough, caveat = isRough && 'Only its outermost blocks are known.' } = outline;
  const found = definitionsNamed(definitions, symbol);
  if (new Set(found.map(({ qualifiedName }) => qualifiedName)).size > 1) {
    const choices = found.slice(0, MAX_CHOICES).map((each) => `${each.qualifiedName} (${formatRange(each)})`);
    throw new Refusal(
      'ambiguous',
      `"${symbol}" is defined ${found.length} times: ${choices.join(', ')}.`,
      'Give one of these names, or offset and limit.',
    );
  }
  const places = joinNeighbours(definitions, new Set(found));
  const chosen = places.find(({ hasBody }) => hasBody) ?? places[0];
  if (chosen) {
    const others = places.filter((place) => place !== chosen).slice(0, MAX_CHOICES);
    return { start: chosen.commentStart, end: chosen.end, alsoAt: others.map(({ start, end }) => ({ start, end })) };
  }
  const names = definitions.map(({ name }) => name);
  const hint = names.length > 0 ? `The nearest is "${closest(symbol, names)}". ` : '';
  throw caveat
    ? new Refusal('not_found', `"${symbol}" was not found in ${fileName}. ${caveat}`, `${hint}Try grep.`)
    : new Refusal('not_found', `${fileName} defines no "${symbol}".`, `${hint}outline=true lists them all.`);
}

/** By its whole name, else by the end of that, else as the outline shows a title: quoted, and perhaps cut short. */
function definitionsNamed(definitions: Definition[], symbol: string): Definition[] {
  const sought = normalise(symbol.trim());
  const title = symbol.trim().replace(/^"|"$/g, '');
  const readings: ((definition: Definition) => boolean)[] = [
    ({ qualifiedName }) => normalise(qualifiedName) === sought,
    ({ name, qualifiedName }) => name === symbol || normalise(qualifiedName).endsWith(`.${sought}`),
    ({ name }) => (title.endsWith('…') ? name.startsWith(title.slice(0, -1)) : name === title),
  ];
  return readings.map((reading) => definitions.filter(reading)).find((found) => found.length > 0) ?? [];
}

/** Overloads, or a type and its methods, that stand together are one definition. */
function joinNeighbours(definitions: Definition[], found: Set<Definition>): Definition[] {
  const places: Definition[] = [];
  let current: Definition | undefined;
  for (const definition of definitions) {
    if (!found.has(definition)) {
      if (current && definition.depth <= current.depth) current = undefined;
    } else if (current) {
      current.end = Math.max(current.end, definition.end);
      current.hasBody ||= definition.hasBody;
    } else places.push((current = { ...definition }));
  }
  return places;
}
