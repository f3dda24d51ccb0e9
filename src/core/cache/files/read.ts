import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { countLines, startOfLine, withLineNumbers } from '../../base/lines';
import { contains, mergeRanges, type LineRange } from '../../base/ranges';
import { count, firstPart } from '../../base/text';
import type { Place } from '../../workspace/access';
import { findDefinitions, findSymbol, renderOutline } from '../outline/outline';
import { summarise } from '../outline/summary';
import type { CoverageTokens } from './coverage';
import { asProof, shortHash } from './digest';
import type { Snapshot } from './reader';
import { worthwhileDiff } from './unifiedDiff';

export const readInput = z.object({
  path: z.string().min(1),
  known_hash: z.string().optional(),
  offset: z.int().min(0).optional(),
  limit: z.int().min(1).optional(),
  max_size: z.int().min(1).optional(),
  outline: z.boolean().default(false),
  symbol: z.string().min(1).max(500).optional(),
  line_numbers: z.boolean().default(false),
});

export type ReadRequest = Omit<z.output<typeof readInput>, 'path' | 'max_size'> & { mostChars: number };

/** What the caller can now prove: all of this version, or some lines of it. */
export type Evidence = { contentHash: string } | { fileHash: string; coverageToken?: string };

export type ReadResult =
  | { kind: 'binary'; size: number }
  | ({ totalLines: number; evidence: Evidence } & (
      | { kind: 'full' | 'diff'; content: string }
      | { kind: 'outline' | 'summary'; content: string; truncated: boolean }
      | { kind: 'unchanged'; range?: LineRange }
      /** `cut` says that the size limit ended the range early: between lines, or inside its only line. */
      | { kind: 'range'; content: string; range: LineRange; cut?: 'lines' | 'line' }
    ));

export interface ReadSources {
  coverage: CoverageTokens;
  grammarFolder: string;
  earlierText: (place: Place, hash: string) => Promise<string | undefined>;
}

/** Answers a read from the file as it is and from the caller's `known_hash`, which is the only evidence used. */
export async function readFile(
  sources: ReadSources,
  place: Place,
  file: Snapshot,
  request: ReadRequest,
): Promise<ReadResult> {
  const { text, digest, lines: totalLines } = file;
  if (text === undefined) return { kind: 'binary', size: file.size };
  const whole = { totalLines, evidence: { contentHash: shortHash(digest) } };
  const partial = { fileHash: `partial:${shortHash(digest)}` };
  const definitions = () => findDefinitions(place.path, text, sources.grammarFolder);
  if (request.symbol) {
    const { start, end } = findSymbol(await definitions(), request.symbol, place.name);
    return readFile(sources, place, file, {
      ...request,
      symbol: undefined,
      outline: false,
      offset: start,
      limit: end - start + 1,
    });
  }
  if (request.outline)
    return { kind: 'outline', ...renderOutline(await definitions(), request.mostChars), totalLines, evidence: partial };

  const hash = asProof(request.known_hash);
  const holdsAll = hash !== undefined && digest.startsWith(hash);
  const isRange = (request.offset !== undefined || request.limit !== undefined) && totalLines > 0;

  if (!isRange) {
    if (holdsAll) return { kind: 'unchanged', ...whole };
    const earlier = hash && (await sources.earlierText(place, hash));
    const diff = earlier ? worthwhileDiff(earlier, text) : undefined;
    if (diff && diff.length <= request.mostChars) return { kind: 'diff', content: diff, ...whole };
  }

  const start = Math.max(request.offset ?? 1, 1);
  if (isRange && start > totalLines) {
    throw new Refusal(
      'invalid_argument',
      `offset ${start} is past the end: ${place.name} has ${count(totalLines, 'line')}.`,
    );
  }
  const wanted = { start, end: Math.min(totalLines, start + (request.limit ?? Infinity) - 1) };
  const covered = holdsAll
    ? [{ start: 1, end: totalLines }]
    : sources.coverage.covered(request.known_hash, place.realPath, digest);
  const evidenceOf = (ranges: LineRange[]): Evidence => {
    if (ranges.some((range) => contains(range, { start: 1, end: totalLines }))) return whole.evidence;
    const coverageToken = ranges.length > 0 ? sources.coverage.issue(place.realPath, digest, ranges) : undefined;
    return { ...partial, coverageToken };
  };
  if (covered.some((range) => contains(range, wanted))) {
    return { kind: 'unchanged', range: wanted, totalLines, evidence: evidenceOf(covered) };
  }

  const { content, end, cut } = takeLines(text, wanted, request);
  if (!isRange && !cut) return { kind: 'full', content, ...whole };
  if (!isRange) {
    const summary = summarise(text, await definitions(), request.mostChars);
    return { kind: 'summary', content: summary, truncated: true, totalLines, evidence: partial };
  }
  const range = { start, end };
  const evidence = evidenceOf(cut === 'line' ? covered : mergeRanges([...covered, range]));
  return { kind: 'range', content, range, cut, totalLines, evidence };
}

function takeLines(text: string, wanted: LineRange, { mostChars, line_numbers }: ReadRequest) {
  const from = startOfLine(text, wanted.start);
  const to = Math.min(startOfLine(text, wanted.end - wanted.start + 2, from), from + mostChars + 1);
  const content = line_numbers ? withLineNumbers(text.slice(from, to), wanted.start) : text.slice(from, to);
  if (content.length <= mostChars) return { content, end: wanted.end };
  const wholeLines = content.slice(0, content.lastIndexOf('\n', mostChars - 1) + 1);
  return wholeLines
    ? { content: wholeLines, end: wanted.start + countLines(wholeLines) - 1, cut: 'lines' as const }
    : { content: firstPart(content, mostChars), end: wanted.start, cut: 'line' as const };
}
