import mime from 'mime/lite';
import { startOfLine } from '../../base/lines';
import { formatRange } from '../../base/ranges';
import type { Reply } from '../../base/reply';
import { count, formatBytes } from '../../base/text';
import { tallyShortReply } from '../../usage/savings';
import { estimateTokens } from '../../usage/tokens';
import type { ResolvedPath } from '../../workspace/access';
import type { FileContext } from '../context';
import { readFile, type ReadProof, type ReadRequest, type ReadResult } from './read';
import type { FileVersion } from './reader';

/** Reads a file and renders the reply. Call `count` if that is sent. */
export async function prepareRead(context: FileContext, target: ResolvedPath, request: ReadRequest) {
  const file = context.reader.current(target);
  const known_hash = context.settings.shortenResults ? request.known_hash : undefined;
  const result = await readFile(context.sources, target, file, { ...request, known_hash });
  const reply = renderRead(target, result);
  return { result, reply, count: () => countRead(context, target, request, file, result, reply) };
}

function countRead(
  { origin, touch, reporter }: FileContext,
  target: ResolvedPath,
  request: ReadRequest,
  file: FileVersion,
  result: ReadResult,
  reply: Reply,
): void {
  const { text } = file;
  if (result.kind === 'binary' || text === undefined) return;
  const hit = result.kind === 'unchanged' || result.kind === 'diff';
  for (const conversation of origin.candidates) conversation.forgetUnlessCurrent(target.path, text);
  touch(target, 'read', { range: 'range' in result ? result.range : undefined });
  reporter.noteRead(target, hit);
  reporter.count(() => {
    if (!hit)
      return {
        'files.read': 1,
        misses: 1,
        'tokens.fileTools': -estimateTokens(reply.text.slice(0, reply.text.indexOf('\n'))),
      };
    const range = result.kind === 'unchanged' ? result.range : undefined;
    const wanted = range ? text.slice(startOfLine(text, range.start), startOfLine(text, range.end + 1)) : text;
    return { 'files.read': 1, ...tallyShortReply(estimateTokens(wanted.slice(0, request.maxChars)), reply.text) };
  }, target.realPath);
}

function renderRead({ name: path }: ResolvedPath, result: ReadResult): Reply {
  if (result.kind === 'binary') {
    const data = { path, is_binary: true, size: result.size, mime: mime.getType(path) ?? 'application/octet-stream' };
    return { text: `[binary file, ${data.mime}, ${formatBytes(data.size)}]`, data };
  }
  const { totalLines, proof } = result;
  const range = 'range' in result ? result.range : undefined;
  const facts = {
    path,
    ...proofFields(proof),
    total_lines: totalLines,
    lines: range && { ...range, total: totalLines },
    also_at: result.alsoAt,
  };
  if (result.kind === 'unchanged') return { text: 'unchanged', data: { ...facts, unchanged: true } };

  const cut = result.kind === 'range' ? result.cut : undefined;
  const heading = [
    result.kind === 'diff' && 'diff',
    result.kind === 'outline' && 'outline',
    result.kind === 'summary' && 'summary: the file is over max_size, so read parts by offset and limit, or symbol',
    range ? `lines ${formatRange(range)} of ${totalLines}` : count(totalLines, 'line'),
    result.alsoAt && `the same name is also at ${result.alsoAt.map(formatRange).join(', ')}`,
    range && cut === 'lines' && `cut at the size limit, go on with offset=${range.end + 1}`,
    cut === 'line' && `only the first ${count(result.content.length, 'character')} of that line`,
    facts.content_hash && `content_hash ${facts.content_hash}`,
    facts.coverage_token && `coverage_token ${facts.coverage_token}`,
  ];
  const data = {
    ...facts,
    content: result.content,
    is_diff: result.kind === 'diff',
    truncated: 'truncated' in result ? result.truncated : cut !== undefined,
  };
  return { text: `[${heading.filter(Boolean).join('; ')}]\n${result.content}`, data };
}

const proofFields = (proof: ReadProof): { content_hash?: string; file_hash?: string; coverage_token?: string } =>
  'contentHash' in proof
    ? { content_hash: proof.contentHash }
    : { file_hash: proof.fileHash, coverage_token: proof.coverageToken };
