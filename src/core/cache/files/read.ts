import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { countLines, startOfLine, withLineNumbers } from '../../base/lines';
import { contains, mergeRanges, type LineRange } from '../../base/ranges';
import { count, truncate } from '../../base/text';
import type { ResolvedPath } from '../../workspace/access';
import type { Outliner } from '../outline/outliner';
import type { CoverageTokens } from './coverage';
import { asProof, shortHash } from './digest';
import type { FileVersion } from './reader';
import { worthwhileDiff } from './unifiedDiff';

/** Of both versions together. Longer texts can take seconds to compare, and shorter ones are not worth a thread. */
const MAX_CHARS_TO_DIFF_HERE = 400_000;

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

export type ReadRequest = Partial<Omit<z.output<typeof readInput>, 'path' | 'max_size'>> & { maxChars: number };

/** What the caller can now prove: all of this version, or some lines of it. */
export type ReadProof = { contentHash: string } | { fileHash: string; coverageToken?: string };

export type ReadResult =
  | { kind: 'binary'; size: number }
  | ({ totalLines: number; proof: ReadProof; alsoAt?: LineRange[] } & (
      | { kind: 'full' | 'diff'; content: string }
      | { kind: 'outline' | 'summary'; content: string; truncated: boolean }
      | { kind: 'unchanged'; range?: LineRange }
      /** `cut` says that the size limit ended the range early: between lines, or inside its only line. */
      | { kind: 'range'; content: string; range: LineRange; cut?: 'lines' | 'line' }
    ));

export interface ReadSources {
  coverage: CoverageTokens;
  outliner: Outliner;
  earlierText: (target: ResolvedPath, hash: string) => Promise<string | undefined>;
}

/** Answers a read from the file as it is and from the caller's `known_hash`, which is the only evidence used. */
export async function readFile(
  sources: ReadSources,
  target: ResolvedPath,
  file: FileVersion,
  request: ReadRequest,
): Promise<ReadResult> {
  const { text, digest, lines: totalLines } = file;
  if (text === undefined) return { kind: 'binary', size: file.size };
  const whole = { totalLines, proof: { contentHash: shortHash(digest) } };
  const partial = { fileHash: `partial:${shortHash(digest)}` };
  const { outliner } = sources;
  const subject = { name: target.name, text, maxChars: request.maxChars };
  if (request.symbol) {
    const { start, end, alsoAt } = await outliner.ask('symbol', { ...subject, symbol: request.symbol });
    const lines = { ...request, symbol: undefined, outline: false, offset: start, limit: end - start + 1 };
    return { ...(await readFile(sources, target, file, lines)), ...(alsoAt.length > 0 && { alsoAt }) };
  }
  if (request.outline)
    return { kind: 'outline', ...(await outliner.ask('outline', subject)), totalLines, proof: partial };

  const hash = asProof(request.known_hash);
  const holdsAll = hash !== undefined && digest.startsWith(hash);
  const isRange = (request.offset !== undefined || request.limit !== undefined) && totalLines > 0;

  if (!isRange) {
    if (holdsAll) return { kind: 'unchanged', ...whole };
    const earlierText = hash && (await sources.earlierText(target, hash));
    const diff =
      earlierText &&
      (earlierText.length + text.length > MAX_CHARS_TO_DIFF_HERE
        ? await outliner.ask('diff', { ...subject, earlierText }).catch(() => undefined)
        : worthwhileDiff(earlierText, text));
    if (diff && diff.length <= request.maxChars) return { kind: 'diff', content: diff, ...whole };
  }

  const start = Math.max(request.offset ?? 1, 1);
  if (isRange && start > totalLines) {
    throw new Refusal(
      'invalid_argument',
      `offset ${start} is past the end: ${target.name} has ${count(totalLines, 'line')}.`,
    );
  }
  const wanted = { start, end: Math.min(totalLines, start + (request.limit ?? Infinity) - 1) };
  const covered = holdsAll
    ? [{ start: 1, end: totalLines }]
    : sources.coverage.covered(request.known_hash, target.realPath, digest);
  const proofOf = (ranges: LineRange[]): ReadProof => {
    if (ranges.some((range) => contains(range, { start: 1, end: totalLines }))) return whole.proof;
    const coverageToken = ranges.length > 0 ? sources.coverage.issue(target.realPath, digest, ranges) : undefined;
    return { ...partial, coverageToken };
  };
  if (covered.some((range) => contains(range, wanted))) {
    return { kind: 'unchanged', range: wanted, totalLines, proof: proofOf(covered) };
  }

  const { content, end, cut } = takeLines(text, wanted, request);
  if (!isRange && !cut) return { kind: 'full', content, ...whole };
  // Where no summary can be made, the first lines are sent, as a range that was cut.
  const summary = isRange ? undefined : await outliner.ask('summary', subject).catch(() => undefined);
  if (summary !== undefined) return { kind: 'summary', content: summary, truncated: true, totalLines, proof: partial };
  const range = { start, end };
  const proof = proofOf(cut === 'line' ? covered : mergeRanges([...covered, range]));
  return { kind: 'range', content, range, cut, totalLines, proof };
}

function takeLines(text: string, wanted: LineRange, { maxChars, line_numbers }: ReadRequest) {
  const from = startOfLine(text, wanted.start);
  const to = Math.min(startOfLine(text, wanted.end - wanted.start + 2, from), from + maxChars + 1);
  const content = line_numbers ? withLineNumbers(text.slice(from, to), wanted.start) : text.slice(from, to);
  if (content.length <= maxChars) return { content, end: wanted.end };
  const wholeLines = content.slice(0, content.lastIndexOf('\n', maxChars - 1) + 1);
  return wholeLines
    ? { content: wholeLines, end: wanted.start + countLines(wholeLines) - 1, cut: 'lines' as const }
    : { content: truncate(content, maxChars), end: wanted.start, cut: 'line' as const };
}
