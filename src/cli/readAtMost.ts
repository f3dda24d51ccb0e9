import { createReadStream } from 'node:fs';

/** A file or, with no `path`, standard input. Undefined as soon as it has more, so that an endless one is refused quickly. */
export async function readAtMost(path: string | undefined, maxBytes: number): Promise<Buffer | undefined> {
  const input: AsyncIterable<Buffer> = path === undefined ? process.stdin : createReadStream(path);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of input) {
    chunks.push(chunk);
    if ((size += chunk.length) > maxBytes) return undefined;
  }
  return Buffer.concat(chunks);
}
