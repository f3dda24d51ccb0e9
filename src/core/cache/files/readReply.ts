import mime from 'mime/lite';
import { Refusal } from '../../base/errors';
import { startOfLine } from '../../base/lines';
import { formatRange } from '../../base/ranges';
import { count, formatBytes } from '../../base/text';
import { readFile, readInput, type ReadProof, type ReadRequest, type ReadResult } from './read';
import type { FileVersion } from './reader';
import { tallyShortReply } from '../../usage/savings';
import { estimateTokens } from '../../usage/tokens';
import type { ResolvedPath } from '../../workspace/access';
import { readBytes } from '../../workspace/disk';
import { contentBudget, defineTool, type Reply, type ToolCall } from '../../../mcp/tool';

const read = defineTool({
  name: 'read',
  group: 'files',
  description:
    'Read a file, limit lines from offset, its outline, or one symbol. Pass a content_hash or coverage_token that you still hold as known_hash to get "unchanged" or a diff.',
  details:
    'Without `known_hash` the reply is always the text. A whole read earns a `content_hash`. A range earns a `coverage_token`; ' +
    'pass it with the next range, and once every line is covered you get the `content_hash`. `max_size` is in characters, ' +
    'and at most 10 times the `maxContentSize` setting.',
  input: readInput,
  effect: 'reads',
  long: true,
  async run(call, { path, max_size, ...request }) {
    const settings = call.settings();
    const maxChars = Math.min(
      max_size ?? settings.maxContentSize,
      10 * settings.maxContentSize,
      contentBudget(settings),
    );
    const target = (await call.files()).access.locate(path);
    const { reply, count } = await prepareRead(call, target, { ...request, maxChars });
    count();
    return reply;
  },
});

const IMAGE_TYPES = ['png', 'apng', 'jpg', 'gif', 'tif', 'bmp', 'webp'];

const readImage = defineTool({
  name: 'read_image',
  group: 'files',
  description: 'Look at an image file.',
  details: 'PNG, JPEG, GIF, TIFF, BMP or WebP, told by its first bytes. Images are never cached.',
  input: readInput.pick({ path: true }),
  effect: 'reads',
  async run({ files, settings }, input) {
    const { realPath, name: path } = (await files()).access.locate(input.path);
    const { maxImageBytes, maxEncodedImageBytes } = settings();
    const { bytes } = readBytes(realPath, path, Math.min(maxImageBytes, Math.floor(maxEncodedImageBytes / 4) * 3));
    const type = await (
      await import('file-type/core')
    )
      .fileTypeFromBuffer(bytes.subarray(0, 4100))
      .catch(() => undefined);
    if (!type || !IMAGE_TYPES.includes(type.ext))
      throw new Refusal('not_an_image', `${path} is no PNG, JPEG, GIF, TIFF, BMP or WebP image.`);
    const mimeType = type.mime.replace('apng', 'png');
    const image = { data: bytes.toString('base64'), mimeType };
    return {
      text: `${path}, ${mimeType}, ${formatBytes(bytes.length)}`,
      data: { path, size: bytes.length, mime: mimeType },
      image,
    };
  },
});

export const readingTools = [read, readImage];

/** Reads a file and renders the reply. Call `count` if that is sent. */
export async function prepareRead(call: ToolCall, target: ResolvedPath, request: ReadRequest) {
  const files = await call.files();
  const file = files.reader.current(target);
  const result = await readFile(files, target, file, request);
  const reply = renderRead(target, result);
  return { result, reply, count: () => countRead(call, target, request, file, result, reply) };
}

function countRead(
  call: ToolCall,
  target: ResolvedPath,
  request: ReadRequest,
  file: FileVersion,
  result: ReadResult,
  reply: Reply,
): void {
  const { text } = file;
  if (result.kind === 'binary' || text === undefined) return;
  const hit = result.kind === 'unchanged' || result.kind === 'diff';
  for (const conversation of call.conversations.behind(call.origin)) {
    conversation.forgetUnlessCurrent(target.path, text);
  }
  call.touch(target, 'read');
  call.reporter.noteRead(target, hit);
  call.reporter.count(() => {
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
  };
  if (result.kind === 'unchanged') return { text: 'unchanged', data: { ...facts, unchanged: true } };

  const cut = result.kind === 'range' ? result.cut : undefined;
  const heading = [
    result.kind === 'diff' && 'diff',
    result.kind === 'outline' && 'outline',
    result.kind === 'summary' && 'summary: the file is over max_size, so read parts by offset and limit, or symbol',
    range ? `lines ${formatRange(range)} of ${totalLines}` : count(totalLines, 'line'),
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
