import { Refusal } from '../../core/base/errors';
import { formatBytes } from '../../core/base/text';
import { readInput } from '../../core/cache/files/read';
import { prepareRead } from '../../core/cache/files/readReply';
import { readBytes } from '../../core/workspace/disk';
import { fileTool } from './families';
import { fromLineNumbers } from './translations';

const read = fileTool({
  name: 'read',
  group: 'files',
  description:
    'Read a file, limit lines from offset, its outline, or one symbol. Pass a content_hash or coverage_token that you still hold as known_hash to get "unchanged" or a diff.',
  details:
    'Without `known_hash` the reply is always the text. A whole read earns a `content_hash`. A range earns a `coverage_token`; ' +
    'pass it with the next range, and once every line is covered you get the `content_hash`. `max_size` is in characters, ' +
    'and at most 10 times the `maxContentSize` setting.',
  input: readInput,
  translate: fromLineNumbers,
  effect: 'reads',
  long: true,
  async run(context, { path, max_size, ...request }) {
    const { maxContentSize } = context.settings;
    const maxChars = Math.min(max_size ?? maxContentSize, 10 * maxContentSize, context.maxChars);
    const { reply, count } = await prepareRead(context, context.access.locate(path), { ...request, maxChars });
    count();
    return reply;
  },
});

const IMAGE_TYPES = ['png', 'apng', 'jpg', 'gif', 'tif', 'bmp', 'webp'];

const readImage = fileTool({
  name: 'read_image',
  group: 'files',
  description: 'Look at an image file.',
  details: 'PNG, JPEG, GIF, TIFF, BMP or WebP, told by its first bytes. Images are never cached.',
  input: readInput.pick({ path: true }),
  effect: 'reads',
  async run({ access, settings }, input) {
    const { realPath, name: path } = access.locate(input.path);
    const { maxImageBytes, maxEncodedImageBytes } = settings;
    const { bytes } = readBytes(realPath, path, Math.min(maxImageBytes, Math.floor(maxEncodedImageBytes / 4) * 3));
    const { fileTypeFromBuffer } = await import('file-type/core');
    const type = await fileTypeFromBuffer(bytes.subarray(0, 4100)).catch(() => undefined);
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
